"""Feeds damaged files of every input format to the readers, with bounds checks on in the kernels.

A reader may give rows or raise `InputError`. Anything else, or a slow answer, is a finding, and its input is
saved. Run it as `python -m benchmarks.fuzz --seconds 60`.
"""

import argparse
import gzip
import io
import os
import random
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

SLOW_SECONDS = 2
FRAGMENTS = [
    *(bytes([byte]) for byte in b"<>&;\"'/=[]{},:|\t\r\n \0\x01\xff\xc3#-0"),
    *(
        b"<sup>",
        b"</sup>",
        b"<![CDATA[",
        b"]]>",
        b"<!--",
        b"-->",
        b"<?",
        b"&#x10FFFF;",
        b"&#",
        b"\\ud800",
        b"\\u0000",
    ),
    *(
        b"null",
        b"true",
        b"[]",
        b"{}",
        b'""',
        b"1e999",
        b"NaN",
        b"-1",
        b"9" * 30,
        b"\xef\xbb\xbf",
        "٣²𝛼\u2028".encode(),
    ),
]


ORIGINALS = [
    """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE a SYSTEM "a"><PubmedArticleSet><PubmedArticle>
    <MedlineCitation><PMID Version="1">1</PMID><Article><ArticleTitle>β &amp; 10<sup>5</sup></ArticleTitle>
    <Abstract><AbstractText Label='A'><![CDATA[<]]><m:msup><m:mn>2</m:mn><m:mn>3</m:mn></m:msup>&#946;<!--c-->
    </AbstractText></Abstract></Article><OtherAbstract><AbstractText>O</AbstractText></OtherAbstract>
    </MedlineCitation><PubmedData><History><PubMedPubDate PubStatus="entrez"><Year>2020</Year><Month>1</Month>
    <Day>2</Day></PubMedPubDate></History></PubmedData></PubmedArticle>
    <DeleteCitation><PMID>2</PMID></DeleteCitation></PubmedArticleSet>""",
    """<article><front><article-meta><article-id pub-id-type="pmc">1</article-id>
    <abstract><sec><title>A</title><p>B</p></sec></abstract></article-meta></front></article>""",
    'PMID,Title,Abstract,Year,Create Date,Version\n1,"A, ""b""",C,2020,2020/01/02,1\n2,D,E,,1/30/2020,\n',
    'id\ttext\na\t"B" c\nb\td\n',
    "PMID- 1\nDP  - 2020\nTI  - A\nAB  - AIM: B.\n      RESULTS: C.\nMH  - D/*e\nCRDT- 2020/01/02 06:00\n",
]


def originals() -> list[bytes]:
    """Those above, and the first one's citation in the formats that can be written."""
    import pyarrow.parquet as pq

    from medlode.formats import read_records
    from medlode.formats.exports import FORMATS, in_batches
    from medlode.schemas import DOCUMENTS, TABLES

    files = [text.encode() for text in ORIGINALS]
    documents = next(read_records(io.BytesIO(files[0]), "input")).select(DOCUMENTS.names)
    for name in ("jsonl", "bioc-xml", "bioc-json", "pubtator"):
        others = {table: TABLES[table].empty_table() for table in FORMATS[name].tables}
        files.append(b"".join(FORMATS[name].write(in_batches([others | {"documents": documents}]))))
    pq.write_table(documents, parquet := io.BytesIO(), compression="none", store_schema=False)
    return [*files, files[0], parquet.getvalue()]


def damaged(files: list[bytes], rng: random.Random) -> Iterator[bytes]:
    while True:
        content = bytearray(rng.choice(files))
        for _ in range(rng.choice([1, 1, 2, 5])):
            at, other = rng.randrange(len(content) + 1), rng.choice(files)
            start = rng.randrange(len(other))
            insertion = rng.choice(
                [b"", rng.randbytes(1), rng.choice(FRAGMENTS), other[start : start + rng.randrange(60)]]
            )
            content[at : at + rng.choice([0, 0, 1, 3, 20, 10_000])] = insertion * rng.choice(
                [1] * 20 + [20_000]
            )
        if rng.random() < 0.05:
            content = bytearray(gzip.compress(content, 1))
            content[rng.randrange(len(content))] ^= rng.randrange(256)
        yield bytes(content)


def finding(content: bytes) -> str | None:
    from medlode.errors import InputError
    from medlode.formats import read_records

    started = time.process_time()
    try:
        for batch in read_records(io.BytesIO(content), "input"):
            batch.validate(full=True)
            assert not any(batch[name].null_count for name in ("title", "abstract", "version", "deleted"))
            assert not batch.filter(batch["reason"].is_null())["doc_id"].null_count
    except InputError as error:
        if not str(error).isprintable():
            return "a message with control characters"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return "a slow answer" if time.process_time() - started > SLOW_SECONDS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="medlode-fuzz-"))
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(folder / "kernels"))
    files = originals()
    findings, count, end = set(), 0, time.process_time() + options.seconds
    for content in damaged(files, random.Random(options.seed)):
        count += 1
        if (found := finding(content)) and found not in findings:
            findings.add(found)
            (folder / str(count)).write_bytes(content)
            print(f"{folder / str(count)}: {found}")
        if time.process_time() > end:
            break
    print(f"{count:,} inputs, {len(findings)} findings")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
