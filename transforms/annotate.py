"""From text to annotations, in four steps over `Batch`. `Annotate` is all of them."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from medlode.errors import UsageError
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count, timed
from medlode.transforms.model import TAGGING, Model


def _weights(model: Model) -> bytes:
    return model.weights()


def _broadcast(batches: beam.PCollection, model: Model) -> beam.pvalue.AsSingleton:
    """The CRFs' weights as a side input. A worker reads them, so that they do not swell the job's graph."""
    weights = batches.pipeline | "Model" >> beam.Create([model]) | "Weights" >> beam.Map(_weights)
    return beam.pvalue.AsSingleton(weights)


def _prepare(element: Any, model: Model, weights: bytes) -> Any:
    model.tagger(weights)
    return element


def split_sentences(batch: Batch, model: Model) -> Batch:
    with TAGGING, timed("split"):
        return replace(batch, documents=model.tagger().split(batch.documents))


def featurize(batch: Batch) -> Batch:
    from medlode.models.tokens import tokenize

    if batch.documents["sentences"].null_count:
        raise UsageError("Featurize needs sentences; apply SplitSentences before it.")
    with timed("featurize"):
        return replace(batch, tokens=tokenize(batch.documents))


def tag(batch: Batch, model: Model, weights: bytes | None = None) -> Batch:
    if batch.tokens is None:
        raise UsageError("Tag needs tokens; apply Featurize before it.")
    with TAGGING, timed("tag"):
        tagged = model.tagger(weights).tag(batch.documents, batch.tokens)
    count("documents_tagged", len(batch.documents))
    count("mentions_found", len(tagged.linked))
    return replace(batch, tokens=None, tagged=tagged)


def index(batch: Batch) -> Batch:
    from medlode.models.tagger import tables

    if batch.tagged is None:
        raise UsageError("Index needs mentions; apply Tag before it.")
    with timed("index"):
        return replace(batch, tagged=None, tables=tables(batch.tagged))


class _WithModel(beam.PTransform):
    def __init__(self, model: Model | None = None) -> None:
        super().__init__()
        self.model = model or Model.open()


class SplitSentences(_WithModel):
    """Fills in the `sentences` of `batch.documents`."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.Map(split_sentences, self.model)


class Featurize(beam.PTransform):
    """Sets `batch.tokens`: each token's offsets and word type, with the batch's own vocabulary."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.Map(featurize)


class Tag(_WithModel):
    """Sets `batch.tagged`: linked mentions and relations. The CRFs arrive as a side input."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.Map(tag, self.model, _broadcast(batches, self.model))


class Index(beam.PTransform):
    """Sets `batch.tables`: documents, mentions, doc_entities, entity_index and relations."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.Map(index)


class Annotate(_WithModel):
    """Split, featurize, tag and index. `load` first turns the elements into batches, if they are not."""

    def __init__(self, model: Model | None = None, load: beam.PTransform | None = None) -> None:
        super().__init__(model)
        self.load = load

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        # Flink starts a new stage at each step with a side input, and copies all that goes into a stage
        # through its JVM. So only the first step takes the weights, and builds the process's tagger.
        ready = elements | "Prepare" >> beam.Map(_prepare, self.model, _broadcast(elements, self.model))
        return (
            (ready | self.load if self.load else ready)
            | SplitSentences(self.model)
            | Featurize()
            | "Tag" >> beam.Map(tag, self.model)
            | Index()
        )
