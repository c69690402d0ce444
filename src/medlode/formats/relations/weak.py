"""Weakly labelled sentences as a table, which keeps the mentions that Craven's layout has no place for."""

import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from medlode.formats.relations.craven import FOLDS
from medlode.formats.relations.document import PairDocument
from medlode.labelled import Label

FILE_NAME = "sentences.parquet"

_STRINGS = pa.list_(pa.string())
_MENTION = pa.struct(
    [("start_char", pa.int32()), ("end_char", pa.int32()), ("type", pa.string()), ("entity", pa.string())]
)
_TUPLE = pa.struct(
    [
        ("subject_mention", pa.int32()),
        ("object_mention", pa.int32()),
        ("subject_segment", pa.int32()),
        ("object_segment", pa.int32()),
        ("subject_terms", _STRINGS),
        ("object_terms", _STRINGS),
    ]
)
_WORD = pa.struct([("text", pa.string()), ("tag", pa.string()), ("domains", _STRINGS)])
SENTENCES = pa.schema(
    [
        ("doc_id", pa.string()),
        ("sentence", pa.int32()),
        ("fold", pa.int32()),
        ("positive", pa.bool_()),
        ("text", pa.string()),
        ("mentions", pa.list_(_MENTION)),
        ("tuples", pa.list_(_TUPLE)),
        ("segments", pa.list_(pa.struct([("type", pa.string()), ("words", pa.list_(_WORD))]))),
    ]
)


def fold_of(doc_id: str, folds: int = FOLDS) -> int:
    """A fold from 1 that follows from the id alone, so that no fold splits a document."""
    return zlib.crc32(doc_id.encode()) % folds + 1


def as_documents(sentences: pa.Table) -> list[PairDocument]:
    """Each sentence that has two mentions or more, as a document of its own."""
    documents = []
    for row in sentences.select(["doc_id", "fold", "text", "mentions", "tuples"]).to_pylist():
        if len(row["mentions"]) < 2:
            continue
        labels = [
            Label(
                "abstract", mention["start_char"], mention["end_char"], mention["type"], (mention["entity"],)
            )
            for mention in row["mentions"]
        ]
        pairs = {(entry["subject_mention"], entry["object_mention"]): True for entry in row["tuples"]}
        documents.append(PairDocument(row["doc_id"], "", "", labels, pairs=pairs, fold=row["fold"]))
        documents[-1].add_sentence(row["text"])
    return documents


def read_sentences(path: Path) -> list[PairDocument]:
    file = path / FILE_NAME if path.is_dir() else path
    return as_documents(pq.read_table(file, columns=SENTENCES.names[:-1]))
