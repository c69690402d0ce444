"""The second step of a job: beside each slice, a fragment with its annotations.

A fragment has the slice's own batches and rows. Each annotation table is one column, which lists a
document's rows, so choosing among a document's records also chooses among its annotations.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.store import rows, staging
from medlode.store.layout import ANNOTATIONS
from medlode.store.staging import Job

FRAGMENT = pa.schema(
    [
        ("sentences", schemas.SENTENCES),
        *((name, pa.list_(pa.struct(list(schemas.TABLES[name])[1:]))) for name in ANNOTATIONS),
    ]
)


def fragment_key(slice_key: str) -> str:
    return f"{slice_key}.tags"


def is_tagged(job: Job, slice_key: str) -> bool:
    return staging.is_staged(job.folder, fragment_key(slice_key))


def load_slice(job: Job, slice_key: str) -> tuple[pa.Table, list[int]]:
    """A slice's records, and the size of each of its batches. A deletion is a document without text."""
    records = staging.unpack(job.folder, slice_key)
    return records.select(schemas.DOCUMENTS.names).combine_chunks(), list(map(len, records.to_batches()))


def _nest(name: str, table: pa.Table, doc_ids: pa.ChunkedArray) -> pa.Array:
    owners = rows.positions(table["doc_id"], doc_ids)
    table = rows.take(table, np.argsort(owners, kind="stable"))
    offsets = np.zeros(len(doc_ids) + 1, np.int32)
    np.cumsum(np.bincount(owners, minlength=len(doc_ids)), out=offsets[1:])
    fields = list(FRAGMENT.field(name).type.value_type)
    columns = [table[field.name].combine_chunks() for field in fields]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, fields=fields))


def write_fragment(job: Job, slice_key: str, sizes: list[int], tables: Mapping[str, pa.Table]) -> None:
    documents = tables["documents"]
    nested = [_nest(name, tables[name], documents["doc_id"]) for name in ANNOTATIONS]
    whole = pa.RecordBatch.from_arrays([documents["sentences"].combine_chunks(), *nested], schema=FRAGMENT)
    batches = map(whole.slice, (np.cumsum(sizes) - sizes).tolist(), sizes)
    job.folder.write(fragment_key(slice_key), staging.pack(FRAGMENT, batches, job.compress))


def flatten(name: str, nested: pa.ChunkedArray, doc_ids: pa.ChunkedArray) -> pa.Table:
    """The annotation table in a column of fragments, given the doc_id of each of its rows."""
    return pa.Table.from_arrays([doc_ids, *pc.list_flatten(nested).flatten()], schema=schemas.TABLES[name])
