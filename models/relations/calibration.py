"""From an extractor's probability to a confidence that holds for ordinary abstracts and tagged mentions."""

from collections.abc import Sequence

import numpy as np

from medlode.kernels import Array
from medlode.models.relations.linear import sigmoid

UNCALIBRATED = (1.0, 0.0)  # a factor for the extractor's log-odds, and a constant
_FEWEST = 30  # examples of each class


def _log_odds(chances: Array) -> Array:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def calibrated(chances: Array, weights: Sequence[float]) -> Array:
    """Confidences to four places. A pair that the extractor rules out keeps its 0."""
    return np.round(sigmoid(weights[0] * _log_odds(chances) + weights[1]), 4) * (chances > 0)


def fit_calibration(chances: Array, positive: Array) -> tuple[float, ...]:
    """Platt scaling of held-out probabilities."""
    from sklearn.linear_model import LogisticRegression

    scored = chances > 0
    if np.bincount(positive[scored], minlength=2).min() < _FEWEST:
        return UNCALIBRATED
    model = LogisticRegression().fit(_log_odds(chances[scored])[:, None], positive[scored])
    return tuple(np.round([*model.coef_[0], *model.intercept_], 4).tolist())
