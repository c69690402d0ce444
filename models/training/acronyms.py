"""What each acronym usually stands for, learned from the definitions in unlabelled abstracts."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.models.entities.abbreviations import find_abbreviations
from medlode.models.entities.families import CASE_BITS, FAMILY_MASKS
from medlode.models.entities.repeats import stems
from medlode.models.lexicon.matching import Lexicon
from medlode.models.tokens import tokenize

_FEWEST_DEFINITIONS = 3


def acronym_senses(batches: Iterable[pa.Table], lexicon: Lexicon) -> dict[str, Array]:
    """Sorted keys, and [acronym, family] how often a name of the family ends its long form, from 1 to 4."""
    keys, found = [np.zeros(_FEWEST_DEFINITIONS, np.uint64)], [np.zeros(_FEWEST_DEFINITIONS, np.int64)]
    for tokens in map(tokenize, batches):
        uses, matches = find_abbreviations(tokens), lexicon.match(tokens)
        defines = (uses.spelled > 0) & (uses.first == uses.long_end + 1) & (uses.end <= uses.first + 2)
        ending = np.zeros(len(tokens.word) + 1, np.int64)
        longest = np.unique(matches.end, return_index=True)[1]
        ending[matches.end[longest]] = matches.classes[longest]
        keys.append(stems(tokens.words)[tokens.word[uses.first[defines]]])
        found.append(ending[uses.long_end[defines]])
    distinct, inverse, counts = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    classes = np.concatenate(found) & ~CASE_BITS
    shares = np.column_stack([np.bincount(inverse, classes & mask > 0) / counts for mask in FAMILY_MASKS])
    levels = (1 + np.digitize(shares, [0.05, 0.35, 0.7])).astype(np.uint8) * (distinct > 0)[:, None]
    kept = counts >= _FEWEST_DEFINITIONS
    return {"acronym_keys": distinct[kept], "acronym_senses": levels[kept]}
