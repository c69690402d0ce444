"""Fitting one entity CRF."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from medlode import __version__
from medlode.errors import UsageError
from medlode.models.crf import adagrad, suite
from medlode.models.crf.weights import Crf
from medlode.models.entities.featurizer import Featurizer
from medlode.models.tokens import Tokens
from medlode.models.training.examples import Example, add_styles, gold_ranges, states_of


@dataclass(frozen=True)
class CrfSpec:
    scheme: str = "BIOES"
    order: int = 1
    trainer: str = "crfsuite"  # L-BFGS in sklearn-crfsuite, or "adagrad"
    iterations: int = 100  # passes over the data; 20 are enough for "adagrad"
    dropout: float = 0.3  # for "adagrad": the share of features that it hides at random
    # The strengths of L1 and L2 regularisation. With several, the best pair on development data is used.
    c1: tuple[float, ...] = (0.1,)
    c2: tuple[float, ...] = (0.1, 1.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "scheme", self.scheme.upper())
        if self.scheme not in ("BIO", "BIOES"):
            raise UsageError(f"There is no label scheme {self.scheme!r}; choose BIO or BIOES.")
        if self.order not in (1, 2):
            raise UsageError(f"A CRF of order {self.order} is not available; choose 1 or 2.")
        if self.trainer not in ("crfsuite", "adagrad"):
            raise UsageError(f"There is no trainer {self.trainer!r}; choose crfsuite or adagrad.")
        if not 0 <= self.dropout <= 0.9:
            raise UsageError(f"A dropout of {self.dropout} is out of range; choose 0 to 0.9.")
        if self.iterations < 1 or min(self.c1, default=-1) < 0 or min(self.c2, default=-1) < 0:
            raise UsageError("`iterations` must be positive, and `c1` and `c2` need values of 0 or more.")


def fit_crf(
    examples: Sequence[Example],
    tokens: Tokens,
    featurizer: Featurizer,
    spec: CrfSpec,
    seed: int,
    cache: Path,
    on_iteration: Callable[[], object],
) -> Crf:
    """Fit with the first `c1` and `c2`. A fit that `cache` holds for the very same features is reused."""
    ranges = gold_ranges([example.document for example in examples], tokens)
    states = states_of(tokens, *ranges, spec.scheme, spec.order)
    context = featurizer.of_tokens(tokens, featurizer.clues(tokens))
    context, style_ids = add_styles(context, tokens, [example.style for example in examples])
    data = tokens.word, tokens.sentences, featurizer.of_words(tokens.words), context

    digest = hashlib.sha256(repr((__version__, spec, seed, states)).encode())
    for array in (tokens.word, *data[2], *context):
        digest.update(np.ascontiguousarray(array).ravel().data)
    saved = cache / f"{digest.hexdigest()[:24]}.npz"
    if not saved.exists():
        penalties: dict[str, Any] = {"c1": spec.c1[0], "c2": spec.c2[0]}
        if spec.trainer == "adagrad":
            crf = adagrad.fit(
                *data,
                states,
                on_iteration,
                epochs=spec.iterations,
                dropout=spec.dropout,
                seed=seed,
                **penalties,
            )
        else:
            items = suite.feature_lists(*data)
            crf, _ = suite.fit(
                items, states, on_iteration=on_iteration, max_iterations=spec.iterations, **penalties
            )
        kept = ~np.isin(crf.feature, style_ids)
        cache.mkdir(parents=True, exist_ok=True)
        partial = saved.with_suffix(".partial")
        partial.write_bytes(Crf(*crf[:2], *(array[kept] for array in crf[2:])).to_bytes())
        partial.replace(saved)
    return Crf.from_bytes(saved.read_bytes())
