"""The element that the transforms pass on, and the ways from and to plain rows."""

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import pyarrow as pa

from medlode import schemas
from medlode.errors import UsageError


@dataclass(frozen=True)
class Batch:
    """Some documents, and what the steps so far have found in them.

    It carries all that a step needs, so a runner may move it to another process between any two.
    """

    documents: pa.Table
    tokens: Any = None  # models.tokens.Tokens, from Featurize
    tagged: Any = None  # models.tagger.Tagged, from Tag
    tables: Mapping[str, pa.Table] = field(default_factory=dict)  # from Index
    origin: Any = None  # passed on untouched, for the step that writes the batch

    def table(self, name: str) -> pa.Table:
        if name == "documents":
            return self.documents
        if name not in self.tables:
            raise UsageError(
                f"A batch has no table '{name}'; apply Annotate first, and name one of its tables."
            )
        return self.tables[name]


class BatchCoder(beam.coders.Coder):
    def encode(self, value: Batch) -> bytes:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def decode(self, encoded: bytes) -> Batch:
        return pickle.loads(encoded)

    def estimate_size(self, value: Batch) -> int:
        """Beam samples sizes between fused steps, and would otherwise encode whole batches to learn them."""
        return value.documents.get_total_buffer_size()

    def to_type_hint(self) -> type:
        return Batch


beam.coders.registry.register_coder(Batch, BatchCoder)


def _as_batch(rows: list[Mapping[str, Any]]) -> Batch:
    if any(row.get("doc_id") is None for row in rows):
        raise UsageError("A document has no doc_id; give each one a doc_id, and a title or an abstract.")
    complete = [
        {**row, "doc_id": str(row["doc_id"]), "sections": row.get("sections") or []}
        | {passage: row.get(passage) or "" for passage in schemas.PASSAGES}
        for row in rows
    ]
    return Batch(pa.Table.from_pylist(complete, schemas.DOCUMENTS))


class BatchDocuments(beam.PTransform):
    """Dicts with `doc_id`, `title`, `abstract` and any other column of `documents` -> `Batch`."""

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        return documents | beam.BatchElements(2000, 2000) | beam.Map(_as_batch)


def _rows(batch: Batch, table: str) -> Iterator[dict[str, Any]]:
    yield from batch.table(table).to_pylist()


class Rows(beam.PTransform):
    """`Batch` -> a dict for each row of one table. Handy, and far slower than using the Arrow tables."""

    def __init__(self, table: str) -> None:
        super().__init__(f"Rows({table})")
        self.table = table

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.FlatMap(_rows, self.table)
