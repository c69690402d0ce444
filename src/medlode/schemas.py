"""The Arrow schemas of the dataset's tables, and of the records that readers produce."""

import pyarrow as pa

PASSAGES = ("title", "abstract")

_SPAN = [("start_char", pa.int32()), ("end_char", pa.int32())]
_STRINGS = pa.list_(pa.string())
SECTIONS = pa.list_(pa.struct([("label", pa.string()), *_SPAN]))
SENTENCES = pa.list_(pa.struct([("passage", pa.string()), *_SPAN]))
MESH = pa.list_(pa.struct([("id", pa.string()), ("name", pa.string()), ("major", pa.bool_())]))

DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("pmid", pa.int64()),
        ("version", pa.int32()),
        ("title", pa.string()),
        ("abstract", pa.string()),
        ("sections", SECTIONS),
        ("sentences", SENTENCES),
        ("year", pa.int32()),
        ("entrez_date", pa.date32()),
        ("journal", pa.string()),
        ("doi", pa.string()),
        ("pmcid", pa.string()),
        ("languages", _STRINGS),
        ("publication_types", _STRINGS),
        ("mesh", MESH),
        ("keywords", _STRINGS),
        ("retracted", pa.bool_()),
        ("source", pa.string()),
    ]
)

MENTIONS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("passage", pa.string()),
        *_SPAN,
        ("text", pa.string()),
        ("type", pa.string()),
        ("concept_id", pa.string()),
        ("entity", pa.string()),
        ("sentence", pa.int32()),
        ("confidence", pa.float64()),
    ]
)

DOC_ENTITIES = pa.schema(
    [
        ("doc_id", pa.string()),
        ("type", pa.string()),
        ("entity", pa.string()),
        ("concept_id", pa.string()),
        ("name", pa.string()),
        ("mention_count", pa.int32()),
        ("rank", pa.int32()),
        ("confidence", pa.float64()),
    ]
)

ENTITY_INDEX = pa.schema(
    [
        ("entity", pa.string()),
        ("type", pa.string()),
        ("doc_id", pa.string()),
        ("name", pa.string()),
        ("mention_count", pa.int32()),
        ("rank", pa.int32()),
    ]
)

RELATIONS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("relation", pa.string()),
        ("subject", pa.string()),
        ("object", pa.string()),
        ("subject_text", pa.string()),
        ("object_text", pa.string()),
        ("passage", pa.string()),
        ("subject_start_char", pa.int32()),
        ("subject_end_char", pa.int32()),
        ("object_start_char", pa.int32()),
        ("object_end_char", pa.int32()),
        ("sentence", pa.int32()),
        ("confidence", pa.float64()),
    ]
)

CONCEPTS = pa.schema(
    [
        ("concept_id", pa.string()),
        ("type", pa.string()),
        ("name", pa.string()),
        ("ancestors", _STRINGS),
        ("xrefs", _STRINGS),
        ("taxon", pa.string()),
        ("vocabulary", pa.string()),
    ]
)

CHANGES = pa.schema([("commit", pa.int64()), ("doc_id", pa.string()), ("change", pa.string())])

REJECTS = pa.schema(
    [("source", pa.string()), ("position", pa.int64()), ("doc_id", pa.string()), ("reason", pa.string())]
)

TABLES = {
    "documents": DOCUMENTS,
    "mentions": MENTIONS,
    "doc_entities": DOC_ENTITIES,
    "entity_index": ENTITY_INDEX,
    "relations": RELATIONS,
    "concepts": CONCEPTS,
    "changes": CHANGES,
    "rejects": REJECTS,
}

# One row per record of an input file: a citation, a deletion (`deleted`), or a reject (`reason` is set).
# `position` counts the file's records from 1. `sentences` is null until the text is split.
RECORDS = pa.schema([*DOCUMENTS, ("position", pa.int64()), ("deleted", pa.bool_()), ("reason", pa.string())])
