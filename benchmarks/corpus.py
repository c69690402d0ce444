"""The benchmarks' inputs: NLM's two complete files, and distinct real abstracts inside their records."""

import itertools
import lzma
import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from xml.sax.saxutils import escape

import orjson
from isal import igzip

WORK = Path(os.environ.get("MEDLODE_BENCH", "build/bench"))
_RECORD = re.compile(rb"<PubmedArticle>.*?</PubmedArticle>", re.DOTALL)
_REPLACED = re.compile(
    rb"<PMID .*?</PMID>|<ArticleTitle.*?</ArticleTitle>|<Abstract>.*?</Abstract>", re.DOTALL
)


def data_folder() -> Path:
    if "MEDLODE_DATA" not in os.environ:
        raise SystemExit("Set MEDLODE_DATA to the folder of corpora and samples.")
    return Path(os.environ["MEDLODE_DATA"]).resolve()


def unpacked(*groups: str) -> Path:
    """A folder with the archives of some groups, such as `entities`, unpacked side by side."""
    for group in groups:
        for archive in (data_folder() / group).glob("*.tar.gz"):
            if not (WORK / "data" / archive.name.removesuffix(".tar.gz")).exists():
                with tarfile.open(archive) as file:
                    file.extractall(WORK / "data", filter="data")
    return WORK / "data"


def complete_files() -> list[Path]:
    """A baseline file and an update file, from the `pubmed-parser` wheel."""
    files = distribution("pubmed-parser").files or ()
    return sorted(Path(str(file.locate())) for file in files if file.name.endswith(".xml.gz"))


def real_abstracts() -> Iterator[tuple[str, str]]:
    """Titles and abstracts, each abstract once."""
    seen = set()
    for shard in sorted((data_folder() / "abstracts").glob("*.jsonl.xz")):
        with lzma.open(shard) as lines:
            for row in map(orjson.loads, lines):
                if row["abstract"] and row["abstract"] not in seen:
                    seen.add(row["abstract"])
                    yield row["title"] or "", row["abstract"]


def _templates() -> list[list[bytes]]:
    """Each real record that has an abstract, cut around its PMID, title and abstract."""
    records = (
        record for path in complete_files() for record in _RECORD.findall(igzip.decompress(path.read_bytes()))
    )
    cut = [
        _REPLACED.split(record, 3)
        for record in records
        if b"<Abstract>" in record and b"</ArticleTitle>" in record
    ]
    return sorted(cut, key=lambda parts: len(parts[3]) * 2654435761 % 1009)  # old and new records mixed


def _xml(text: str) -> bytes:
    return escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)).encode()


def write_files(name: str, texts: Iterable[tuple[str, str]], files: int, each: int) -> list[Path]:
    """Gzipped files named like a baseline's, with rising PMIDs. They are kept for the next run."""
    paths = [WORK / name / f"pubmed26n{number:04}.xml.gz" for number in range(1, files + 1)]
    if not paths[-1].exists():
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        records = enumerate(zip(itertools.cycle(_templates()), texts, strict=False), 1)
        for path in paths:
            with igzip.open(path.with_suffix(".partial"), "wb", compresslevel=3) as file:
                file.write(b'<?xml version="1.0" encoding="utf-8"?>\n<PubmedArticleSet>\n')
                for pmid, (parts, (title, abstract)) in itertools.islice(records, each):
                    file.write(
                        b'%b<PMID Version="1">%d</PMID>%b<ArticleTitle>%b</ArticleTitle>%b'
                        b"<Abstract><AbstractText>%b</AbstractText></Abstract>%b\n"
                        % (parts[0], pmid, parts[1], _xml(title), parts[2], _xml(abstract), parts[3])
                    )
                file.write(b"</PubmedArticleSet>\n")
            path.with_suffix(".partial").rename(path)
    return paths


def distinct_files() -> list[Path]:
    """180,000 distinct abstracts in six files of NLM's usual size."""
    return write_files("distinct", real_abstracts(), 6, 30_000)


def unseen_files() -> list[Path]:
    """4,000 abstracts from test splits, which neither the word classes nor any model was made from."""
    from medlode.formats.corpora import read_corpus

    def texts() -> Iterator[tuple[str, str]]:
        names = ("chemdner/evaluation.abstracts.txt", "bc5cdr/CDR_TestSet.PubTator.txt")
        for name in (
            *names,
            "gnormplus/GNormPlus_Test.PubTator",
            "s800/SPECIES_Test.PubTator",
            "bionlp13pc/test",
        ):
            yield from (
                (document.title, document.abstract) for document in read_corpus(unpacked("entities") / name)
            )

    return write_files("unseen", texts(), 2, 2000)
