"""Writing batches as plain Parquet."""

import hashlib
from collections.abc import Iterator

import apache_beam as beam

from medlode.store import parquet
from medlode.store.addresses import Address, join, resolve
from medlode.store.folders import open_folder
from medlode.store.layout import file_key
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count, timed


def _write(batch: Batch, address: str) -> Iterator[str]:
    with timed("write"):
        files = {name: parquet.encode(name, [batch.table(name)])[0] for name in ("documents", *batch.tables)}
        part = "part-" + hashlib.sha256(files["documents"]).hexdigest()[:24]
        for name, data in files.items():
            open_folder(address).write(file_key(name, part), data)
            count("bytes_written", len(data))
    yield from (join(address, file_key(name, part)) for name in files)


class WriteTables(beam.PTransform):
    """`Batch` -> `FOLDER/<table>/part-*.parquet`, and the address of each file.

    A file is named by its batch's documents, so a repeated bundle adds no duplicate. These are loose tables:
    for a dataset that resolves revisions and can be updated, call `medlode.pipelines.annotate.annotate`.
    """

    def __init__(self, folder: Address) -> None:
        super().__init__()
        self.address = resolve(folder)

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.FlatMap(_write, self.address)
