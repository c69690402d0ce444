"""Reading citations into batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
import pyarrow.compute as pc

from medlode import schemas
from medlode.store.addresses import Address
from medlode.store.inputs import Input, find_inputs, read_input
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count, timed_each


def _each(_: bytes, items: Sequence[Any]) -> Iterator[Any]:
    yield from items


class Spread(beam.PTransform):
    """A root of a few large tasks. The reshuffle keeps a runner from fusing them all onto one worker."""

    def __init__(self, tasks: Iterable[Any]) -> None:
        super().__init__()
        self.tasks = list(tasks)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | beam.Create([b""]) | "List" >> beam.FlatMap(_each, self.tasks) | beam.Reshuffle()


def read_citations(item: Input) -> Iterator[Batch]:
    for records in timed_each("read", read_input(item)):
        count("records_rejected", len(records) - records["reason"].null_count)
        usable = pc.and_not(records["reason"].is_null(), records["deleted"])
        documents = records.select(schemas.DOCUMENTS.names).replace_schema_metadata()
        if not pc.all(usable).as_py():
            documents = documents.filter(usable)
        count("documents_read", len(documents))
        if len(documents):
            yield Batch(documents)
    count("files_read", 1)


class ReadCitations(beam.PTransform):
    """Files, folders, globs or URLs in any input format -> `Batch` of citations.

    Deletions and rejects are left out, revisions are not resolved, and an unreadable file fails the job.
    """

    def __init__(self, inputs: Address | Iterable[Address]) -> None:
        super().__init__()
        self.inputs = sorted(find_inputs(inputs), key=lambda item: -item.size)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | Spread(self.inputs) | "Read" >> beam.FlatMap(read_citations)
