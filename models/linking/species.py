"""Species whose genus is abbreviated."""

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.keys import FLAGS, KEY, LENGTH, POWER
from medlode.models.lexicon.layout import ACRONYM, CAPITAL, Target
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Phrases, first_equal
from medlode.models.linking.lookup import Hits, look_up
from medlode.models.linking.sharing import Mentions, in_document
from medlode.models.tokens import Tokens


def _binomials(tokens: Tokens, mentions: Mentions) -> tuple[Array, Array, Array, Array]:
    """The mentions that start with a genus, those that start with its abbreviation, and for all of them
    the token after that word and the word's initial within the document."""
    phrases = mentions.meaning
    opening = phrases.table[phrases.word[phrases.first]]
    is_capitalised, length = opening[:, FLAGS] & np.uint64(CAPITAL | ACRONYM) == CAPITAL, opening[:, LENGTH]
    second = np.minimum(phrases.first + 1, phrases.end - 1)
    has_stop = phrases.table[phrases.word[second], LENGTH] == 0
    epithet = phrases.first + 1 + has_stop
    full = np.flatnonzero(is_capitalised & (length > 3) & ~has_stop)
    is_short = (length == 1) | ((length <= 5) & has_stop)
    short = np.flatnonzero(is_capitalised & is_short & (epithet < phrases.end))
    return full, short, epithet, in_document(mentions.document, tokens.text[tokens.start[phrases.first]])


def spell_out_genera(tokens: Tokens, mentions: Mentions) -> Phrases:
    """The meanings, in which `S. aureus` is `Staphylococcus aureus` if the document has both."""
    phrases = mentions.meaning
    full, short, epithet, initial = _binomials(tokens, mentions)
    full, short = full[epithet[full] < phrases.end[full]], short[epithet[short] + 1 == phrases.end[short]]

    def short_form(rows: Array) -> Array:
        word = phrases.table[phrases.word[epithet[rows]]]
        return initial[rows] * word[:, POWER] + word[:, KEY]

    found = first_equal(short_form(short), short_form(full))
    short, full = short[found >= 0], full[found[found >= 0]]
    first, end = phrases.first.copy(), phrases.end.copy()
    first[short], end[short] = first[full], epithet[full] + 1
    return phrases._replace(first=first, end=end)


def borrow_genera(table: NameTable, tokens: Tokens, hits: Hits, mentions: Mentions) -> None:
    """`H. petiolaris` is a sunflower, not a hydrangea, in a document that has `Helianthus annuus`."""
    phrases = mentions.meaning
    full, short, epithet, initial = _binomials(tokens, mentions)
    found = first_equal(initial[short], initial[full])
    short, genus = short[found >= 0], phrases.first[full[found[found >= 0]]]
    pairs = phrases.word[np.stack([genus, epithet[short]], axis=1).ravel()]
    starts = np.arange(0, len(pairs), 2, dtype=np.int32)
    named = look_up(table, phrases._replace(word=pairs, first=starts, end=starts + 2).keys(), Target.SPECIES)
    known = np.flatnonzero(named.concept[:, 0] >= 0)
    hits.fill(short[known], named.take(known))
