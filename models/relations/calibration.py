"""From an extractor's probability to a confidence that holds for ordinary abstracts and tagged mentions."""

from collections.abc import Sequence

import numpy as np

from medlode.kernels import Array
from medlode.models.relations.linear import sigmoid

# Weights of the extractor's log-odds and of the log of the mentions' confidence, then a constant.
UNCALIBRATED = (1.0, 0.0, 0.0)
_FEWEST = 30  # examples of each class


def _inputs(chances: Array, mentions: Array) -> tuple[Array, Array]:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances)), np.log(mentions.clip(0.01))


def calibrated(chances: Array, mentions: Array, weights: Sequence[float]) -> Array:
    """Confidences to four places. `mentions` is the chance that both mentions are right; 0 stays 0."""
    odds, sureness = _inputs(chances, mentions)
    return np.round(sigmoid(weights[0] * odds + weights[1] * sureness + weights[2]), 4) * (chances > 0)


def fit_calibration(chances: Array, mentions: Array, positive: Array) -> tuple[float, ...]:
    """Platt scaling of held-out probabilities."""
    from sklearn.linear_model import LogisticRegression

    scored = chances > 0
    if np.bincount(positive[scored], minlength=2).min() < _FEWEST:
        return UNCALIBRATED
    model = LogisticRegression().fit(np.stack(_inputs(chances, mentions), axis=1)[scored], positive[scored])
    return tuple(np.round([*model.coef_[0], *model.intercept_], 4).tolist())
