"""Apply a user's list of names: its matches become mentions, and override the model's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, kernel
from medlode.models.lexicon.keys import (
    FLAGS,
    LENGTH,
    NUMBER,
    PAUSE,
    keys_of_ranges,
    tokenize_names,
    word_table,
)
from medlode.models.lexicon.layout import ACRONYM, PHRASE, SMALL
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Phrases
from medlode.models.lexicon.table import Entries, add_to_filter, empty_filter, pack
from medlode.models.lexicon.user_names import UserName
from medlode.models.ranges import ranges
from medlode.models.tokens import Tokens

_LONGEST_ACRONYM = 5  # a name in capitals of up to so many letters matches only in capitals


@kernel
def _leftmost_longest(first: Array, end: Array, kept: Array) -> None:
    """The ranges are in order of start, longest first. Equal ranges are kept together."""
    start = stop = -1
    for at in range(len(first)):
        if first[at] >= stop:
            start, stop = first[at], end[at]
        kept[at] = first[at] == start and end[at] == stop


def _is_attached(tokens: Tokens, is_word: Array, left: Array) -> Array:
    """Whether token `left` and the next are parts of one word, as in `AB12` and `12b`."""
    inside = (left >= 0) & (left + 1 < len(tokens.word))
    left = np.where(inside, left, 0)
    right = left + inside
    touches = (tokens.end[left] == tokens.start[right]) & (tokens.start_char[right] > 0)
    return inside & touches & is_word[tokens.word[left]] & is_word[tokens.word[right]]


class Overrides:
    def __init__(self, names: Sequence[UserName], lexicon: NameTable) -> None:
        self.characters = lexicon.arrays["characters"]
        self.names = tokens = tokenize_names([name.name for name in names])
        words = word_table(tokens.words, self.characters)
        starts, stops = tokens.sentences[:-1], tokens.sentences[1:]
        keys, self.flags, self.lengths = keys_of_ranges(tokens, words, starts, stops)
        self.rows = pa.table(
            {
                "type": pa.array([name.type for name in names], pa.string()),
                "concept_id": pa.array([name.concept_id for name in names], pa.string()),
                "entity": pa.array([name.entity for name in names], pa.string()),
                "confidence": pa.nulls(len(names), pa.float64()),
                "name": pa.array([name.preferred_name for name in names], pa.string()),
            }
        )
        # The punctuation before a name's first word and after its last, as in `(+)-XY` and `Ca2+`.
        proper = np.flatnonzero(words[tokens.word, LENGTH])
        self.leading = proper[np.searchsorted(proper, starts)] - starts
        self.trailing = stops - 1 - proper[np.searchsorted(proper, stops) - 1]
        pauses = np.flatnonzero(words[tokens.word, FLAGS] & np.uint64(PAUSE))
        self.has_pause = np.searchsorted(pauses, stops) > np.searchsorted(pauses, starts)

        blocks = np.array([name.blocks for name in names], bool)
        self.blocked = {
            type: keys[blocks & [name.type == type for name in names]]
            for type in {name.type for name in names if name.blocks}
        }
        self.added = np.flatnonzero(~blocks)[np.argsort(keys[~blocks], kind="stable")]
        self.keys = keys[self.added]
        zeros = np.zeros(len(self.added), np.int64)
        bloom = empty_filter(4 * len(names))
        add_to_filter(bloom, tokens, words, self.added)
        characters = self.characters.copy()
        characters[:, FLAGS] &= ~np.uint64(PAUSE)
        entries = Entries(self.keys, zeros, zeros, zeros + 1, self.flags[self.added] & PHRASE, zeros)
        arrays = {**pack(entries), "filter": bloom, "characters": characters}
        self.table = NameTable(arrays, longest=int(self.lengths.max(initial=0)))

    def _names_of(self, phrases: Phrases) -> tuple[Array, Array]:
        """Pairs of a phrase and an added name that has its key and, if that matters, its capitals."""
        keys = phrases.keys()
        places, bounds = ranges(
            np.searchsorted(self.keys, keys.key), np.searchsorted(self.keys, keys.key, "right")
        )
        phrase, name = np.repeat(np.arange(len(keys.key)), np.diff(bounds)), self.added[places]
        is_acronym = (self.flags[name] & (ACRONYM | NUMBER) == ACRONYM) & (
            self.lengths[name] <= _LONGEST_ACRONYM
        )
        is_letters = self.lengths[name] <= 2
        differs = self.flags[name] ^ keys.flags[phrase]
        fits = ~((is_acronym | is_letters) & (differs & (ACRONYM | SMALL) != 0))
        return phrase[fits], name[fits]

    def _find(self, tokens: Tokens, words: Array) -> tuple[Array, Array, Array]:
        """The first token, end and name of each match."""
        first, end, _ = self.table.match(tokens)
        match, name = self._names_of(Phrases(tokens.words, words, tokens.word, first, end))
        first, end, is_word = first[match], end[match], words[:, LENGTH] > 0
        sentence = tokens.sentence_of(first)
        places, bounds = ranges(first, end - 1)
        pauses = (words[tokens.word[places], FLAGS] & np.uint64(PAUSE) != 0) & (
            tokens.start[places + 1] > tokens.end[places]
        )
        fits = self.has_pause[name] | (np.diff(np.append(0, np.cumsum(pauses))[bounds]) == 0)
        first, end = first - self.leading[name], end + self.trailing[name]
        fits &= (first >= tokens.sentences[sentence]) & (end <= tokens.sentences[sentence + 1])
        first, end, name = first[fits], end[fits], name[fits]

        fits = ~_is_attached(tokens, is_word, first - 1) & ~_is_attached(tokens, is_word, end - 1)
        starts, stops = self.names.sentences[name], self.names.sentences[name + 1]
        for own, text, count in (
            (starts, first, self.leading[name]),
            (stops - self.trailing[name], end - self.trailing[name], self.trailing[name]),
        ):
            wanted = self.names.word_hashes[self.names.word[ranges(own, own + count)[0]]]
            differs = wanted != tokens.word_hashes[tokens.word[ranges(text, text + count)[0]]]
            fits[np.repeat(np.arange(len(name)), count)[differs]] = False
        order = np.flatnonzero(fits)[np.lexsort((-end[fits], first[fits]))]
        kept = np.empty(len(order), bool)
        _leftmost_longest(first[order].astype(np.int32), end[order].astype(np.int32), kept)
        return first[order[kept]], end[order[kept]], name[order[kept]]

    def apply(self, tokens: Tokens, mentions: pa.Table, meanings: Phrases) -> pa.Table:
        """`mentions` has the columns of `self.rows`, `first` and `end`; `meanings` has a phrase per row."""
        first, end = (np.array(mentions[column], np.int32) for column in ("first", "end"))
        own = meanings._replace(first=first, end=end)
        dropped = np.zeros(len(first), bool)
        for type, keys in self.blocked.items():
            has_type = np.array(pc.equal(mentions["type"], type)) if type else True
            dropped |= has_type & (np.isin(own.keys().key, keys) | np.isin(meanings.keys().key, keys))

        starts, stops, names = self._find(tokens, meanings.table)
        # A match displaces what it overlaps, except a longer mention of another type around it.
        places, bounds = ranges(np.searchsorted(stops, first, "right"), np.searchsorted(starts, end))
        mention = np.repeat(np.arange(len(first)), np.diff(bounds))
        surrounds = (first[mention] <= starts[places]) & (stops[places] <= end[mention])
        surrounds &= (end - first)[mention] > (stops - starts)[places]
        surrounds &= np.array(
            pc.not_equal(mentions["type"].take(mention), self.rows["type"].take(names[places])), bool
        )
        dropped[mention[~surrounds]] = True

        # An abbreviation of a user's name means that name.
        short = np.flatnonzero(~dropped & (meanings.first != first))
        phrase, long_names = self._names_of(meanings.take(short))
        dropped[short[phrase]] = True
        added = self.rows.take(np.concatenate([names, long_names]))
        for column, ours, theirs in (("first", starts, first), ("end", stops, end)):
            added = added.append_column(
                column, pa.array(np.concatenate([ours, theirs[short[phrase]]]), pa.int32())
            )
        added = added.group_by(added.column_names, use_threads=False).aggregate([])
        added = added.sort_by([(column, "ascending") for column in ("first", "end", "type", "entity")])
        return pa.concat_tables([mentions.filter(~dropped), added])
