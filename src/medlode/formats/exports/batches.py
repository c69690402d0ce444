"""Documents together with their rows of the other tables."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.records import BATCH_ROWS

Tables = Mapping[str, pa.Table]


class Batch:
    """Tables by name. The others are sorted by their column `document`, a row of `documents`."""

    def __init__(self, tables: Tables) -> None:
        self.tables = {name: _contiguous(table) for name, table in tables.items()}
        self.documents = self.tables["documents"]

    def by_document(self, rows: pa.RecordBatch, values: pa.Array) -> pa.ListArray:
        """A value for each of `rows`, as a list for each document."""
        offsets = np.searchsorted(rows["document"].to_numpy(), np.arange(len(self.documents) + 1))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), values)

    def abstract_start(self) -> pa.Array:
        """Where the abstract starts when offsets run on from the title, over one separating character."""
        return pc.add(pc.utf8_length(self.documents["title"]), 1)

    def running(self, rows: pa.RecordBatch, offset: str) -> pa.Array:
        """A column of offsets within passages, counted from the start of the title."""
        start = pc.if_else(
            pc.equal(rows["passage"], "title"), 0, self.abstract_start().take(rows["document"])
        )
        return pc.add(rows[offset], start)


def _contiguous(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in table.columns], names=table.column_names)


def in_batches(parts: Iterable[Tables]) -> Iterator[Batch]:
    """Each part is `documents` and their rows of other tables. Small parts are joined and large ones cut."""
    waiting: list[Tables] = []
    for part in parts:
        waiting.append(part)
        if sum(len(part["documents"]) for part in waiting) >= BATCH_ROWS:
            yield from _cut(waiting)
            waiting = []
    if waiting:
        yield from _cut(waiting)


def _cut(parts: list[Tables]) -> Iterator[Batch]:
    others = {name: pa.concat_tables(part[name] for part in parts) for name in parts[0]}
    documents, placed = others.pop("documents"), {}
    for name, table in others.items():
        document = pc.index_in(table["doc_id"], documents["doc_id"].combine_chunks()).fill_null(-1).to_numpy()
        if (np.diff(document) < 0).any():
            order = np.argsort(document, kind="stable")
            table, document = table.take(order), document[order]
        placed[name] = table, document
    for start in range(0, len(documents), BATCH_ROWS):
        tables = {"documents": documents.slice(start, BATCH_ROWS)}
        for name, (table, document) in placed.items():
            first, end = np.searchsorted(document, np.array([start, start + BATCH_ROWS], np.int32))
            tables[name] = table.slice(first, end - first).append_column(
                "document", [document[first:end] - start]
            )
        yield Batch(tables)
