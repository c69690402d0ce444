"""What one mention tells about another in the same document, above all through abbreviations."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.lexicon.keys import FLAGS, NUMBER
from medlode.models.lexicon.layout import ACRONYM, Target
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Phrases, first_equal
from medlode.models.linking.lookup import Hits, look_up
from medlode.models.linking.resolver import resolve
from medlode.models.ranges import ranges
from medlode.models.tokens import Tokens

_SPREAD = np.uint64(0xD6E8FEB86659FD93)
# Letters in an abbreviation that is rarely used for two things.
_TELLING_LENGTH, _TELLING_GENE_LENGTH = 5, 4


class Mentions(NamedTuple):
    """Spans as they are written and as their documents define them. The ranges are tokens."""

    own: Phrases
    meaning: Phrases
    document: Array

    def take(self, rows: Array) -> "Mentions":
        return Mentions(self.own.take(rows), self.meaning.take(rows), self.document[rows])

    @property
    def is_abbreviation(self) -> Array:
        return self.own.first != self.meaning.first


def in_document(document: Array, keys: Array) -> Array:
    """Keys that are equal only within one document."""
    return keys.astype(np.uint64) + document.astype(np.uint64) * _SPREAD


def find_words(tokens: Tokens, words: list[str]) -> tuple[Array, Array]:
    """For each use of one of some words, its document and its place among them."""
    place = pc.index_in(tokens.words, pa.array(words)).fill_null(-1).to_numpy()
    found = np.flatnonzero((place >= 0).take(tokens.word))
    return tokens.document_of(found), place[tokens.word[found]]


def lend_short_forms(table: NameTable, hits: Hits, mentions: Mentions, target: Target) -> None:
    """A long form that the lexicon lacks takes the concept of a distinctive abbreviation of it."""
    rows = hits.missed()
    missed = mentions.take(rows)
    short = np.flatnonzero(missed.is_abbreviation)
    keys = missed.own.take(short).keys()
    found = look_up(table, keys, target)
    is_telling = keys.length >= (_TELLING_GENE_LENGTH if target.type == "gene" else _TELLING_LENGTH)
    is_telling |= (keys.flags & NUMBER != 0) & (keys.length > 2)
    if target == Target.SPECIES:
        is_telling &= keys.flags & ACRONYM != 0  # `P. niei` may be of another genus than the document's
    lenders = np.flatnonzero(found.is_known & is_telling)
    names = in_document(missed.document, missed.meaning.keys().key)
    lender = first_equal(names, names[short[lenders]])
    hits.fill(rows[lender >= 0], found.take(lenders[lender[lender >= 0]]))


def _without_asides(phrases: Phrases) -> Phrases:
    """`prostaglandin (PG) E2` without `(PG)`."""
    own = phrases.compact()
    opens, closes = (np.array(pc.equal(own.spellings, bracket), bool)[own.word] for bracket in "()")
    is_acronym, owner = own.table[own.word, FLAGS] & np.uint64(ACRONYM) != 0, own.owners()
    at = np.flatnonzero(opens[1:-2] & is_acronym[2:-1] & closes[3:] & (owner[:-3] == owner[3:])) + 1
    dropped = np.zeros(len(own.word), bool)
    dropped[ranges(at, at + 3)[0]] = True
    return own.without(dropped)


def spell_out(table: NameTable, hits: Hits, mentions: Mentions, defined: Mentions, target: Target) -> Phrases:
    """Try the missed phrases again without the abbreviations that they define, and with those that they use
    spelled out, as in `severe COPD`.

    `defined` are the batch's one-word abbreviations. Returns the phrases still missed, in their new form.
    """
    missed = hits.missed()
    written = mentions.meaning.take(missed)
    places, bounds = ranges(written.first, written.end)
    document = np.repeat(mentions.document[missed], np.diff(bounds))
    found = first_equal(
        in_document(document, written.word[places]),
        in_document(defined.document, defined.own.word[defined.own.first]),
    )
    short = np.flatnonzero(found >= 0)
    is_aside = np.array(pc.equal(written.spellings.take(written.word[places[short] - 1]), "("), bool)
    short = short[~is_aside | np.isin(short, bounds)]
    first, end = places.copy(), places + 1
    first[short], end[short] = defined.meaning.first[found[short]], defined.meaning.end[found[short]]
    places, ends = ranges(first, end)
    long = written._replace(word=written.word[places], first=ends[bounds[:-1]], end=ends[bounds[1:]])
    long = _without_asides(long)
    keys = long.keys()
    changed = np.flatnonzero(keys.key != written.keys().key)
    if len(changed):
        hits.fill(missed[changed], resolve(table, long.take(changed), keys.take(changed), target))
    return long.take(np.flatnonzero(~hits.is_known[missed]))
