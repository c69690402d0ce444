"""Sums by key over a stream of tables, in bounded memory however many keys there are."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.feather as feather

HELD_ROWS = 2_000_000
_PARTS = 64
_ENTITIES = pa.schema(
    {"type": pa.string(), "entity": pa.string(), "name": pa.string(), "documents": pa.int64()}
)


def _summed(tables: list[pa.Table], keys: Sequence[str]) -> pa.Table:
    table = pa.concat_tables(tables)
    values = [name for name in table.column_names if name not in keys]
    steps = [(name, "min" if table[name].type == pa.string() else "sum") for name in values]
    sums = table.group_by(list(keys), use_threads=False).aggregate(steps)
    return sums.rename_columns({f"{name}_{step}": name for name, step in steps}).select(table.column_names)


def _spill(table: pa.Table, key: str, folder: Path, number: int) -> None:
    """Write the rows in parts, so that equal keys of every spill meet in one part."""
    encoded = table[key].combine_chunks().dictionary_encode()
    hashes = np.array([zlib.crc32(text.encode()) for text in encoded.dictionary.to_pylist()])
    parts = (hashes % _PARTS)[encoded.indices.to_numpy()]
    for part in np.unique(parts):
        feather.write_feather(table.filter(parts == part), str(folder / f"{part}-{number}"))


def totals(tables: Iterable[pa.Table], keys: Sequence[str]) -> Iterator[pa.Table]:
    """Sum the `int64` columns by `keys`; of other text keep the least. Each key is in one of the results.

    The last key should be the most varied, since it spreads the rows that do not fit in memory.
    """
    with TemporaryDirectory(prefix="medlode-") as name:
        folder, spills, rows = Path(name), 0, 0
        held: list[pa.Table] = []
        for table in tables:
            held.append(table)
            rows += len(table)
            if rows > HELD_ROWS:
                held = [_summed(held, keys)]
                if len(held[0]) > HELD_ROWS // 2:
                    _spill(held.pop(), keys[-1], folder, spills)
                    spills += 1
                rows = sum(map(len, held))
        if held and not spills:
            yield _summed(held, keys)
        elif rows:
            _spill(_summed(held, keys), keys[-1], folder, spills)
        for part in range(_PARTS if spills else 0):
            if paths := sorted(folder.glob(f"{part}-*")):
                yield _summed([feather.read_table(str(path)) for path in paths], keys)


def ones(table: pa.Table) -> pa.Array:
    return pa.array(np.ones(len(table), np.int64))


def best_of_each(
    table: pa.Table, group: str, order: Sequence[tuple[str, str]], limit: int | None
) -> pa.Table:
    """The first `limit` rows of each group, in `order`."""
    table = table.sort_by([(group, "ascending"), *order])
    codes = table[group].combine_chunks().dictionary_encode().indices.to_numpy()  # these ascend
    return (
        table
        if limit is None
        else table.filter(np.arange(len(codes)) - np.searchsorted(codes, codes) < limit)
    )


def top_entities(tables: Iterable[pa.Table], limit: int | None) -> pa.Table:
    """From a row per entity and document, each type's commonest entities with their `documents`."""
    keys, order = ["type", "entity"], [("documents", "descending"), ("entity", "ascending")]
    counted = (table.select([*keys, "name"]).append_column("documents", ones(table)) for table in tables)
    best = _ENTITIES.empty_table()
    for part in totals(counted, keys):
        best = best_of_each(pa.concat_tables([best, part]), "type", order, limit)
    return best
