"""What every reader's output goes through: the rules common to all formats, and the size of a batch."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats import limits
from medlode.schemas import RECORDS

BATCH_ROWS = 2000
BATCH_TEXT_BYTES = 4 * limits.MEGABYTE
TITLES_ONLY = {b"titles_only": b"1"}

# Readers give some of the columns of `RECORDS`, either whole or a record at a time.
Columns = Mapping[str, pa.Array]
Record = dict[str, Any]
Notify = Callable[[str], None]  # takes a sentence for the user

_DEFAULTS = {"version": 1, "title": "", "abstract": "", "retracted": False, "deleted": False} | {
    name: [] for name in ("sections", "languages", "publication_types", "mesh", "keywords")
}
_RETRACTED_TITLE = r"(?i)^(retracted( article)?|withdrawn):"
_TOO_LONG = f"its text is longer than the limit of {limits.TEXT_BYTES // limits.MEGABYTE} MB"


def as_columns(records: Iterable[Record]) -> Iterator[Columns]:
    """Gather single records into columns, a batch at a time."""
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.get("title") or "") + len(record.get("abstract") or "")
        if len(batch) == BATCH_ROWS or size >= BATCH_TEXT_BYTES:
            yield _transposed(batch)
            batch, size = [], 0
    if batch:
        yield _transposed(batch)


def _transposed(records: list[Record]) -> Columns:
    return {
        name: pa.array(
            [record.get(name, _DEFAULTS.get(name)) for record in records], RECORDS.field(name).type
        )
        for name in set().union(*records) | {"doc_id"}
    }


def as_batches(parts: Iterable[Columns], source: str) -> Iterator[pa.Table]:
    """Number the records, complete their columns, and cut them into batches."""
    position = 1
    for part in parts:
        rows = len(part["doc_id"])
        columns = {
            field.name: pa.repeat(pa.scalar(_DEFAULTS.get(field.name), field.type), rows)
            for field in RECORDS
            if field.name not in part
        } | dict(part)
        columns["source"] = pa.repeat(source, rows)
        columns["position"] = pa.array(np.arange(position, position + rows))
        columns["retracted"] = _retracted(columns)
        position += rows
        sizes = pc.add(pc.binary_length(columns["title"]), pc.binary_length(columns["abstract"])).to_numpy()
        _reject(columns, sizes > limits.TEXT_BYTES, _TOO_LONG)
        yield from _cut(pa.table(columns, schema=RECORDS), sizes)


def _retracted(columns: Columns) -> pa.Array:
    types = columns["publication_types"]
    by_type = np.zeros(len(types), bool)
    by_type[pc.list_parent_indices(types).filter(pc.equal(types.flatten(), "Retracted Publication"))] = True
    by_title = pc.match_substring_regex(columns["title"], _RETRACTED_TITLE)
    return pc.or_(columns["retracted"], pc.or_(by_type, by_title))


def _reject(columns: dict[str, pa.Array], rows: np.ndarray, reason: str) -> None:
    if rows.any():
        for name, value in (("reason", reason), ("title", ""), ("abstract", "")):
            columns[name] = pc.if_else(rows, value, columns[name])


def _cut(table: pa.Table, sizes: np.ndarray) -> Iterator[pa.Table]:
    ends, start = np.cumsum(sizes), 0
    while start < len(table):
        full = np.searchsorted(ends, ends[start] - sizes[start] + BATCH_TEXT_BYTES) + 1
        end = min(int(full), start + BATCH_ROWS)
        yield table.slice(start, end - start)
        start = end
