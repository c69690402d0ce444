"""Numbers that describe a pair and its rivals, for the trees that have the last word."""

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.relations import cues
from medlode.models.relations.candidates import REACH, entity_pairs, group_maximum
from medlode.models.relations.features import LONGEST_READING, View, read
from medlode.models.relations.rules import DENIED, LISTED, SAME, objections
from medlode.models.relations.scene import (
    END,
    FIRST,
    LIST_END,
    LIST_FIRST,
    SENTENCE_END,
    SENTENCE_FIRST,
    Scene,
)
from medlode.models.relations.words import CUE, FIRST_WORD_ROW, IS_FILLER, STEM

LOWEST = -12.0  # stands in for the score of a pair that does not exist
_VIEW = np.array(View(CUE, IS_FILLER, 1, 1, 4), np.int32)
_FAR = 30  # units

# What `_read_cues` measures. A trigger is a word such as "binds": how many are near, and how far away the
# closest are, between the mentions and outside them; and how many other names come before and after it.
_LENGTH, _TRIGGERS, _FIRST_TRIGGER, _LAST_TRIGGER, _LEFT_TRIGGER, _RIGHT_TRIGGER = range(6)
_NAMES_BEFORE, _NAMES_AFTER = 6, 7
_BRACKETS, _NEIGHBOURS = 8, 10  # for each mention: the open brackets, and the cues on its two sides
_CUE_MEASURES = 14


@inline
def _is_trigger(cue: int) -> bool:
    return cue == cues.BIND or cues.MODIFY <= cue <= cues.ASSOCIATE


@kernel
def _read_cues(rows: Array, closers: Array, places: Array, pairs: Array, view: Array, out: Array) -> None:
    """Fill in the `_CUE_MEASURES`, then the count of each class of cue before, between and after the pair."""
    units = np.empty(LONGEST_READING, np.int32)
    for pair in range(len(pairs)):
        earlier, later = places[pairs[pair, 0]], places[pairs[pair, 1]]
        one, other, length = read(rows, closers, places, pairs[pair, 0], pairs[pair, 1], view, units)
        row = out[pair]
        row[_LENGTH] = other - one
        row[_FIRST_TRIGGER] = row[_LAST_TRIGGER] = row[_LEFT_TRIGGER] = row[_RIGHT_TRIGGER] = _FAR
        names = 0
        for at in range(length):
            cue = rows[units[at], CUE] if units[at] >= 0 else -1
            if cue >= 0:
                row[_CUE_MEASURES + ((at > one) + (at > other)) * cues.CUE_COUNT + cue] += 1
            if abs(at - one) == 1:
                row[_NEIGHBOURS + (at > one)] = cue
            if abs(at - other) == 1:
                row[_NEIGHBOURS + 2 + (at > other)] = cue
            if one < at < other:
                names += cue == cues.NAME
                row[_NAMES_AFTER] += cue == cues.NAME and row[_FIRST_TRIGGER] < _FAR
                if _is_trigger(cue):
                    row[_FIRST_TRIGGER] = min(row[_FIRST_TRIGGER], at - one)
                    row[_LAST_TRIGGER], row[_NAMES_BEFORE] = other - at, names
        depth = 0
        for unit in range(
            max(earlier[SENTENCE_FIRST], earlier[FIRST] - _FAR), min(later[SENTENCE_END], later[END] + _FAR)
        ):
            cue = rows[unit, CUE]
            depth += (cue == cues.OPEN) - (cue == cues.CLOSE)
            if unit == earlier[FIRST] or unit == later[FIRST]:
                row[_BRACKETS + (unit > earlier[FIRST])] = depth
            if _is_trigger(cue):
                row[_TRIGGERS] += 1
                if unit < earlier[LIST_FIRST]:
                    row[_LEFT_TRIGGER] = earlier[LIST_FIRST] - unit
                elif unit >= later[LIST_END]:
                    row[_RIGHT_TRIGGER] = min(row[_RIGHT_TRIGGER], unit - later[LIST_END])


def rival_scores(groups: Array, scores: Array, size: int) -> Array:
    """For each score, the highest other score of its group."""
    best = group_maximum(groups, scores, size, LOWEST)[groups]
    second = group_maximum(groups, np.where(scores < best, scores, LOWEST), size, LOWEST)[groups]
    tied = np.bincount(groups, scores == best, size)[groups] > 1
    return np.where((scores < best) | tied, best, second)


def _sentence_of(scene: Scene, pairs: Array) -> Array:
    """Each pair's sentence, as its first mention."""
    return np.searchsorted(scene.mentions.sentence, scene.mentions.sentence)[pairs[:, 0]]


def _repeats(scene: Scene, pairs: Array) -> tuple[Array, Array]:
    """Numbers shared by the pairs of the same two entities in a document, and in a sentence."""
    tuples = entity_pairs(scene.mentions, pairs, scene.symmetric)
    keys = tuples * len(scene.places) + _sentence_of(scene, pairs)
    return tuples, np.unique(keys, return_inverse=True)[1]


class Layout:
    """How a batch's pairs lie among each other. Nothing about a pair depends on another document."""

    def __init__(self, scene: Scene, pairs: Array) -> None:
        self.scene, self.pairs = scene, pairs
        self.ordered = np.stack([np.minimum(*pairs.T), np.maximum(*pairs.T)], axis=1)
        self.in_document, self.in_sentence = _repeats(scene, pairs)
        mentions, units = scene.mentions, scene.places[:, FIRST]
        earlier, later = self.ordered.T
        self.distance = units[later] - scene.places[earlier, END]
        nearest = -group_maximum(self.in_sentence, -self.distance, len(pairs), -REACH)[self.in_sentence]
        lengths = mentions.end - mentions.first
        inside = group_maximum(units, lengths, len(scene.rows), 0)[units] > lengths
        nesting = inside + 1 * (np.bincount(units)[units] > 1)
        opening = scene.words[scene.tokens.word[mentions.first] + FIRST_WORD_ROW, STEM]
        closing = scene.last_words(np.arange(len(units)))
        # Small integers that the linear model sees too, so that it need not blame the words for them.
        self.facts = [
            *(objections(scene, pairs) & np.array([[DENIED], [LISTED], [SAME]])),
            self.distance > nearest,
            np.minimum(later - earlier, 8),
            *nesting[self.ordered].T,
            *(closing[:, CUE] == cues.PARTNER)[self.ordered].T,
            opening[earlier] == opening[later],
            closing[earlier, STEM] == closing[later, STEM],
        ]

    def measures(self, scores: Array, gate: Array) -> Array:
        """A row for each pair, given the scores of the large linear model and of the small one."""
        scene, pairs, size = self.scene, self.pairs, len(self.scene.places)
        counts = np.zeros((len(pairs), _CUE_MEASURES + 3 * cues.CUE_COUNT), np.float32)
        _read_cues(scene.rows, scene.closers, scene.places, self.ordered, _VIEW, counts)
        one, other = (scene.places[mentions].T for mentions in self.ordered.T)
        rivals = rival_scores(self.ordered.ravel(), scores.repeat(2), size).reshape(-1, 2).T
        lists = np.searchsorted(scene.places[:, LIST_FIRST], [one[LIST_FIRST], other[LIST_FIRST]])
        list_pairs = np.unique(lists[0] * size + lists[1], return_inverse=True)[1]
        sentence = _sentence_of(scene, pairs)
        frequency = np.bincount(scene.mentions.entity)[scene.mentions.entity[self.ordered]].T
        columns = [
            scores,
            gate,
            *rivals,
            *(scores - rivals),
            *(
                scores - rival_scores(groups, scores, size + len(pairs))
                for groups in (self.in_sentence, sentence)
            ),
            rival_scores(self.in_document, scores, len(pairs)),
            group_maximum(list_pairs, scores, len(pairs), LOWEST)[list_pairs],
            *self.facts,
            self.distance,
            pairs[:, 0] > pairs[:, 1],
            one[LIST_FIRST] == other[LIST_FIRST],
            one[SENTENCE_END] - one[SENTENCE_FIRST],
            one[FIRST] - one[SENTENCE_FIRST],
            other[SENTENCE_END] - other[END],
            *(place[FIRST] - place[LIST_FIRST] for place in (one, other)),
            *(place[LIST_END] - place[END] for place in (one, other)),
            np.bincount(scene.mentions.sentence)[scene.mentions.sentence[sentence]],
            np.bincount(self.in_document)[self.in_document],
            np.minimum(*frequency),
            np.maximum(*frequency),
        ]
        return np.concatenate([np.array(columns, np.float32).T, counts], axis=1)
