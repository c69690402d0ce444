"""The interface that all extractors share, and how a bundle stores them."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from medlode.errors import UsageError
from medlode.kernels import Array
from medlode.models.bundle import load_arrays, save_arrays
from medlode.models.relations.scene import Scene

if TYPE_CHECKING:
    from medlode.models.relations.examples import Examples

# By module and class, so that tagging imports only the extractors of its bundle.
EXTRACTORS = {
    "co-occurrence": ("extractors", "CoOccurrence"),
    "phrase-hmm": ("hmm", "PhraseHmm"),
    "hierarchical-hmm": ("hmm", "HierarchicalHmm"),
    "classifier": ("classifier", "PairClassifier"),
    "document-classifier": ("document", "DocumentClassifier"),
}


class Extractor(Protocol):
    PARTS: dict[str, Any]  # the attributes that `fit` sets, each a named tuple of arrays
    parses: bool  # whether it needs the shallow parser

    def prime(self, support: Sequence["Examples"]) -> None:
        """Take in examples that are noisier or further from the task, for every later `fit`."""

    def fit(self, examples: Sequence["Examples"]) -> None: ...

    def score(self, scene: Scene, pairs: Array) -> Array:
        """The probability that each pair states the relation."""


class Rate(NamedTuple):
    share: Array


class CoOccurrence:
    """The baseline: every candidate is a relation, as likely as the training pairs were."""

    PARTS: dict[str, Any] = {"rate": Rate}  # noqa: RUF012
    parses = False

    def prime(self, support: Sequence["Examples"]) -> None:
        pass

    def fit(self, examples: Sequence["Examples"]) -> None:
        known = np.concatenate([part.positive[part.weight > 0] for part in examples])
        self.rate = Rate(known.mean(keepdims=True))

    def score(self, scene: Scene, pairs: Array) -> Array:
        return self.rate.share.repeat(len(pairs))


def new_extractor(name: str, segments: bool = False, names: int = 0) -> Extractor:
    """An untrained extractor. The settings are those of the classifiers."""
    if name not in EXTRACTORS:
        raise UsageError(f"{name!r} is not a relation extractor; use one of {', '.join(EXTRACTORS)}.")
    module, kind = EXTRACTORS[name]
    make = getattr(importlib.import_module(f"{__package__}.{module}"), kind)
    return make(segments, names) if name.endswith("classifier") else make()


def save_extractor(extractor: Extractor, folder: Path) -> None:
    parts = {name: getattr(extractor, name)._asdict() for name in extractor.PARTS}
    save_arrays(folder, {f"{name}-{field}": array for name in parts for field, array in parts[name].items()})


def load_extractor(extractor: Extractor, folder: Path) -> Extractor:
    arrays = load_arrays(folder)
    for name, kind in extractor.PARTS.items():
        setattr(extractor, name, kind(*(arrays[f"{name}-{field}"] for field in kind._fields)))
    return extractor
