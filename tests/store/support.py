"""Made-up citations, a stand-in tagger, and a reading of datasets that uses none of our code."""

import gzip
import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from medlode import schemas
from medlode.models.bundle import seal_bundle
from medlode.store import fragments, journal
from medlode.store.folders import open_folder
from medlode.store.merge import merge_bucket
from medlode.store.plan import make_plan
from medlode.store.spool import spool


class Record(NamedTuple):
    pmid: int | str
    text: str | None = "Aspirin binds TP53."  # None: a deletion
    version: int = 1
    year: int = 2020


def deletion(pmid, version=1):
    return Record(pmid, None, version)


def _element(record):
    pmid = f'<PMID Version="{record.version}">{record.pmid}</PMID>' if record.pmid != "" else ""
    if record.text is None:
        return f"<DeleteCitation>{pmid}</DeleteCitation>"
    return (
        f"<PubmedArticle><MedlineCitation>{pmid}<Article><Journal><JournalIssue><PubDate>"
        f"<Year>{record.year}</Year></PubDate></JournalIssue></Journal><ArticleTitle>a title</ArticleTitle>"
        f"<Abstract><AbstractText>{record.text}</AbstractText></Abstract></Article></MedlineCitation>"
        "</PubmedArticle>"
    )


def write_xml(path, records, md5=False):
    data = f"<PubmedArticleSet>{''.join(map(_element, records))}</PubmedArticleSet>".encode()
    data = gzip.compress(data, 1, mtime=0) if path.suffix == ".gz" else data
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    if md5:
        Path(f"{path}.md5").write_text(f"MD5({path.name})= {hashlib.md5(data).hexdigest()}\n")
    return path


def numbered(folder, number, records, year=26):
    return write_xml(folder / f"pubmed{year}n{number:04}.xml.gz", records, md5=True)


def stand_in_bundle(folder, name):
    folder.mkdir(parents=True)
    (folder / "weights.txt").write_text(name)
    return seal_bundle(folder, {"name": name, "types": ["chemical", "gene"]}).path


def stand_in_tables(documents, settings):
    """A word in capitals is a gene, another capitalised word a chemical, and "binds" relates two."""
    rows = {name: [] for name in ("mentions", "doc_entities", "relations")}
    sentences = []
    for document in documents.select(["doc_id", "abstract"]).to_pylist():
        doc_id, text = document.values()
        sentences.append([{"passage": "abstract", "start_char": 0, "end_char": len(text)}] if text else [])
        found = [
            {"doc_id": doc_id, "passage": "abstract", "start_char": word.start(), "end_char": word.end()}
            | {"text": word[0], "type": "gene" if word[0].isupper() else "chemical"}
            | {"entity": f"{settings.model_name}:{word[0].lower()}", "sentence": 0, "confidence": 0.5}
            for word in re.finditer(r"\b[A-Z]\w+", text)
        ]
        found = [row for row in found if row["type"] in (settings.types or row["type"])]
        rows["mentions"] += found
        counts = Counter((row["type"], row["entity"]) for row in found)
        rows["doc_entities"] += [
            {"doc_id": doc_id, "type": type, "entity": entity, "mention_count": count, "rank": rank}
            for rank, ((type, entity), count) in enumerate(counts.most_common(), 1)
        ]
        if len(found) > 1 and "binds" in text:
            pair = {"subject": found[0]["entity"], "object": found[1]["entity"]}
            rows["relations"].append({"doc_id": doc_id, "relation": "protein_interaction", **pair})
    at = documents.schema.get_field_index("sentences")
    return {
        "documents": documents.set_column(at, "sentences", pa.array(sentences, schemas.SENTENCES)),
        **{name: pa.Table.from_pylist(found, schemas.TABLES[name]) for name, found in rows.items()},
    }


def run_serially(job, tagged):
    """The steps of the Beam graph, one after another. Appends each tagged doc_id to `tagged`."""
    for item in job.inputs:
        for key, _ in spool(job, item, lambda name, amount: None):
            if not fragments.is_tagged(job, key):
                documents, sizes = fragments.load_slice(job, key)
                fragments.write_fragment(job, key, sizes, stand_in_tables(documents, job.settings))
                tagged += documents["doc_id"].to_pylist()
    for merge in make_plan(job, journal.read_latest(job.folder)).merges:
        merge_bucket(job, merge)


def read(dataset, table):
    """A table's rows as a plain reader of its folder sees them, in a fixed order."""
    folder = open_folder(dataset)
    files = [pq.ParquetFile(pa.BufferReader(folder.read(key))).read() for key in folder.list(table)]
    return sorted(pa.concat_tables(files).to_pylist(), key=repr)


def contents(dataset, but=("changes",)):
    """Every table that must not depend on how a dataset came about."""
    return {table: read(dataset, table) for table in schemas.TABLES if table not in but}


def abstracts(dataset):
    return {row["doc_id"]: row["abstract"] for row in read(dataset, "documents")}


def changes(dataset):
    return sorted(tuple(row.values()) for row in read(dataset, "changes"))
