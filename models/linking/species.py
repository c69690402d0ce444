"""Abbreviated genera, and which organism's genes a document is about."""

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.keys import FLAGS, KEY, LENGTH, POWER
from medlode.models.lexicon.layout import ACRONYM, CAPITAL, MULTIPLIER
from medlode.models.lexicon.phrases import Phrases
from medlode.models.linking.sharing import first_equal, in_document
from medlode.models.tokens import Tokens


def spell_out_genera(tokens: Tokens, phrases: Phrases, document: Array) -> Phrases:
    """`S. aureus` means `Staphylococcus aureus` in a document that has both."""
    words, table, first = phrases.word, phrases.table, phrases.first
    is_capitalised = table[words[first], FLAGS] & np.uint64(CAPITAL | ACRONYM) == CAPITAL
    length = table[words[first], LENGTH]
    epithet = first + 1
    epithet += table[words[np.minimum(epithet, phrases.end - 1)], LENGTH] == 0
    is_binomial = is_capitalised & (epithet < phrases.end)
    full = np.flatnonzero(is_binomial & (length > 3) & (epithet == first + 1))
    short = np.flatnonzero(is_binomial & (length <= 5) & ((epithet > first + 1) | (length == 1)))

    def short_form(rows: Array) -> Array:
        initial = tokens.text[tokens.start[first[rows]]].astype(np.uint64) * np.uint64(MULTIPLIER)
        word = table[words[epithet[rows]]]
        return in_document(document[rows], initial * word[:, POWER] + word[:, KEY])

    found = first_equal(short_form(short), short_form(full))
    short, full = short[found >= 0], full[found[found >= 0]]
    is_bare = phrases.end[short] == epithet[short] + 1
    first, end = first.copy(), phrases.end.copy()
    first[short[is_bare]], end[short[is_bare]] = first[full[is_bare]], epithet[full[is_bare]] + 1
    return phrases._replace(first=first, end=end)
