"""Logistic regression over hashed features, with weights of one byte."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, kernel

Features = tuple[Array, Array]  # `uint32` hashes, and the offsets of each row's
INNER_FOLDS = 4


@kernel
def _sum_weights(weights: Array, features: Array, ends: Array, out: Array) -> None:
    mask = np.uint32(len(weights) - 1)
    for row in range(len(out)):
        total = 0
        for at in range(ends[row], ends[row + 1]):
            total += weights[features[np.uint64(at)] & mask]
        out[row] += total


def sigmoid(scores: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(scores, -30, 30)))


class Linear(NamedTuple):
    weights: Array  # int8, a power of two in length
    terms: Array  # what one step of a weight is worth, and the bias

    @classmethod
    def of(cls, weights: Array, bias: float) -> "Linear":
        step = max(np.abs(weights).max(), 1e-9) / 127
        rounded = np.rint(weights / step).astype(np.int8)
        rounded.flags.writeable = False  # as when it is loaded, so that the kernel compiles once
        return cls(rounded, np.array([step, bias]))

    def score(self, *features: Features) -> Array:
        """The log-odds of each row, from one or more sets of its features."""
        sums = np.zeros(len(features[0][1]) - 1)
        for hashes, ends in features:
            _sum_weights(self.weights, hashes, ends, sums)
        return sums * self.terms[0] + self.terms[1]


def as_matrix(parts: Sequence[Features], bits: int) -> Any:
    """The rows of all parts as a sparse matrix of counts."""
    from scipy import sparse

    columns = np.concatenate([features for features, _ in parts]) & np.uint32((1 << bits) - 1)
    ends = np.cumsum(np.concatenate([[0], *(np.diff(ends) for _, ends in parts)]))
    matrix = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(ends) - 1, 1 << bits))
    matrix.sum_duplicates()
    return matrix


def fit_linear(
    matrix: Any, positive: Array, weight: Array, cost: float, prior: Linear | None = None
) -> Linear:
    """Fit to the rows that have weight. A prior's score is one more feature, folded into the result."""
    import warnings

    from scipy import sparse
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    start = np.zeros(matrix.shape[1]) if prior is None else prior.weights * prior.terms[0]
    rows = weight > 1e-3
    matrix, positive = matrix[rows], positive[rows]
    if positive.all() or not positive.any():
        return Linear.of(start, np.log((positive.sum() + 0.5) / ((~positive).sum() + 0.5)))
    # The solver penalises every weight alike, so the two that must be free get large features.
    matrix = sparse.hstack([matrix, sparse.csr_matrix(2 * (matrix @ start)[:, None])], "csr")
    model = LogisticRegression(
        C=cost, solver="liblinear", dual=True, tol=0.3, max_iter=12, intercept_scaling=3, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(matrix, positive, weight[rows])
    return Linear.of(model.coef_[0, :-1] + 2 * model.coef_[0, -1] * start, model.intercept_[0])


def fit_held_out(
    matrix: Any, positive: Array, weight: Array, folds: Array, cost: float, prior: Linear | None = None
) -> tuple[Linear, Array]:
    """A model of all rows, and each row's score from a model that did not see its fold."""
    scores = np.zeros(len(positive))
    for fold in np.unique(folds):
        model = fit_linear(matrix, positive, weight * (folds != fold), cost, prior)
        scores[folds == fold] = matrix_scores(matrix[folds == fold], model)
    return fit_linear(matrix, positive, weight, cost, prior), scores


def matrix_scores(matrix: Any, model: Linear) -> Array:
    return matrix @ (model.weights * model.terms[0]) + model.terms[1]
