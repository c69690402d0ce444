import io
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bioc import biocjson, biocxml, pubtator, validate

from medlode.formats.exports import FORMATS, batches, in_batches
from medlode.schemas import TABLES
from tests.formats.reading import read, texts

PLAIN = {"version": 1, "retracted": False, "source": "made-up"} | {
    name: [] for name in ("sections", "languages", "publication_types", "mesh", "keywords")
}
DOCUMENTS = [
    PLAIN
    | {
        "doc_id": "7",
        "pmid": 7,
        "version": 2,
        "title": '𝛼 & <b>"Aspirin"</b>',
        "abstract": "Aspirin caused\nasthma\\. Zinc, zinc.",
        "sections": [{"label": "AIM", "start_char": 0, "end_char": 23}],
        "year": 2020,
        "entrez_date": date(2020, 1, 2),
        "journal": "J. Made-up",
        "mesh": [{"id": "D1", "name": "Asthma", "major": True}],
        "keywords": ["a;b"],
        "retracted": True,
    },
    PLAIN | {"doc_id": "US 1", "title": "Nothing here.", "abstract": ""},
    PLAIN | {"doc_id": "10.1/<x>", "title": "", "abstract": "Iron\r\x07."},
]


def mention(document, passage, text, type, concept_id, confidence):
    start = document[passage].index(text)
    return {
        "doc_id": document["doc_id"],
        "passage": passage,
        "start_char": start,
        "end_char": start + len(text),
        "text": text,
        "type": type,
        "concept_id": concept_id,
        "entity": concept_id or text.lower(),
        "sentence": 0,
        "confidence": confidence,
    }


MENTIONS = [
    mention(DOCUMENTS[0], "title", "Aspirin", "chemical", "MESH:D1", 0.5),
    mention(DOCUMENTS[0], "abstract", "Aspirin", "chemical", "MESH:D1", 0.9),
    mention(DOCUMENTS[0], "abstract", "asthma", "disease", "MESH:D2", 0.8),
    mention(DOCUMENTS[0], "abstract", "Zinc", "chemical", "MESH:D3", 0.7),
    mention(DOCUMENTS[0], "abstract", "Zinc", "chemical", "MESH:D4", 0.7),
    mention(DOCUMENTS[2], "abstract", "Iron", "chemical", None, None),
]
RELATION = {"doc_id": "7", "relation": "chemical_induces_disease", "subject": "MESH:D1", "object": "MESH:D2"}
RELATION |= {"passage": "abstract", "subject_start_char": 0, "subject_end_char": 7, "confidence": 0.6}
RELATION |= {"object_start_char": 15, "object_end_char": 21}
ROWS = {"mentions": MENTIONS, "relations": [RELATION], "doc_entities": [{"doc_id": "7", "rank": 1}]}


def export(name, documents=DOCUMENTS, rows=ROWS):
    write, tables = FORMATS[name]
    rows = rows | {"documents": documents}
    return b"".join(
        write(in_batches([{t: pa.Table.from_pylist(rows.get(t, []), TABLES[t]) for t in tables}]))
    )


@pytest.mark.parametrize("name", FORMATS)
def test_batches_and_the_order_of_other_tables_make_no_difference(name, monkeypatch):
    whole = export(name)
    monkeypatch.setattr(batches, "BATCH_ROWS", 1)
    assert export(name, rows=ROWS | {"mentions": MENTIONS[-1:] + MENTIONS[:-1]}) == whole


@pytest.mark.parametrize(("name", "package"), [("bioc-xml", biocxml), ("bioc-json", biocjson)])
def test_the_bioc_package_reads_bioc(name, package):
    collection = package.load(io.BytesIO(export(name)))
    validate(collection)  # every annotation's offsets select its text, and every node has its annotation
    first, second, third = collection.documents
    assert [document.id for document in collection.documents] == ["7", "US 1", "10.1/<x>"]
    assert [passage.text for passage in first.passages] == [DOCUMENTS[0]["title"], DOCUMENTS[0]["abstract"]]
    assert [len(passage.annotations) for passage in first.passages + second.passages] == [1, 4, 0, 0]
    annotations = {annotation.id: annotation for annotation in first.passages[1].annotations}
    (relation,) = first.relations
    assert [(node.role, annotations[node.refid].text) for node in relation.nodes] == [
        ("subject", "Aspirin"),
        ("object", "asthma"),
    ]
    assert annotations["T3"].infons == {"type": "Disease", "identifier": "MESH:D2", "confidence": "0.8"}
    assert third.passages[1].annotations[0].infons == {"type": "Chemical"}
    assert package.load(io.BytesIO(export(name, [], {}))).documents == []


def test_the_bioc_package_reads_pubtator():
    documents = pubtator.loads(export("pubtator").decode())
    found = [(f"{d.title} {d.abstract}"[a.start : a.end], a.text) for d in documents for a in d.annotations]
    assert found == [(row["text"], row["text"]) for row in MENTIONS]
    (relation,) = documents[0].relations
    assert (relation.type, relation.id1, relation.id2) == ("chemical_induces_disease", "MESH:D1", "MESH:D2")


def test_json_lines_hold_every_column():
    first, second, third = map(json.loads, export("jsonl").splitlines())
    assert {name: first[name] for name in DOCUMENTS[0]} == DOCUMENTS[0] | {"entrez_date": "2020-01-02"}
    assert [row | {"doc_id": d["doc_id"]} for d in (first, third) for row in d["mentions"]] == MENTIONS
    assert (len(first["relations"]), first["entities"][0]["rank"], second["mentions"]) == (1, 1, [])


def test_chemdner():
    assert export("chemdner-cem").decode().splitlines() == [
        *("7\tA:0:7\t1\t0.9", "7\tA:24:28\t2\t0.7", "7\tT:8:15\t3\t0.5", "10.1/<x>\tA:0:4\t1\t1")
    ]
    assert export("chemdner-cdi") == b"7\tAspirin\t1\t0.9\n7\tZinc\t2\t0.7\n10.1/<x>\tIron\t1\t1\n"


@pytest.mark.parametrize(
    ("name", "lost"), [("jsonl", ""), ("bioc-json", ""), ("bioc-xml", "\x07"), ("pubtator", "\r\n")]
)
def test_exports_read_back(name, lost):
    spaces = str.maketrans(lost, " " * len(lost))
    assert texts(export(name)) == [
        (d["doc_id"], d["title"], d["abstract"].translate(spaces)) for d in DOCUMENTS
    ]


def test_json_lines_and_the_documents_table_read_back_with_their_columns():
    table = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(DOCUMENTS, TABLES["documents"]), table)
    for content in (export("jsonl"), table.getvalue()):
        for row, document in zip(read(content), DOCUMENTS, strict=True):
            assert {name: row[name] for name in document} == document | {"source": "input"}
