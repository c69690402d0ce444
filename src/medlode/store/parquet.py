"""How the dataset's Parquet files are encoded, recognised and searched."""

import bisect
import hashlib
import io
import math
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medlode.errors import MedlodeError
from medlode.store.folders.base import Data, Folder
from medlode.store.layout import BUCKETED, SCHEMAS, ready_key, sort_column, split_key
from medlode.store.state import StoredFile

_TAIL = 1024

# Small enough that a look-up decodes little, large enough that a full bucket's footer stays small.
_ROW_GROUP = {"documents": 2048, "doc_entities": 16384}
_DEFAULT_ROW_GROUP = 32768

# Measured column by column: on these a dictionary saves space at no cost in time, and on the rest (free
# text, and whatever a table is sorted by) it loses both. Zstandard at level 1 is as quick as Snappy.
_DICTIONARY = [
    *("passage", "start_char", "end_char", "type", "concept_id", "sentence", "confidence", "mention_count"),
    *("rank", "relation", "change", "source", "reason", "sections.list.element.label"),
    *("sentences.list.element.passage", "languages.list.element", "publication_types.list.element"),
    *("mesh.list.element.id", "mesh.list.element.name"),
]
_LARGE_FILE = {"compression": "zstd", "compression_level": 1, "use_dictionary": _DICTIONARY}
# Scattered input makes hundreds of tiny files, where setting those two up takes most of the time.
_SMALL_FILE = {"compression": "snappy", "use_dictionary": False}
# A search decodes thousands of the index's small pages, and Zstandard is slow to start on each.
_INDEX_FILE = _LARGE_FILE | {
    "compression": dict.fromkeys(SCHEMAS["entity_index"].names, "snappy")
    | {"doc_id": "zstd", "name": "zstd"},
    "compression_level": {"doc_id": 1, "name": 1},
}
_SMALL_ROWS, _SMALL_BYTES = 512, 32 << 10


def _rows_in_group(table: str, rows: int) -> int:
    # A search reads the footer and a few groups of every index file, and this size balances the two.
    if table == "entity_index":
        return max(_SMALL_ROWS, 8 * math.isqrt(rows))
    return _ROW_GROUP.get(table, _DEFAULT_ROW_GROUP)


def encode(table: str, parts: Iterable[pa.Table], commit: int = 0) -> tuple[pa.Buffer, int]:
    """A Parquet file and its number of rows. It names its commit, so no two versions have the same bytes."""
    sink, rows, parts = pa.BufferOutputStream(), 0, iter(parts)
    first = list(islice(parts, 2))
    small = len(first) < 2 and all(len(part) < _SMALL_ROWS and part.nbytes < _SMALL_BYTES for part in first)
    with pq.ParquetWriter(
        sink,
        SCHEMAS[table],
        **(_SMALL_FILE if small else _INDEX_FILE if table == "entity_index" else _LARGE_FILE),
        write_statistics=[sort_column(table), "pmid", "year", "commit"],
        store_schema=False,
    ) as writer:
        for part in chain(first, parts):
            if len(part):
                rows += len(part)
                writer.write_table(part, row_group_size=_rows_in_group(table, len(part)))
        writer.add_key_value_metadata({"medlode.commit": str(commit)})
    return sink.getvalue(), rows


def prepare(folder: Folder, commit: int, key: str, parts: Iterable[pa.Table]) -> StoredFile:
    """Encode the next version of a table's file, and leave it in staging to be published."""
    return prepare_encoded(folder, commit, key, *encode(split_key(key)[0], parts, commit))


def prepare_encoded(folder: Folder, commit: int, key: str, data: Data, rows: int) -> StoredFile:
    view = memoryview(data)
    stored = StoredFile(hashlib.sha256(view).hexdigest(), len(view), rows, commit, zlib.crc32(view[-_TAIL:]))
    folder.write(ready_key(commit, key, stored.sha256), data)
    return stored


def is_prepared(folder: Folder, key: str, stored: StoredFile) -> bool:
    """Whether what an earlier run prepared is still there, and whole."""
    ready = ready_key(stored.commit, key, stored.sha256)
    if not (found := folder.entry(ready)) or not folder.is_local:
        return found is not None
    return hashlib.sha256(folder.read(ready)).hexdigest() == stored.sha256


def read_checked(folder: Folder, key: str, sha256: str) -> pa.Table:
    """A live file that is about to be rewritten, which would hide any damage to it for good."""
    with suppress(FileNotFoundError):
        data = folder.read(key)
        if hashlib.sha256(data).hexdigest() == sha256:
            return decode(data)
    raise MedlodeError(
        f"{key} in {folder.address} is not what the last commit wrote; unless another run has just "
        "committed, restore it from a copy and run `medlode verify`."
    )


def is_version(file: Any, stored: StoredFile) -> bool:
    """Whether an open file is the one that a commit recorded."""
    if file.seek(0, io.SEEK_END) != stored.size:
        return False
    file.seek(max(0, stored.size - _TAIL))
    return zlib.crc32(file.read(_TAIL)) == stored.tail


def empty(table: str, columns: Sequence[str] | None = None) -> pa.Table:
    rows = pa.Table.from_batches([], SCHEMAS[table])
    return rows if columns is None else rows.select(columns)


def open_parquet(source: Any) -> pq.ParquetFile:
    return pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source, pre_buffer=False)


def decode(source: Any, columns: Sequence[str] | None = None) -> pa.Table:
    return open_parquet(source).read(columns, use_threads=False)


def find(source: Any, table: str, values: Sequence[str], columns: Sequence[str] | None) -> pa.Table | None:
    """A file's rows with any of the sorted `values` in the sort column, if it has some."""
    file, column = open_parquet(source), sort_column(table)
    columns = SCHEMAS[table].names if columns is None else columns
    if not (groups := groups_with(file, table, values)):
        return None
    keys = file.read_row_groups(groups, [column], use_threads=False).column(0)
    matches = pc.is_in(keys, pa.array(values, pa.string())).to_numpy()
    if not matches.any():
        return None
    # A disease's subtypes fall within the bounds of many groups, and occur in few of them.
    sizes = [file.metadata.row_group(group).num_rows for group in groups]
    hit = np.logical_or.reduceat(matches, np.cumsum([0, *sizes[:-1]]))
    rows = {column: keys.take(np.flatnonzero(matches))}
    if others := [name for name in columns if name != column]:
        read = file.read_row_groups(list(compress(groups, hit)), others, use_threads=False)
        rows |= zip(others, read.take(np.flatnonzero(matches[hit.repeat(sizes)])).columns, strict=True)
    return pa.Table.from_arrays([rows[name] for name in columns], names=list(columns))


def groups_with(file: pq.ParquetFile, table: str, values: Sequence[str]) -> list[int]:
    """The row groups that can hold any of the sorted `values` in the table's sort column."""
    metadata, column = file.metadata, SCHEMAS[table].get_field_index(sort_column(table))
    groups = range(metadata.num_row_groups)
    if table not in BUCKETED:
        return list(groups)

    def bounds(group: int) -> tuple[str, str]:
        statistics = metadata.row_group(group).column(column).statistics
        if statistics is None or not statistics.has_min_max:  # Parquet leaves out very long values
            raise LookupError
        return statistics.min, statistics.max

    found: list[int] = []
    try:
        group = at = 0
        while at < len(values):
            group = bisect.bisect_left(groups, values[at], group, key=lambda group: bounds(group)[1])
            if group == len(groups):
                break
            low, high = bounds(group)
            at = bisect.bisect_left(values, low, at)
            if at < len(values) and values[at] <= high:
                found.append(group)
                group += 1
    except LookupError:
        return list(groups)
    return found
