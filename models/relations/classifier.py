"""The pair classifier, in three steps that cost more and see fewer pairs.

A small linear model drops the hopeless pairs. A large one scores the rest by their words, clusters and
segments. Trees then weigh that score against the scores of rival pairs, negation, lists and distances.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from medlode.kernels import Array
from medlode.models.relations.candidates import OBJECT, SUBJECT
from medlode.models.relations.features import GIST, SEGMENTS, WORDS, fixed_features, hash_views, name_columns
from medlode.models.relations.linear import (
    INNER_FOLDS,
    Features,
    Linear,
    as_matrix,
    fit_held_out,
    fit_linear,
    matrix_scores,
    sigmoid,
)
from medlode.models.relations.measures import Layout
from medlode.models.relations.scene import Scene
from medlode.models.relations.trees import Trees, fit_trees

if TYPE_CHECKING:
    from medlode.models.relations.examples import Examples

_GATE_BITS, _BITS = 16, 18
_GATE_COST, _COST, _SUPPORT_COST = 0.1, 0.04, 0.01
_GATE_RECALL = 0.97
_LINEAR_SHARE = 0.25  # of the final log-odds, which smooths the steps of the trees
_HIGHEST_GATE = -2.0  # log-odds above which no pair counts as hopeless


def label_weights(examples: Sequence["Examples"], scores: Array | None = None) -> Array:
    """How far to trust each label, given a model's log-odds if there is a model yet.

    At least one pair of a positive bag states the relation, so each gets its chance of being such a pair.
    A weak negative may be a tuple that the table lacks, so it gets its chance of being false.
    """
    weights, at = [], 0
    for part in examples:
        bagged = part.bag >= 0
        bag, positive = part.bag[bagged], part.positive[bagged]
        if scores is None:
            trust = np.where(positive, np.bincount(bag)[bag] ** -0.5, 1)
        else:
            chance = sigmoid(scores[at : at + len(bagged)][bagged]).clip(1e-6, 1 - 1e-6)
            any_true = -np.expm1(np.bincount(bag, np.log1p(-chance) * positive)[bag] - 1e-12)
            trust = np.where(positive, chance / any_true, 1 - chance)
        weight = part.weight.copy()
        weight[bagged] *= trust
        weights.append(weight)
        at += len(bagged)
    return np.concatenate(weights)


def joined(examples: Sequence["Examples"]) -> tuple[Array, Array]:
    """The labels and the inner folds of all pairs."""
    folds = [part.folds(INNER_FOLDS) for part in examples]
    return np.concatenate([part.positive for part in examples]), np.concatenate(folds)


def split_like(examples: Sequence["Examples"], values: Array) -> list[Array]:
    return np.split(values, np.cumsum([len(part.pairs) for part in examples])[:-1])


def _gate_matrix(examples: Sequence["Examples"]) -> Any:
    return as_matrix([hash_views(part.scene, part.pairs, GIST) for part in examples], _GATE_BITS)


class PairClassifier:
    """`names` holds the roles whose own words it may read; other mentions are hidden behind their role."""

    PARTS: dict[str, Any] = {"gate": Linear, "linear": Linear, "trees": Trees}  # noqa: RUF012
    gate: Linear
    linear: Linear
    trees: Trees

    def __init__(self, segments: bool = False, names: int = 0) -> None:
        self.parses, self.names = segments, names
        self._prior: Linear | None = None
        self._gate_prior: Linear | None = None

    def _features(self, layout: Layout) -> list[Features]:
        """Two sets of features for each pair: of any number from the views, and of a fixed number."""
        scene, pairs = layout.scene, layout.pairs
        if self.parses:
            scene.parse(pairs[:, 0])
        names = name_columns(scene, pairs, self.names if scene.named else SUBJECT | OBJECT)
        views = GIST + WORDS + SEGMENTS * self.parses
        return [hash_views(scene, pairs, views), fixed_features([*layout.facts * 2, *names])]

    def _matrix(self, examples: Sequence["Examples"]) -> Any:
        views, fixed = zip(
            *(self._features(Layout(part.scene, part.pairs)) for part in examples), strict=True
        )
        return as_matrix(views, _BITS) + as_matrix(fixed, _BITS)

    def prime(self, support: Sequence["Examples"]) -> None:
        matrix, positive, weight = self._matrix(support), joined(support)[0], label_weights(support)
        self._prior = fit_linear(matrix, positive, weight, _SUPPORT_COST)
        if any((part.bag >= 0).any() for part in support):
            weight = label_weights(support, matrix_scores(matrix, self._prior))
            self._prior = fit_linear(matrix, positive, weight, _SUPPORT_COST)
        self._gate_prior = fit_linear(_gate_matrix(support), positive, weight, _SUPPORT_COST)

    def fit_linear(self, examples: Sequence["Examples"]) -> tuple[Array, Array]:
        """Fit the large linear model, and return each pair's held-out score and the trust in its label."""
        matrix, (positive, folds), weight = self._matrix(examples), joined(examples), label_weights(examples)
        if any((part.bag >= 0).any() for part in examples):
            first = fit_linear(matrix, positive, weight, _SUPPORT_COST, self._prior)
            weight = label_weights(examples, matrix_scores(matrix, first))
        self.linear, scores = fit_held_out(matrix, positive, weight, folds, _COST, self._prior)
        return scores, weight

    def linear_scores(self, layout: Layout) -> Array:
        return self.linear.score(*self._features(layout))

    def _fit_gate(self, examples: Sequence["Examples"]) -> list[Array]:
        """Fit the gate so that it passes a score above 0, and return the examples' held-out scores."""
        (positive, folds), weight = joined(examples), label_weights(examples)
        gate, scores = fit_held_out(
            _gate_matrix(examples), positive, weight, folds, _GATE_COST, self._gate_prior
        )
        least = np.quantile(scores, 1 - _GATE_RECALL, weights=weight * positive, method="inverted_cdf")
        least = min(least - 1e-6, _HIGHEST_GATE)
        self.gate = Linear(gate.weights, gate.terms - [0, least])
        return split_like(examples, scores - least)

    def fit(self, examples: Sequence["Examples"]) -> None:
        gates = self._fit_gate(examples)
        examples = [part.where(gate > 0) for part, gate in zip(examples, gates, strict=True)]
        scores, weight = self.fit_linear(examples)
        parts = zip(examples, split_like(examples, scores), gates, strict=True)
        measures = [Layout(x.scene, x.pairs).measures(own, gate[gate > 0]) for x, own, gate in parts]
        self.trees = fit_trees(np.concatenate(measures), joined(examples)[0], weight)

    def score(self, scene: Scene, pairs: Array) -> Array:
        gate = self.gate.score(hash_views(scene, pairs, GIST))
        chances, passed = np.zeros(len(pairs)), gate > 0
        if passed.any():
            layout = Layout(scene, pairs[passed])
            scores = self.linear_scores(layout)
            verdicts = self.trees.score(layout.measures(scores, gate[passed]))
            chances[passed] = sigmoid(verdicts + _LINEAR_SHARE * (scores - verdicts))
        return chances
