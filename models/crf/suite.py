"""Training with CRFsuite, which takes each token's features as a list of names."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import sklearn_crfsuite
from pycrfsuite import Trainer

from medlode.kernels import Array
from medlode.models.crf.features import MAX_REACH, TokenFeatures, WordFeatures
from medlode.models.crf.weights import Crf, ordered_states

# From the layout of CRFsuite's model file.
_FEATURES_OFFSET_AT = 28
_FEATURE_RECORD = np.dtype([("type", "<u4"), ("source", "<u4"), ("state", "<u4"), ("weight", "<f8")])


def _named(bounds: Array, ids: Array) -> dict[int, list[list[str]]]:
    """For each offset, the names under which each row's features apply there."""
    distinct, inverse = np.unique(ids, return_inverse=True)
    stems = np.array([f"{value:x}" for value in distinct.tolist()], object)
    reach = np.where(distinct > 0, (distinct & MAX_REACH).astype(int), -1)
    widest = max(reach.max(initial=0), 0)
    named = {}
    for offset in range(-widest, widest + 1):
        applies = reach >= abs(offset)
        names = stems.copy()
        names[applies] += f"@{offset}"
        kept = applies[inverse]
        flat = names[inverse[kept]].tolist()
        ends = np.concatenate([[0], np.cumsum(kept)])[bounds].tolist()
        named[offset] = [flat[start:end] for start, end in pairwise(ends)]
    return named


def feature_lists(
    word: Array, sentences: Array, words: WordFeatures, tokens: TokenFeatures
) -> Iterator[list[list[str]] | list[dict[str, float]]]:
    """Each sentence as CRFsuite takes it, for `CRF.fit` and `CRF.predict`."""
    dense = words.values.shape[1]
    # A feature that a word bears twice, such as a repeated n-gram, counts twice.
    plain = words.ids[:, dense:]
    by_word = _named(np.append(0, np.cumsum(np.count_nonzero(plain, axis=1))), plain[plain > 0])
    by_token = _named(tokens.bounds, tokens.ids)
    real_names = _named(np.arange(len(plain) + 1) * dense, words.ids[:, :dense].ravel())[0]
    rows, values = word.tolist(), words.values.tolist()
    for first, end in pairwise(sentences.tolist()):
        items: list[Any] = []
        for token in range(first, end):
            names: list[str] = []
            for offset, lists in by_word.items():
                if first <= token - offset < end:
                    names += lists[rows[token - offset]]
            for offset, lists in by_token.items():
                if first <= token - offset < end:
                    names += lists[token - offset]
            if dense:
                weighted: dict[str, Any] = Counter(names)
                dict.update(weighted, zip(real_names[rows[token]], values[rows[token]], strict=True))
            items.append(weighted if dense else names)
        yield items


def fit(
    items: Iterator[Any],
    labels: Sequence[Sequence[str]],
    on_iteration: Callable[[], object] = lambda: None,
    **parameters: Any,
) -> tuple[Crf, sklearn_crfsuite.CRF]:
    """Train on `feature_lists` and their labels. `parameters` are those of `sklearn_crfsuite.CRF`."""

    class Reporting(Trainer):
        def message(self, message: str) -> None:
            if self.logparser.feed(message) == "iteration":
                on_iteration()

    model = sklearn_crfsuite.CRF(
        all_possible_transitions=True,
        trainer_cls=Reporting,
        **parameters,
    ).fit(items, labels)
    return weights_of(model, ordered_states(labels)), model


def weights_of(model: sklearn_crfsuite.CRF, states: Sequence[str]) -> Crf:
    number = {state: at for at, state in enumerate(states)}
    transitions = np.zeros((len(states), len(states)))
    for (source, target), weight in model.transition_features_.items():
        transitions[number[source], number[target]] = weight
    rows = [
        (int(stem, 16), int(offset), number[state], weight)
        for (name, state), weight in model.state_features_.items()
        for stem, offset in [name.split("@")]
    ]
    table = np.sort(np.array(rows, [("feature", "u8"), ("offset", "i1"), ("state", "i2"), ("weight", "f4")]))
    return Crf(np.array(states), transitions, *(table[name].copy() for name in Crf._fields[2:]))


def to_suite(crf: Crf, model_file: Path) -> sklearn_crfsuite.CRF:
    """The same model in CRFsuite, which has no way to be given weights.

    So a model with the same features is trained for one step, and the weights in its file are overwritten.
    The file lists them by feature and then by state, in order of first appearance, with the transitions last.
    """
    names, row = np.unique(
        [
            f"{value:x}@{offset}"
            for value, offset in zip(crf.feature.tolist(), crf.offset.tolist(), strict=True)
        ],
        return_inverse=True,
    )
    table = np.zeros((len(names), len(crf.states)))
    table[row, crf.state] = crf.weight
    states = crf.states.tolist()
    items: list[list[str]] = [names.tolist(), *([] for _ in states[1:])]
    model = sklearn_crfsuite.CRF(
        max_iterations=1,
        all_possible_states=True,
        all_possible_transitions=True,
        model_filename=str(model_file),
    ).fit([items], [states])
    (start,) = np.fromfile(model_file, "<u4", count=1, offset=_FEATURES_OFFSET_AT)
    (count,) = np.fromfile(model_file, "<u4", count=1, offset=int(start) + 8)
    features = np.memmap(model_file, _FEATURE_RECORD, "r+", int(start) + 12, (int(count),))
    features["weight"] = np.concatenate([table.ravel(), crf.transitions.ravel()])
    features.flush()
    return model
