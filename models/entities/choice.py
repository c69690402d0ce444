"""Choosing a consistent set of mentions from scored candidates."""

import numpy as np

from medlode.kernels import Array, kernel
from medlode.models.entities.abbreviations import Abbreviations
from medlode.models.entities.evidence import OVERLAPS, TOUCHES, Evidence
from medlode.models.entities.sites import Sites
from medlode.models.spans import Spans


@kernel
def _accept(order: Array, first: Array, end: Array, kinds: Array, owner: Array, accepted: Array) -> None:
    """Take candidates in order. `owner` [token, type] is 1 more than the accepted candidate there."""
    for row in order:
        free = True
        for token in range(first[row], end[row]):
            free &= owner[token, kinds[row]] == 0
        for kind in range(owner.shape[1]):
            for edge in (first[row], np.int32(end[row] - 1)):
                other = owner[edge, kind] - 1
                if other >= 0:  # a span of another type may hold this one or lie within it
                    left, right = first[other] - first[row], end[other] - end[row]
                    free &= np.int64(left) * right <= 0 and (left != 0 or right != 0)
        if free:
            accepted[row] = True
            for token in range(first[row], end[row]):
                owner[token, kinds[row]] = row + 1


def agree_on_short_forms(sites: Sites, evidence: Evidence, confidence: Array, thresholds: Array) -> Array:
    """Make the uses of a defined short form stand or fall together, in its long form's type if any.

    A use that is part of a longer name, or touches a letter or digit, keeps its own confidence.
    """
    rows = np.flatnonzero(sites.long_form[evidence.site] >= 0)
    items = evidence.items[rows]
    rows = rows[
        (items[:, OVERLAPS : OVERLAPS + 2].sum(axis=1) < 0.5) & ~items[:, TOUCHES : TOUCHES + 2].any(axis=1)
    ]
    long, kinds = sites.long_form[evidence.site[rows]], evidence.type[rows]
    place = long * len(thresholds) + kinds
    mean = np.bincount(place, confidence[rows])[place] / np.bincount(place)[place]

    passing = np.zeros(sites.chance.shape)
    passing[evidence.site, evidence.type] = confidence * (confidence >= thresholds[evidence.type])
    own, best = passing[long, kinds], passing[long].max(axis=1)
    agreed = confidence.copy()
    agreed[rows] = np.where(own < best, 0, np.maximum(mean, own))
    return agreed


def choose(
    sites: Sites,
    evidence: Evidence,
    confidence: Array,
    thresholds: Array,
    abbreviations: Abbreviations,
    type_names: tuple[str, ...],
) -> Spans:
    """The most confident candidate wins each conflict, within a type and between types."""
    use = sites.use[evidence.site]
    defined = np.append(abbreviations.spelled, 0)[use] > 0
    first, end = sites.first[evidence.site], sites.end[evidence.site]
    passing = np.flatnonzero(confidence >= thresholds[evidence.type])
    owner = np.zeros((end.max(initial=0), len(type_names)), np.int32)
    accepted = np.zeros(len(first), bool)
    _accept(
        passing[np.argsort(-confidence[passing], kind="stable")], first, end, evidence.type, owner, accepted
    )

    first, end, kinds, use, defined = (array[accepted] for array in (first, end, evidence.type, use, defined))
    meaning_first, meaning_end = first.copy(), end.copy()
    meaning_first[defined] = abbreviations.long_first[use[defined]]
    meaning_end[defined] = abbreviations.long_end[use[defined]]
    return Spans(first, end, kinds, confidence[accepted], meaning_first, meaning_end, type_names)
