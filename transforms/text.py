"""Reading text from wherever it is: input files, datasets and labelled corpora."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import apache_beam as beam
import pyarrow as pa

from medlode.formats.corpora import read_corpus
from medlode.labelled import text_table
from medlode.store import Snapshot
from medlode.store.addresses import SERVERS, Address, resolve, scheme_of
from medlode.store.folders import open_folder
from medlode.store.journal import is_dataset
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count
from medlode.transforms.read import ReadCitations, Spread, read_citations

Task = Callable[[], Iterator[Batch]]

_BATCH_ROWS = 2000


def _batches(documents: pa.Table) -> Iterator[Batch]:
    count("documents_read", len(documents))
    for start in range(0, len(documents), _BATCH_ROWS):
        yield Batch(documents.slice(start, _BATCH_ROWS))


def _read_bucket(dataset: str, bucket: str) -> Iterator[Batch]:
    yield from _batches(
        Snapshot(dataset).read("documents", bucket, ["doc_id", "title", "abstract", "sections"])
    )


def _read_corpus(path: str) -> Iterator[Batch]:
    yield from _batches(text_table(read_corpus(Path(path))))


def _run(task: Task) -> Iterator[Batch]:
    return task()


class ReadText(beam.PTransform):
    """Datasets, what `ReadCitations` takes, and corpora -> `Batch` with doc_id, title and abstract."""

    def __init__(self, inputs: Iterable[Address], corpora: Iterable[Address] = ()) -> None:
        super().__init__()
        addresses = list(dict.fromkeys(map(resolve, inputs)))
        datasets = [at for at in addresses if scheme_of(at) not in SERVERS and is_dataset(open_folder(at))]
        files = [address for address in addresses if address not in datasets]
        self.tasks: list[Task] = [
            *(partial(_read_corpus, path) for path in dict.fromkeys(map(resolve, corpora))),
            *(partial(read_citations, item) for item in ReadCitations(files).inputs),
            *(partial(_read_bucket, at, bucket) for at in datasets for bucket in Snapshot(at).buckets),
        ]

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        # One list of tasks, since the local runner would hold all the text of a Flatten in memory.
        return begin | Spread(self.tasks) | "Read" >> beam.FlatMap(_run)
