"""Fitting the second pass on the mistakes that the CRFs make in development data."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from medlode.kernels import Array
from medlode.labelled import LabelledDocument
from medlode.models.entities.evidence import WIDTH
from medlode.models.entities.network import Network, rescore
from medlode.models.entities.recogniser import Candidates, Recogniser
from medlode.models.entities.sites import range_keys
from medlode.models.tokens import Tokens
from medlode.models.training.examples import gold_ranges

FEWEST_CANDIDATES = 2000  # with fewer, the network would do more harm than good
_UNITS, _FOLDS = 24, 3
_UPDATES = 8000


class Trial(NamedTuple):
    """One type's development data, run through the CRFs."""

    documents: Sequence[LabelledDocument]
    tokens: Tokens
    candidates: Candidates
    rows: Array  # the candidates of this type
    right: Array  # per row
    fold: Array


def run_trial(
    recogniser: Recogniser, type: str, documents: Sequence[LabelledDocument], tokens: Tokens
) -> Trial:
    candidates = recogniser.candidates(tokens)
    rows = np.flatnonzero(candidates.evidence.type == list(recogniser.models).index(type))
    site = candidates.evidence.site[rows]
    first, end = candidates.sites.first[site], candidates.sites.end[site]
    right = np.isin(range_keys(first, end), range_keys(*gold_ranges(documents, tokens)))
    return Trial(documents, tokens, candidates, rows, right, tokens.document_of(first) % _FOLDS)


def rule_precision(trial: Trial) -> float:
    """The share of its dictionary rule's matches that are right, with a little doubt for a small sample."""
    _, sites, evidence = trial.candidates
    by_rule = sites.rule[evidence.site[trial.rows]] == evidence.type[trial.rows]
    return round(float(trial.right[by_rule].sum() / (by_rule.sum() + 2)), 4)


def _fit(trials: Mapping[str, Trial], left_out: int, seed: int) -> dict[str, Network]:
    """One network learns from all types, with an input for each type that then becomes part of the bias."""
    inputs, targets = [], []
    for marker, trial in zip(np.eye(len(trials), dtype=np.float32), trials.values(), strict=True):
        rows = trial.rows[trial.fold != left_out]
        inputs.append(np.hstack([trial.candidates.evidence.items[rows], np.tile(marker, (len(rows), 1))]))
        targets.append(trial.right[trial.fold != left_out])
    matrix, target = np.vstack(inputs), np.concatenate(targets)
    epochs = max(_UPDATES * 256 // len(target), 1)
    model = MLPClassifier(
        (_UNITS,), alpha=0.03, batch_size=256, learning_rate_init=0.002, max_iter=epochs, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(matrix, target)
    (hidden, output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
    return {
        name: Network(
            np.vstack([hidden[:WIDTH], hidden_bias + hidden[WIDTH + at]], dtype=np.float64),
            np.append(output, output_bias).astype(np.float64),
        )
        for at, name in enumerate(trials)
    }


def fit_networks(trials: Mapping[str, Trial], seed: int) -> tuple[dict[str, Network], dict[str, Array]]:
    """The networks, and each trial's confidences from networks that did not see the document."""
    confidences = {name: np.zeros(len(trial.candidates.evidence.site)) for name, trial in trials.items()}
    for fold in range(_FOLDS):
        networks = _fit(trials, fold, seed)
        for name, trial in trials.items():
            _, sites, evidence = trial.candidates
            in_fold = trial.tokens.document_of(sites.first[evidence.site]) % _FOLDS == fold
            rescore(networks[name], evidence.items, np.flatnonzero(in_fold), confidences[name])
    return _fit(trials, -1, seed), confidences
