"""Scores of relation extractors: held out by document on labelled pairs, and by id from raw text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.labelled import LabelledDocument
from medlode.models.relations.examples import Examples
from medlode.models.relations.extractors import Extractor
from medlode.models.scoring import score_sets, summarise


def held_out_scores(extractor: Extractor, examples: Sequence[Examples], folds: int) -> list[Array]:
    """Each pair's probability from a model that was not trained on its document."""
    assigned = [part.folds(folds) for part in examples]
    scores = [np.zeros(len(part.pairs)) for part in examples]
    for fold in range(1, folds + 1):
        training = [part.where(own != fold) for part, own in zip(examples, assigned, strict=True)]
        if any(part.positive.any() for part in training):
            extractor.fit([part for part in training if len(part.pairs)])
            for part, own, out in zip(examples, assigned, scores, strict=True):
                out[own == fold] = extractor.score(part.scene, part.pairs[own == fold])
    return scores


def curve(positive: Array, scores: Array, total: int | None = None) -> tuple[Array, Array, Array]:
    """Precision and recall at each falling threshold. `total` counts the positives, candidates or not."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    last = np.flatnonzero(np.diff(scores[order], append=-1))
    right = np.cumsum(positive[order])[last]
    return right / (last + 1), right / max(total or positive.sum(), 1), scores[order][last]


def best_threshold(positive: Array, scores: Array, total: int | None = None) -> float:
    """The threshold with the highest F1, halfway between two scores."""
    precision, recall, thresholds = curve(positive, scores, total)
    if not len(thresholds):
        return 0.5
    best = np.argmax(precision * recall / (precision + recall + 1e-12))
    return float(thresholds[best] + np.append(thresholds, 0)[best + 1]) / 2


def average_precision(positive: Array, scores: Array, total: int | None = None) -> float:
    precision, recall, _ = curve(positive, scores, total)
    return round(100 * float(precision @ np.diff(recall, prepend=0)), 2)


def score_pairs(owners: Array, positive: Array, scores: Array, threshold: float) -> dict[str, Any]:
    """Precision, recall and F1 in percent. `owners` names each pair's document, for the interval."""
    found, owner = (scores >= threshold) & (scores > 0), np.unique(owners, return_inverse=True)[1]
    kinds = (found & positive, found & ~positive, ~found & positive)
    counts = np.stack([np.bincount(owner, kind) for kind in kinds], axis=1)
    return summarise(counts.tolist()) | {"average_precision": average_precision(positive, scores)}


def score_relations(
    documents: Sequence[LabelledDocument],
    relations: pa.Table,
    name: str = "chemical_induces_disease",
    kind: str = "CID",
) -> dict[str, Any] | None:
    """Score a `relations` table by (document, subject id, object id); None if the corpus has none.

    A row without two MeSH ids counts as wrong.
    """
    gold = {d.doc_id: {(one, other) for found, one, other in d.relations if found == kind} for d in documents}
    predicted: dict[str, dict[tuple[str, ...], float]] = {doc_id: {} for doc_id in gold}
    for row in relations.to_pylist():
        if row["relation"] == name and row["doc_id"] in gold:
            ids = tuple(row[side].removeprefix("MESH:") for side in ("subject", "object"))
            predicted[row["doc_id"]][ids] = row["confidence"]
    return score_sets((gold[doc_id], predicted[doc_id]) for doc_id in gold) if any(gold.values()) else None
