"""Choose among the concepts that share a key."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, kernel
from medlode.models.lexicon.keys import NUMBER, same_case
from medlode.models.lexicon.layout import ACRONYM, CASE, PHRASE, SYMBOL_CLASSES, NameClass, Rank, Target
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Keys
from medlode.models.lexicon.table import find, unpack

UNKNOWN, AMBIGUOUS = -1, -2
_NOT_GENES = int(
    ~(SYMBOL_CLASSES | NameClass.GENE_NAME | NameClass.SUPPLEMENTARY_PROTEIN | NameClass.MESH_BIOPOLYMER)
)
_WORST = 2 * len(Rank)
_SHORT = 4  # up to this length, capitals tell names apart: `ALL`, `CO`, `Co`
_GENES = int(Target.HUMAN_GENE)


class Hits(NamedTuple):
    """A row per key. The columns are the targets asked for: one, or each organism's genes."""

    concept: Array  # a row of the concepts table, or UNKNOWN or AMBIGUOUS
    cost: Array  # twice the name's rank, and one more if its letter case differs
    is_shared: Array  # per key: whether it also names something that is no gene or protein

    @property
    def is_known(self) -> Array:
        return (self.concept != UNKNOWN).any(axis=1)

    def missed(self) -> Array:
        return np.flatnonzero(~self.is_known)

    def take(self, rows: Array) -> "Hits":
        return Hits(*(column[rows] for column in self))

    def fill(self, rows: Array, found: "Hits") -> None:
        for own, new in zip(self, found, strict=True):
            own[rows] = new


@kernel
def _look_up(
    entries: Array,
    buckets: Array,
    keys: Array,
    flags: Array,
    lengths: Array,
    first_target: int,
    concepts: Array,
    costs: Array,
    is_shared: Array,
) -> None:
    for row in range(len(keys)):
        start, stop = find(entries, buckets, keys[row])
        for at in range(start, stop):
            target, rank, name_class, shape, concept = unpack(entries[at])
            is_shared[row] |= name_class & _NOT_GENES != 0
            column = target - first_target
            if column < 0 or column >= concepts.shape[1]:
                continue
            agrees = same_case(shape, flags[row], target >= _GENES)
            if target < _GENES and lengths[row] <= _SHORT:
                agrees = (shape ^ flags[row]) & (
                    CASE if lengths[row] <= 2 or shape & ACRONYM else ACRONYM
                ) == 0
                agrees &= lengths[row] > 2 or not flags[row] & PHRASE  # the bond `C-O` is not the gas
                is_word_in_capitals = lengths[row] == _SHORT and flags[row] & ACRONYM
                if not agrees and not is_word_in_capitals and not (flags[row] & NUMBER and lengths[row] > 3):
                    continue
            cost = 2 * rank + (not agrees)
            if cost < costs[row, column]:
                concepts[row, column], costs[row, column] = concept, cost
            elif cost == costs[row, column] and concept != concepts[row, column]:
                concepts[row, column] = AMBIGUOUS


def look_up(table: NameTable, keys: Keys, target: Target) -> Hits:
    """Each key's best concept. Any gene target stands for all of them."""
    shape = len(keys.key), len(Target) - _GENES if target >= _GENES else 1
    hits = Hits(np.full(shape, UNKNOWN, np.int32), np.full(shape, _WORST, np.int32), np.zeros(shape[0], bool))
    _look_up(table.entries, table.buckets, *keys, min(int(target), _GENES), *hits)
    return hits
