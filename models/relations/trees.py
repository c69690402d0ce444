"""Boosted trees: trained by scikit-learn, and stored and run as arrays."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, kernel

_DEPTH = 4
_INNER = (1 << _DEPTH) - 1
_FEWEST = 60  # examples of each class that trees need


@kernel
def _run(columns: Array, values: Array, measures: Array, out: Array) -> None:
    """Take one step in every tree at a time, since those steps do not wait for each other."""
    nodes = np.empty(len(columns), np.uint8)
    for row in range(len(out)):
        own, total = measures[row], 0.0
        nodes[:] = 0
        for _ in range(_DEPTH):
            for tree in range(len(columns)):
                node = nodes[tree]
                nodes[tree] = 2 * node + 1 + (own[columns[tree, node]] > values[tree, node])
        for tree in range(len(columns)):
            total += values[tree, nodes[tree]]
        out[row] = total


class Trees(NamedTuple):
    """Complete binary trees, each as a heap. With no trees, the score is the first measure."""

    columns: Array  # per tree and inner node: the measure that it tests
    values: Array  # per tree and node: a threshold, or a leaf's log-odds

    def score(self, measures: Array) -> Array:
        if not len(self.columns):
            return measures[:, 0].astype(np.float64)
        scores = np.zeros(len(measures))
        _run(
            np.array(self.columns), np.array(self.values), np.ascontiguousarray(measures, np.float32), scores
        )
        return scores


def fit_trees(measures: Array, positive: Array, weight: Array, count: int = 150) -> Trees:
    """The first measure must be a model's log-odds, which stand alone where examples are too few."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows = weight > 1e-3
    if min(positive[rows].sum(), (~positive[rows]).sum()) < _FEWEST:
        count = 0
    trees = Trees(np.zeros((count, _INNER), np.uint16), np.zeros((count, 2 * _INNER + 1)))
    if not count:
        return trees
    used = np.flatnonzero((measures[rows] != measures[0]).sum(axis=0) >= 20)
    model = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=count,
        max_depth=_DEPTH,
        l2_regularization=5,
        max_features=0.25,
        max_bins=32,
        early_stopping=False,
        random_state=0,
    ).fit(measures[rows][:, used], positive[rows], None if (weight[rows] == 1).all() else weight[rows])
    # scikit-learn has no public view of these trees; a test holds our scores to its own.
    for tree, (predictor,) in enumerate(model._predictors):
        sources = [0]
        for place in range(2 * _INNER + 1):
            node = predictor.nodes[sources[place]]
            sources += [sources[place]] * 2 if node["is_leaf"] else [node["left"], node["right"]]
            if place >= _INNER:
                trees.values[tree, place] = node["value"] + model._baseline_prediction.item() / count
            elif not node["is_leaf"]:
                trees.columns[tree, place] = used[node["feature_idx"]]
                trees.values[tree, place] = node["num_threshold"]
    return trees
