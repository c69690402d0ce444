"""Score LocText in its authors' unit: the distinct (protein id, GO id) relations of each document.

As in their scorer, a more specific location than the labelled one is right, and a vaguer one is neither right
nor wrong. Unlike it, two proteins must share an id, however alike their sequences are.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from medlode.formats.relations.document import PairDocument
from medlode.kernels import Array
from medlode.models.relations.examples import Examples

Ancestors = Mapping[str, Sequence[str]]
Unit = tuple[tuple[str, ...], tuple[str, ...]]  # the ids of a protein and of a location


def labelled_units(document: PairDocument) -> list[Unit]:
    units = {(document.labels[a].ids, document.labels[b].ids) for a, b in document.pairs}
    return sorted(filter(all, units))


def _within(inner: Sequence[str], outer: Sequence[str], ancestors: Ancestors) -> bool:
    return any(b == a or b in ancestors.get(a, ()) for a in inner for b in outer)


def judge(unit: Unit, labelled: Sequence[Unit], ancestors: Ancestors) -> tuple[list[Unit], bool]:
    """The labelled relations that a prediction finds, and whether it is merely vaguer than one."""
    own = [entry for entry in labelled if set(entry[0]) & set(unit[0])]
    found = [entry for entry in own if _within(unit[1], entry[1], ancestors)]
    return found, not found and any(_within(entry[1], unit[1], ancestors) for entry in own)


def _units(examples: Examples) -> list[tuple[int, Unit]]:
    labels = examples.labels
    pairs = zip(examples.document.tolist(), examples.pairs.tolist(), strict=True)
    return [(row, (labels[a].ids, labels[b].ids)) for row, (a, b) in pairs]


def _by_relation(
    examples: Examples, scores: Array, ancestors: Ancestors, reachable: bool
) -> tuple[Array, ...]:
    """The document, label and highest score of each labelled relation and of each wrong one."""
    labelled = [labelled_units(document) for document in examples.documents]
    best = {(row, unit, True): 0.0 for row, own in enumerate(labelled) for unit in own if not reachable}
    for (row, unit), score in zip(_units(examples), scores, strict=True):
        if all(unit):
            found, vague = judge(unit, labelled[row], ancestors)
            for key in [(row, entry, True) for entry in found] if found or vague else [(row, unit, False)]:
                best[key] = max(score, best.get(key, 0.0))
    owners = [examples.documents[row].doc_id for row, _, _ in best]
    return np.array(owners), np.array([positive for *_, positive in best]), np.array(list(best.values()))


def units(examples: Examples, scores: Array, ancestors: Ancestors) -> dict[str, tuple[Array, ...]]:
    """All relations, and only those whose two entities share a sentence."""
    return {
        "relations": _by_relation(examples, scores, ancestors, False),
        "relations within sentences": _by_relation(examples, scores, ancestors, True),
    }
