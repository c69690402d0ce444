"""Read concepts by row or id, a row group at a time. Nothing here needs Numba."""

import threading
from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medlode.models.lexicon.layout import CONCEPTS_FILE, ROWS_PER_GROUP

if TYPE_CHECKING:
    from medlode.kernels import Array

_PREFIXES = {
    prefix.lower(): prefix for prefix in ("MESH", "CHEBI", "NCBIGene", "NCBITaxon", "SGD", "MGI", "GO")
}


class Concept(NamedTuple):
    concept_id: str
    type: str
    name: str
    taxon: str | None


def normalise_all(texts: pa.Array) -> pa.Array:
    """The `entity` of mentions without a concept: in lower case, with single spaces."""
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_lower(pc.utf8_trim_whitespace(texts))), " ")


def normalise(text: str) -> str:
    """`normalise_all` of one text."""
    return normalise_all(pa.array([text.encode(errors="replace")], pa.string()))[0].as_py()


class ConceptRows:
    """The concepts table of a lexicon, which is sorted by id."""

    def __init__(self, folder: Path) -> None:
        self.file = pq.ParquetFile(folder / CONCEPTS_FILE, memory_map=True)
        self._columns: dict[tuple[int, str], pa.Array] = {}
        self._lock = threading.Lock()

    def _column(self, group: int, name: str) -> pa.Array:
        with self._lock:
            if (group, name) not in self._columns:
                column = self.file.read_row_group(group, [name], use_threads=False)[name]
                self._columns[group, name] = column.chunk(0)
        return self._columns[group, name]

    def take(self, rows: "Array") -> tuple[pa.Array, pa.Array]:
        """The ids and names in some rows."""
        distinct, places = np.unique(rows, return_inverse=True)
        groups, within = np.divmod(distinct, ROWS_PER_GROUP)
        wanted = [(group, pa.array(within[groups == group])) for group in dict.fromkeys(groups.tolist())]

        def column(name: str) -> pa.Array:
            parts = [self._column(group, name).take(rows) for group, rows in wanted]
            return pa.chunked_array(parts, pa.string()).combine_chunks().take(places)

        return column("concept_id"), column("name")

    def at(self, row: int) -> Concept:
        group, within = divmod(row, ROWS_PER_GROUP)
        return Concept._make(self._column(group, name)[within].as_py() for name in Concept._fields)

    @cached_property
    def _last_ids(self) -> list[str]:
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        return [group.column(0).statistics.max for group in groups if group.num_rows]

    def by_id(self, id: str) -> Concept | None:
        """The id may be in any letter case."""
        prefix, _, code = id.partition(":")
        id = f"{_PREFIXES.get(prefix.lower())}:{code.upper()}"
        group = bisect_left(self._last_ids, id)
        if prefix.lower() not in _PREFIXES or group == len(self._last_ids):
            return None
        ids = self._column(group, "concept_id")
        within = bisect_left(ids, id, key=lambda scalar: scalar.as_py())
        return self.at(group * ROWS_PER_GROUP + within) if ids[within].as_py() == id else None
