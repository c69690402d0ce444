"""The phrase HMM and the hierarchical HMM, after Ray and Craven (2001) and Skounakis, Craven and Ray (2003).

A segment's state is its type with a label: in the submodel of other sentences, or in the positive submodel
with no term, the subject, the object or both. Inside it, word states emit the words. The phrase HMM has one
word state per segment state; the hierarchical HMM has several, and they emit part-of-speech tags as well.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medlode.kernels import Array
from medlode.models.ranges import owned_ranges
from medlode.models.relations import lattice
from medlode.models.relations.candidates import OBJECT, SUBJECT
from medlode.models.relations.scene import END, FIRST, SENTENCE_FIRST, Scene
from medlode.models.relations.words import SEGMENT, TAG, WORD
from medlode.models.syntax.tags import CRAVEN_TAGS, SEGMENT_TYPES

if TYPE_CHECKING:
    from medlode.models.relations.examples import Examples

_BOTH, _OTHER = SUBJECT | OBJECT, 4  # the labels are 0 (no term), the roles, and the other submodel
_LABELS = 5
_TYPES = len(SEGMENT_TYPES) + 1  # the last stands for the start and the end of the sentence
_TAG_NAMES = sorted(set(CRAVEN_TAGS))
_COARSE_TAGS = np.array([_TAG_NAMES.index(tag) for tag in CRAVEN_TAGS], np.int32)
_VOCABULARY = 2000  # rarer words are one unknown word
_SMOOTHING, _ROUNDS, _STEP = 300.0, 12, 0.15

# A word state is (label, the role of the term that it emits or 0, its place in the segment).
_PHRASE_STATES = [(label, 0, 0) for label in range(_LABELS)]
_NESTED_STATES = [
    *((label, 0, place) for label in (0, _OTHER) for place in (0, 1)),  # modifiers, then the head
    *((role, role * (place == 1), place) for role in (SUBJECT, OBJECT) for place in (0, 1, 2)),
    *((_BOTH, role, place) for role, place in ((0, 0), (SUBJECT, 1), (0, 1), (OBJECT, 1), (0, 2))),
]


class Tables(NamedTuple):
    """Probabilities or counts. Each is a distribution over its last axis."""

    segments: Array  # [type, label, next type * next label]
    entries: Array  # [type, label, word state]
    steps: Array  # [type, word state, next word state or the segment's end]
    words: Array  # [type, word state, word]
    tags: Array  # [type, word state, tag]


class Vocabulary(NamedTuple):
    keys: Array


def _normalised(counts: Tables) -> Tables:
    return Tables(
        *((table / table.sum(-1, keepdims=True).clip(1e-30)).astype(np.float32) for table in counts)
    )


class Sentences:
    """The sentences of some pairs as rows of `lattice` columns, one for each word."""

    def __init__(self, scene: Scene, pairs: Array, keys: Array) -> None:
        scene.parse(pairs[:, 0])
        _, chosen, self.of_pair = np.unique(scene.mentions.sentence[pairs[:, 0]], True, True)
        spans = scene.places[pairs[chosen, 0], SENTENCE_FIRST:]
        self.bounds = np.cumsum([0, *np.diff(spans).ravel()])
        self.scene, self.units = scene, owned_ranges(*spans.T)[1]
        rows, starts = scene.rows[self.units], np.diff(scene.segment[self.units], prepend=-1) != 0
        self.segment = np.cumsum(starts) - 1
        self.pairs = np.searchsorted(self.units, scene.places[pairs, FIRST])  # as words
        self.lengths = (scene.places[:, END] - scene.places[:, FIRST])[pairs]
        known = np.searchsorted(keys, rows[:, WORD]).clip(max=len(keys) - 1)
        word = np.where(keys[known] == rows[:, WORD], known, len(keys))
        self.columns = np.stack([word, _COARSE_TAGS[rows[:, TAG]], rows[:, SEGMENT], starts], 1).astype(
            np.int32
        )

    def roles(self, chosen: Array | slice) -> tuple[Array, Array]:
        """For each word, the roles that it and its segment have in the chosen pairs."""
        of_word, of_segment = np.zeros((2, len(self.units)), np.int32)
        for side, role in enumerate((SUBJECT, OBJECT)):
            first = self.pairs[chosen, side]
            of_word[owned_ranges(first, first + self.lengths[chosen, side])[1]] |= role
            of_segment[self.segment[first]] |= role
        return of_word, of_segment[self.segment]


class PhraseHmm:
    PARTS: dict[str, Any] = {"tables": Tables, "vocabulary": Vocabulary}  # noqa: RUF012
    STATES = np.array(_PHRASE_STATES, np.int32)
    parses = True
    tables: Tables
    vocabulary: Vocabulary

    def __init__(self, rounds: int = _ROUNDS) -> None:
        self.rounds = rounds
        self._support: Sequence[Examples] = ()

    def prime(self, support: Sequence["Examples"]) -> None:
        self._support = support

    def allowed_states(self, sentences: Sentences, positive: Array | None = None) -> Array:
        """The word states open to each word: those of the labelled path if `positive` is given, else any."""
        label, term, _ = self.STATES.T
        of_word, of_segment = (
            x[:, None] for x in sentences.roles(slice(None) if positive is None else positive)
        )
        if positive is None:
            return (label & _BOTH & ~of_segment == 0) & (term & ~of_word == 0)
        stated = np.bincount(sentences.of_pair, positive).repeat(np.diff(sentences.bounds))[:, None] > 0
        return (label == np.where(stated, of_segment, _OTHER)) & (term & ~of_word == 0)

    def _possible(self) -> Tables:
        """1 for every event that the model's structure allows."""
        label, term, place = self.STATES.T
        nested = len(label) > _LABELS
        submodel = np.arange(_LABELS) == _OTHER
        segments = np.ones((_TYPES, _LABELS, _TYPES, _LABELS)) * (submodel[:, None] == submodel)[:, None]
        segments[-1, 0] = 1
        segments[:, :, -1] = np.arange(_LABELS) == 0
        # A segment with a term enters its word states in order, and may not skip the term's.
        free = (label == 0) | (label == _OTHER) | (not nested)
        gap = place - place[:, None]
        steps = (
            (label == label[:, None])
            & (gap >= 0)
            & (gap <= 1)
            & ((gap == 0) | (term + term[:, None] > 0) | free)
        )
        if nested:
            steps[free & (place == 1)] = False
        enters = free | (place == 0) | (term > 0)
        leaves = (free & (place == nested)) | (place == 2) | (term > 0)
        tables = (
            (np.arange(_LABELS)[:, None] == label) & enters,
            np.column_stack([steps, leaves]),
            np.ones((len(label), len(self.vocabulary.keys) + 1)),
            np.ones((len(label), len(_TAG_NAMES) if nested else 1)),
        )
        return Tables(
            segments.reshape(_TYPES, _LABELS, -1), *(np.tile(1.0 * t, (_TYPES, 1, 1)) for t in tables)
        )

    def _flattened(self) -> tuple[Array, ...]:
        """Transitions between word states inside a segment and across a boundary, and the emissions."""
        label = self.STATES[:, 0]
        outer = self.tables.segments.reshape(_TYPES, _LABELS, _TYPES, _LABELS)[:, label][..., label]
        enters, leaves = self.tables.entries.sum(axis=1), self.tables.steps[..., -1].copy()
        enters[-1] = leaves[-1] = np.arange(len(label)) == 0
        across = leaves[:, :, None, None] * outer * enters
        tables = (self.tables.steps[..., :-1], across, self.tables.words, self.tables.tags)
        return tuple(np.array(table, np.float64, order="C") for table in tables)

    def expected_counts(self, data: Sequence[tuple[Sentences, Array]]) -> Tables:
        """How often each event is expected on the allowed paths."""
        model = self._flattened()
        inside, across, words, tags = counts = tuple(np.zeros_like(table) for table in model)
        for sentences, allowed in data:
            lattice.expect(model, sentences.columns, sentences.bounds, allowed, counts)
        member = 1.0 * (np.arange(_LABELS)[:, None] == self.STATES[:, 0])
        segments = np.einsum("ls,tsun,mn->tlum", member, across, member, optimize=True)
        entries = across.sum(axis=(0, 1))[:, None] * member
        steps = np.concatenate([inside, across.sum(axis=(2, 3))[..., None]], axis=-1)
        return Tables(segments.reshape(_TYPES, _LABELS, -1), entries, steps, words, tags)

    def fit(self, examples: Sequence["Examples"]) -> None:
        """Start from smoothed counts, then raise the probability of the labelled paths given the words."""
        examples = [part.where(part.weight > 0) for part in (*examples, *self._support)]
        keys, counts = np.unique(
            np.concatenate([x.scene.rows[:, WORD] for x in examples]), return_counts=True
        )
        self.vocabulary = Vocabulary(np.sort(keys[np.argsort(-counts, kind="stable")[:_VOCABULARY]]))
        read = [
            (Sentences(x.scene, x.pairs, self.vocabulary.keys), x.positive) for x in examples if len(x.pairs)
        ]
        labelled = [(sentences, self.allowed_states(sentences, positive)) for sentences, positive in read]
        free = [(sentences, self.allowed_states(sentences)) for sentences, _ in read]

        possible = self._possible()
        self.tables = _normalised(possible)
        seen = self.expected_counts(labelled)
        background = seen.words.sum(axis=1, keepdims=True) + 0.1  # each segment type's own words
        prior = Tables(*(0.1 * table for table in possible))
        prior = prior._replace(words=_SMOOTHING * background / background.sum(-1, keepdims=True))
        self.tables = _normalised(Tables(*(a + b for a, b in zip(seen, prior, strict=True))))
        for _ in range(self.rounds):
            tables = zip(self.tables, self.expected_counts(labelled), self.expected_counts(free), strict=True)
            self.tables = _normalised(
                Tables(*(p * ((right + 2) / (all + 2)) ** _STEP for p, right, all in tables))
            )

    def score(self, scene: Scene, pairs: Array) -> Array:
        """A pair is extracted if the best path labels both its segments, with that path's probability."""
        if not len(pairs):
            return np.zeros(0)
        order = np.argsort(pairs[:, 0], kind="stable")
        sentences = Sentences(scene, pairs[order], self.vocabulary.keys)
        path, chance = np.zeros(len(sentences.units), np.int32), np.zeros(len(sentences.bounds) - 1)
        lattice.decode(
            self._flattened(),
            sentences.columns,
            sentences.bounds,
            self.allowed_states(sentences),
            path,
            chance,
        )
        subject, object = self.STATES[path[sentences.pairs], 0].T
        scores = np.empty(len(pairs))
        scores[order] = chance[sentences.of_pair] * (subject & SUBJECT > 0) * (object & OBJECT > 0)
        return scores


class HierarchicalHmm(PhraseHmm):
    STATES = np.array(_NESTED_STATES, np.int32)
