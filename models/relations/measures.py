"""Numbers that describe a pair and its rivals, for the trees that have the last word."""

import numpy as np

from medlode.kernels import Array, kernel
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
_VIEW = np.array(View(CUE, IS_FILLER, 1, 1, 4, 0), np.int32)


@kernel
def _count_cues(rows: Array, closers: Array, places: Array, pairs: Array, view: Array, out: Array) -> None:
    """Count each class of cue before, between and after the mentions, and then all that lies between."""
    units = np.empty(LONGEST_READING, np.int32)
    for pair in range(len(pairs)):
        one, other, length = read(rows, closers, places, pairs[pair, 0], pairs[pair, 1], view, units)
        for at in range(length):
            if units[at] >= 0:
                out[pair, ((at > one) + (at > other)) * cues.CUE_COUNT + rows[units[at], CUE]] += 1
        out[pair, -1] = other - one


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

    def measures(self, scores: Array) -> Array:
        """A row for each pair, given the linear model's scores."""
        scene, pairs, size = self.scene, self.pairs, len(self.scene.places)
        counts = np.zeros((len(pairs), 3 * cues.CUE_COUNT + 1), np.float32)
        _count_cues(scene.rows, scene.closers, scene.places, self.ordered, _VIEW, counts)
        one, other = (scene.places[mentions].T for mentions in self.ordered.T)
        rivals = rival_scores(self.ordered.ravel(), scores.repeat(2), size).reshape(-1, 2).T
        lists = np.searchsorted(scene.places[:, LIST_FIRST], [one[LIST_FIRST], other[LIST_FIRST]])
        list_pairs = np.unique(lists[0] * size + lists[1], return_inverse=True)[1]
        sentence = _sentence_of(scene, pairs)
        frequency = np.bincount(scene.mentions.entity)[scene.mentions.entity[self.ordered]].T
        columns = [
            scores,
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
