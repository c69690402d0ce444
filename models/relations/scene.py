"""Candidate sentences as extractors read them: a sequence of units, where a mention is one unit."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from medlode.kernels import Array, kernel
from medlode.models.ranges import owned_ranges
from medlode.models.relations import cues
from medlode.models.relations.candidates import Mentions
from medlode.models.relations.words import (
    CODE_ROW,
    CUE,
    FIRST_WORD_ROW,
    FLAGS,
    HEAD,
    IS_GLUE,
    IS_MODIFIER,
    IS_NAME,
    IS_NOT_VERB,
    SEGMENT,
    STEM,
    TAG,
)
from medlode.models.tokens import Tokens

if TYPE_CHECKING:
    from medlode.models.syntax.parser import Parse

Parser = Callable[[Tokens, Array, Array, Array], "Parse"]

# The columns of `Scene.places`, all in units: a mention's own, its list's, and its sentence's.
FIRST, END, LIST_FIRST, LIST_END, SENTENCE_FIRST, SENTENCE_END = range(6)
_LONGEST_LINK = 4  # units between two names of a list, as in "), and the"


@kernel
def _cut(
    token_word: Array,
    token_bytes: tuple[Array, Array],
    bounds: Array,
    words: Array,
    mentions: tuple[Array, Array, Array],
    join: bool,
    units: Array,
    places: Array,
) -> int:
    """Fill `units` with rows of (word row, token), and `places` for the mentions within `bounds`."""
    start, end = token_bytes
    first, last, role = mentions
    count = mention = 0
    for sentence in range(len(bounds)):
        opening, earliest, covered = count, mention, 0
        for token in range(bounds[sentence, 0], bounds[sentence, 1]):
            row = token_word[token] + FIRST_WORD_ROW
            named = mention < len(first) and first[mention] == token
            glued = count > opening and start[token] == end[token - 1] and covered < token and not named
            if glued and words[row, FLAGS] & words[token_word[token - 1] + FIRST_WORD_ROW, FLAGS] & IS_GLUE:
                units[count - 1, 0] = CODE_ROW
            elif token >= covered or not join:
                hyphen = glued and words[row, CUE] == cues.JOINT
                if not hyphen or (mention < len(first) and first[mention] == token + 1):
                    units[count, 0], units[count, 1] = 0 if named and join else row, token
                    count += 1
            while mention < len(first) and first[mention] == token:
                covered = max(covered, last[mention])
                places[mention, FIRST], places[mention, END] = count - 1, count
                if join:
                    units[count - 1, 0] |= role[mention]
                mention += 1
            if token < covered and not join:
                places[mention - 1, END] = count
        for member in range(earliest, mention):
            places[member, SENTENCE_FIRST], places[member, SENTENCE_END] = opening, count
    return count


@kernel
def _find_lists(rows: Array, places: Array, closers: Array) -> None:
    """Find the list that each mention stands in, and where each bracket closes."""
    opened = np.zeros(8, np.int32)
    depth = 0
    for unit in range(len(rows)):
        if rows[unit, CUE] == cues.OPEN:
            opened[depth % 8] = unit
            depth += 1
        elif rows[unit, CUE] == cues.CLOSE and depth:
            depth -= 1
            if closers[opened[depth % 8]] == 0:
                closers[opened[depth % 8]] = unit
    for mention in range(len(places)):
        places[mention, LIST_FIRST], places[mention, LIST_END] = places[mention, FIRST], places[mention, END]
        if mention and places[mention - 1, SENTENCE_FIRST] == places[mention, SENTENCE_FIRST]:
            gap = places[mention, FIRST] - places[mention - 1, END]
            linked = gap < 0
            for unit in range(places[mention - 1, END], places[mention, FIRST] * (gap <= _LONGEST_LINK)):
                if cues.COMMA <= rows[unit, CUE] <= cues.CLOSE:
                    linked = True
                elif rows[unit, CUE] != cues.FILLER:
                    linked = False
                    break
            if linked:
                places[mention, LIST_FIRST] = places[mention - 1, LIST_FIRST]
    for mention in range(len(places) - 2, -1, -1):
        if places[mention, LIST_FIRST] == places[mention + 1, LIST_FIRST]:
            places[mention, LIST_END] = places[mention + 1, LIST_END]


class Scene:
    """The sentences that hold a relation's mentions.

    `named` is false for a corpus whose mentions are just its noun phrases, which keep their words.
    """

    def __init__(
        self,
        tokens: Tokens,
        words: Array,
        mentions: Mentions,
        symmetric: bool,
        parser: Parser | None,
        named: bool = True,
    ) -> None:
        self.tokens, self.words, self.mentions = tokens, words, mentions
        self.symmetric, self.parser, self.named = symmetric, parser, named
        sentences = mentions.sentence[np.diff(mentions.sentence, prepend=-1) > 0]
        bounds = np.stack([tokens.sentences[sentences], tokens.sentences[sentences + 1]], 1)
        units = np.empty((np.diff(bounds).sum(), 2), np.int32)
        self.places = np.empty((len(mentions.first), 6), np.int32)
        offsets = (tokens.start, tokens.end)
        count = _cut(tokens.word, offsets, bounds, words, mentions[:3], named, units, self.places)
        self.rows = words.take(units[:count, 0], axis=0)  # per unit: the columns of `words`
        self.token = units[:count, 1]  # per unit: its first token
        self.closers = np.zeros(count, np.int32)  # per opening bracket: the unit that closes it
        _find_lists(self.rows, self.places, self.closers)
        self.segment = np.full(count, -1, np.int32)  # per parsed unit: the first token of its segment

    def last_words(self, mentions: Array) -> Array:
        return self.words[self.tokens.word[self.mentions.end[mentions] - 1] + FIRST_WORD_ROW]

    def parse(self, mentions: Array) -> None:
        """Fill in the tags and segments of these mentions' sentences, unless that was done before."""
        from medlode.models.syntax.tags import SEGMENT_TYPES

        mentions = mentions[self.segment[self.places[mentions, FIRST]] < 0]
        if not len(mentions):
            return
        assert self.parser is not None
        sentences, chosen = np.unique(self.mentions.sentence[mentions], return_index=True)
        parse = self.parser(self.tokens, sentences, self.mentions.first, self.mentions.end)
        units = owned_ranges(*self.places[mentions[chosen], SENTENCE_FIRST:].T)[1]
        word = parse.word_of(self.token[units])
        segment = parse.segment_of(word)
        kind = parse.segment_type[segment]
        noun, verb = (kind == SEGMENT_TYPES.index(name) for name in ("NP_SEGMENT", "VP_SEGMENT"))
        rows = self.rows[units]
        modifier = (np.diff(segment, append=-1) == 0) | (kind == SEGMENT_TYPES.index("ADVP_SEGMENT"))
        rows[:, TAG], rows[:, SEGMENT] = parse.tag[word], kind
        rows[:, HEAD] = np.where(noun, rows[:, FLAGS] & IS_NAME, rows[:, STEM])
        rows[:, FLAGS] |= IS_MODIFIER * modifier + IS_NOT_VERB * ~verb
        self.rows[units] = rows
        self.segment[units] = parse.first[parse.segments[segment]]
