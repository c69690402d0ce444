"""JSON Lines: a document's columns, with its rows of the other tables as lists."""

from collections.abc import Iterable, Iterator

from medlode.formats.exports.batches import Batch
from medlode.formats.exports.strings import concatenated, json_arrays, json_objects, json_values, to_bytes

_KEYS = {"mentions": "mentions", "doc_entities": "entities", "relations": "relations"}


def write(batches: Iterable[Batch]) -> Iterator[bytes]:
    for batch in batches:
        members = {name: json_values(batch.documents[name]) for name in batch.documents.column_names}
        for table, key in _KEYS.items():
            rows = batch.tables[table]
            objects = json_values(rows.drop_columns(["doc_id", "document"]).to_struct_array())
            members[key] = json_arrays(batch.by_document(rows, objects))
        yield to_bytes(concatenated(json_objects(members), "\n"))
