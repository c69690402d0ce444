"""Label the sentences of tagged documents from known tuples."""

import hashlib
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
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count
from medlode.transforms.model import TAGGING, Model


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
    owners = documents.take(pc.index_in(sentences["doc_id"], documents["doc_id"]))
    for name, otherwise in (("version", 1), ("source", "")):  # a dataset's documents are settled already
        known = name in owners.column_names
        sentences = sentences.append_column(
            name, owners[name] if known else pa.repeat(otherwise, len(owners))
        )
    return sentences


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
