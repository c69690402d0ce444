"""The mentions that may take part in one relation, and the pairs of them that extractors judge."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medlode.kernels import Array
from medlode.models.ranges import owned_ranges
from medlode.models.tokens import Tokens

SUBJECT, OBJECT = 1, 2
# Both limits keep time linear, however many mentions a sentence or a document has.
REACH = 80  # tokens between two mentions of a sentence
MAIN_SUBJECTS = 4  # subjects of a document that are paired across sentences


@dataclass(frozen=True)
class Relation:
    name: str
    subject: str  # entity types
    object: str
    symmetric: bool = False
    across_sentences: bool = False

    def role_of(self, type: str) -> int:
        return SUBJECT * (type == self.subject) + OBJECT * (type == self.object)


class Mentions(NamedTuple):
    """Ordered by `first`."""

    first: Array  # the tokens `first:end`
    end: Array
    role: Array  # SUBJECT, OBJECT or both
    key: Array  # a hash of the entity, the same in every document
    entity: Array  # the first mention of the same entity in the document
    sentence: Array
    document: Array


def best_of_groups(groups: Array, scores: Array) -> Array:
    """The position of the highest score in each group, the earliest of equals, in order of group."""
    order = np.lexsort((-scores, groups))
    return order[np.diff(groups[order], prepend=-1) != 0]


def group_maximum(groups: Array, scores: Array, size: int, least: float) -> Array:
    highest = np.full(size, least, scores.dtype)
    np.maximum.at(highest, groups, scores)
    return highest


def entity_pairs(mentions: Mentions, pairs: Array, symmetric: bool) -> Array:
    """A number for each pair, from 0, that the pairs of the same two entities of a document share."""
    one, other = mentions.entity[pairs].astype(np.int64).T
    if symmetric:
        one, other = np.minimum(one, other), np.maximum(one, other)
    return np.unique(one * len(mentions.entity) + other, return_inverse=True)[1]


def _sentence_pairs(tokens: Tokens, mentions: Mentions, symmetric: bool) -> Array:
    limit = np.minimum(mentions.end + REACH, tokens.sentences[mentions.sentence + 1])
    pairs = np.stack(owned_ranges(np.arange(len(limit)) + 1, np.searchsorted(mentions.first, limit)), 1)
    if not symmetric:
        pairs = np.concatenate([pairs, pairs[:, ::-1]], 1).reshape(-1, 2)
    return pairs[(mentions.role[pairs[:, 0]] & SUBJECT > 0) & (mentions.role[pairs[:, 1]] & OBJECT > 0)]


def _distant_pairs(tokens: Tokens, mentions: Mentions, near: Array) -> Array:
    """Each object's first mention in the abstract, with each main subject that it never meets."""
    size = len(mentions.entity)
    inside = np.flatnonzero(tokens.passage[mentions.sentence])
    inside = inside[np.argsort(mentions.entity[inside], kind="stable")]
    entities, starts, counts = np.unique(mentions.entity[inside], return_index=True, return_counts=True)
    objects = inside[starts[mentions.role[entities] & OBJECT > 0]]

    main = np.flatnonzero(mentions.role[entities] & SUBJECT)
    main = main[
        np.lexsort((-np.bincount(mentions.entity)[entities[main]], mentions.document[entities[main]]))
    ]
    owners = mentions.document[entities[main]]
    low, high = (np.searchsorted(owners, mentions.document[objects], side) for side in ("left", "right"))
    which, rank = owned_ranges(low, np.minimum(high, low + MAIN_SUBJECTS))
    objects, main = objects[which], main[rank]

    after = np.searchsorted(
        mentions.entity[inside] * np.int64(size) + inside, entities[main] * np.int64(size) + objects
    )
    before, after = (
        inside[np.clip(at, starts[main], starts[main] + counts[main] - 1)] for at in (after - 1, after)
    )
    gaps = [np.abs(mentions.first[subjects] - mentions.first[objects]) for subjects in (before, after)]
    pairs = np.stack([np.where(gaps[0] <= gaps[1], before, after), objects], 1).astype(np.int32)
    met, wanted = (mentions.entity[rows] @ np.array([size, 1]) for rows in (near, pairs))
    return pairs[~np.isin(wanted, met) & (np.diff(mentions.sentence[pairs]) != 0).ravel()]


def find_candidates(
    tokens: Tokens, relation: Relation, first: Array, end: Array, role: Array, key: Array
) -> tuple[Array, Mentions, Array]:
    """From ordered mentions: the positions of those that have a partner, those mentions, and their pairs.

    A pair is a row of (subject, object), and a symmetric one is given once, in text order.
    """
    sentence = tokens.sentence_of(first)
    document = (np.searchsorted(tokens.documents, sentence, "right") - 1).astype(np.int32)
    scope = document if relation.across_sentences else sentence
    subjects, objects, total = (
        np.bincount(scope, role & bits > 0) for bits in (SUBJECT, OBJECT, SUBJECT | OBJECT)
    )
    kept = np.flatnonzero(((subjects > 0) & (objects > 0) & (total > 1))[scope])
    first, end, role, key, sentence, document = (a[kept] for a in (first, end, role, key, sentence, document))
    identity = key + (4 * document + role).astype(np.uint64)
    _, earliest, distinct = np.unique(identity, return_index=True, return_inverse=True)
    first, end, role, entity = (a.astype(np.int32) for a in (first, end, role, earliest[distinct]))
    mentions = Mentions(first, end, role, key, entity, sentence, document)
    pairs = _sentence_pairs(tokens, mentions, relation.symmetric)
    if relation.across_sentences and len(kept):
        pairs = np.concatenate([pairs, _distant_pairs(tokens, mentions, pairs)])
    return kept, mentions, pairs
