"""Scores of predicted mentions against a corpus: exact spans (CEM), distinct strings (CDI) and ids."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.labelled import Label, LabelledDocument

# What the public corpora call the five types. A type's own name always counts, in any letter case.
CORPUS_LABELS = {
    "chemical": (
        *("abbreviation", "family", "formula", "identifier", "multiple", "systematic", "trivial", "no class"),
        *("chemicalentity", "simple_chemical"),
    ),
    "gene": ("geneorgeneproduct", "gene_or_gene_product", "protein"),
    "disease": (
        "diseaseorphenotypicfeature",
        "specificdisease",
        "diseaseclass",
        "modifier",
        "compositemention",
    ),
    "species": ("organismtaxon", "organism"),
    "location": ("cellular_component",),
}
_RESAMPLES = 1000


class Prediction(NamedTuple):
    passage: str
    start_char: int
    end_char: int
    text: str
    confidence: float


class Mistake(NamedTuple):
    kind: str  # "missed" or "wrong"
    document: LabelledDocument
    label: Label

    def in_context(self, type: str, width: int) -> dict[str, Any]:
        passage, start, end = _place(self.label)
        text = getattr(self.document, passage)
        where = {"doc_id": self.document.doc_id, "passage": passage, "start_char": start, "end_char": end}
        around = {"before": text[max(start - width, 0) : start], "after": text[end : end + width]}
        return {"kind": self.kind, "type": type, **where, "text": text[start:end], **around}


def labels_of(document: LabelledDocument, type: str, names: Collection[str] = ()) -> list[Label]:
    """The labels that stand for an entity type: those called one of `names`, by default its usual ones."""
    wanted = {name.lower() for name in names or (type, *CORPUS_LABELS.get(type, ()))}
    return [label for label in document.labels if label.type.lower() in wanted]


def predictions(mentions: pa.Table, type: str) -> dict[str, list[Prediction]]:
    """Each document's distinct spans of one type, from rows like those of the `mentions` table."""
    found: dict[str, dict[Prediction, None]] = defaultdict(dict)
    columns = [mentions[name].to_pylist() for name in ("doc_id", "type", *Prediction._fields)]
    for doc_id, kind, *span, confidence in zip(*columns, strict=True):
        if kind == type:
            found[doc_id][Prediction._make((*span, 1.0 if confidence is None else confidence))] = None
    return {doc_id: list(spans) for doc_id, spans in found.items()}


def _place(span: Label | Prediction) -> tuple[str, int, int]:
    return span.passage, span.start_char, span.end_char


def _overlap(first: Label, second: Label) -> bool:
    return (
        first.passage == second.passage
        and first.start_char < second.end_char > second.start_char < first.end_char
    )


def _judge(document: LabelledDocument, gold: Sequence[Label], found: Sequence[Prediction]) -> list[Mistake]:
    """An alternative span is never wrong, and finds each label that it overlaps, as in BC2GM's scorer."""
    places = {_place(span) for span in found}
    taken = [label for label in document.alternatives if _place(label) in places]
    allowed = {_place(label) for label in (*gold, *taken)}
    missed = [
        Mistake("missed", document, label)
        for label in gold
        if _place(label) not in places and not any(_overlap(label, other) for other in taken)
    ]
    return missed + [Mistake("wrong", document, Label(*place, "")) for place in sorted(places - allowed)]


def _ratios(counts: Array) -> tuple[Array, Array, Array]:
    right, wrong, missed = np.moveaxis(counts, -1, 0)
    pairs = ((right, right + wrong), (right, right + missed), (2 * right, 2 * right + wrong + missed))
    precision, recall, f1 = (100 * part / np.maximum(whole, 1) for part, whole in pairs)
    return precision, recall, f1


def summarise(
    counts: Sequence[tuple[int, int, int]], ranked: Iterable[tuple[float, bool]] = ()
) -> dict[str, Any]:
    """Percentages from each document's (right, wrong, missed), with a 95% bootstrap interval over documents.

    `ranked` holds each prediction's confidence and whether it is right, for the average precision.
    """
    table = np.array(counts, np.int64).reshape(-1, 3)
    precision, recall, f1 = (round(float(value), 2) for value in _ratios(table.sum(axis=0)))
    random = np.random.default_rng(0)
    samples = [
        table[random.integers(len(table) or 1, size=len(table))].sum(axis=0) for _ in range(_RESAMPLES)
    ]
    interval = np.percentile(_ratios(np.array(samples))[2], [2.5, 97.5]).round(2).tolist()
    gold = int(table[:, 0].sum() + table[:, 2].sum())
    scores = {"precision": precision, "recall": recall, "f1": f1, "f1_interval": interval, "gold": gold}
    if order := sorted(ranked, key=lambda item: -item[0]):
        hits = np.array([right for _, right in order])
        area = (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / max(gold, hits.sum(), 1)
        scores["average_precision"] = round(100 * float(area), 2)
    return scores


def score_sets(documents: Iterable[tuple[Collection[Hashable], Mapping[Any, float]]]) -> dict[str, Any]:
    """Score each document's distinct answers, given with their confidences, against its gold set."""
    counts, ranked = [], []
    for gold, found in documents:
        right = sum(item in gold for item in found)
        counts.append((right, len(found) - right, len(gold) - right))
        ranked += [(confidence, item in gold) for item, confidence in found.items()]
    return summarise(counts, ranked)


def score_type(
    documents: Sequence[LabelledDocument], mentions: pa.Table, type: str, names: Collection[str] = ()
) -> tuple[dict[str, Any], list[Mistake]]:
    """The scores under `cem` and `cdi`, and the mistakes."""
    predicted = predictions(mentions, type)
    counts, ranked, strings, mistakes = [], [], [], []
    for document in documents:
        gold = list({_place(label): label for label in labels_of(document, type, names)}.values())
        found = predicted.get(document.doc_id, [])
        judged = _judge(document, gold, found)
        wrong = {_place(mistake.label) for mistake in judged if mistake.kind == "wrong"}
        missed = len(judged) - len(wrong)
        counts.append((len(gold) - missed, len(wrong), missed))
        ranked += [(span.confidence, _place(span) not in wrong) for span in found]
        best = {span.text: span.confidence for span in sorted(found, key=lambda span: span.confidence)}
        strings.append(({document.text_of(label) for label in gold}, best))
        mistakes += judged
    return {"cem": summarise(counts, ranked), "cdi": score_sets(strings)}, mistakes
