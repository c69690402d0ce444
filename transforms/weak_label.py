"""Label the sentences of tagged documents from known tuples."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medlode.models.relations.relator import shallow_parser
from medlode.models.relations.scene import Parser
from medlode.models.relations.weak import TupleIndex, label_sentences
from medlode.models.tokens import tokenize
from medlode.store import Snapshot
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count
from medlode.transforms.model import TAGGING, Model
from medlode.transforms.read import Spread

_BATCH_ROWS = 2000


def _stored(bucket: str, snapshot: Snapshot) -> Iterator[Batch]:
    documents = snapshot.read("documents", bucket)
    for start in range(0, len(documents), _BATCH_ROWS):
        yield Batch(documents.slice(start, _BATCH_ROWS))


class ReadDataset(beam.PTransform):
    """A dataset's documents, as of one commit -> `Batch`."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.snapshot = snapshot

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | Spread(self.snapshot.buckets) | "Read" >> beam.FlatMap(_stored, self.snapshot)


@lru_cache(maxsize=1)
def _parser(model: Model) -> Parser:
    return shallow_parser(model.bundle())


def weak_label(batch: Batch, model: Model, index: TupleIndex) -> pa.Table:
    """The batch's labelled sentences, each with the `version` and `source` of its document."""
    last = {doc_id: row for row, doc_id in enumerate(batch.documents["doc_id"].to_pylist())}
    with TAGGING:
        tagger = model.tagger()
        documents = tagger.split(batch.documents.take(sorted(last.values())))
        tokens = tokenize(documents)
        sentences = label_sentences(documents, tokens, tagger.link(documents, tokens), index, _parser(model))
    count("documents_tagged", len(documents))
    owners = documents.select(["version", "source"]).take(
        pc.index_in(sentences["doc_id"], documents["doc_id"])
    )
    return sentences.append_column("version", owners["version"]).append_column("source", owners["source"])


def _stage(sentences: pa.Table, folder: Path) -> None:
    """A part is named by its content, so that a runner may repeat the step."""
    if len(sentences):
        buffer = pa.BufferOutputStream()
        pq.write_table(sentences, buffer)
        content = buffer.getvalue().to_pybytes()
        (folder / f"{hashlib.sha256(content).hexdigest()}.parquet").write_bytes(content)


class WeakLabel(beam.PTransform):
    """`Batch` -> a Parquet file of labelled sentences in `folder`, which all workers must reach."""

    def __init__(self, model: Model, index: TupleIndex, folder: Path) -> None:
        super().__init__()
        self.model, self.index, self.folder = model, index, folder

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        labelled = batches | "Label" >> beam.Map(weak_label, self.model, self.index)
        return labelled | "Stage" >> beam.Map(_stage, self.folder)
