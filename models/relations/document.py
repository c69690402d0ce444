"""A classifier of entity pairs that weighs all of a document's evidence, within sentences and beyond them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, hash_strings
from medlode.models.ranges import owned_ranges
from medlode.models.relations import cues, words
from medlode.models.relations.candidates import best_of_groups, entity_pairs, group_maximum
from medlode.models.relations.classifier import PairClassifier, split_like
from medlode.models.relations.features import View, fixed_features, hash_views
from medlode.models.relations.linear import INNER_FOLDS, Features, Linear, as_matrix, fit_held_out, sigmoid
from medlode.models.relations.measures import LOWEST, Layout, rival_scores
from medlode.models.relations.scene import SENTENCE_FIRST, Scene
from medlode.models.relations.trees import Trees, fit_trees

if TYPE_CHECKING:
    from medlode.models.relations.examples import Examples

_BITS = 16
_UNSTATED = -2.0  # the log-odds that stand for two entities that share no sentence
_CONTEXT = (
    View(words.STEM, words.IS_FILLER, 1, 2, 3, 0),
    View(words.FORM, words.IS_FILLER | words.IS_PLAIN | words.IS_NAME, 1, 1, 4, 0),
)
_TOPICS = (cues.CAUSE, cues.HARM, cues.TREAT, cues.LOWER, cues.NEGATION)


class Hierarchy(NamedTuple):
    """Rows of (concept, ancestor), as short hashes in order of concept."""

    concepts: Array
    ancestors: Array


def _short(keys: Array) -> Array:
    return (keys >> np.uint64(24)).astype(np.uint32)


def _hierarchy(concepts: pa.Table | None, examples: Sequence["Examples"]) -> Hierarchy:
    """Keep only the ancestors that were objects in training, since the others are seldom named."""
    if concepts is None:
        return Hierarchy(*np.zeros((2, 0), np.uint32))
    lists = concepts["ancestors"].combine_chunks()
    own = _short(hash_strings(concepts["concept_id"]))[pc.list_parent_indices(lists).to_numpy()]
    ancestors = _short(hash_strings(lists.flatten()))
    named = np.concatenate([_short(part.scene.mentions.key[part.pairs[:, 1]]) for part in examples])
    kept = np.flatnonzero(np.isin(ancestors, named))
    kept = kept[np.argsort(own[kept], kind="stable")]
    return Hierarchy(own[kept], ancestors[kept])


class Evidence:
    """The entity pairs behind some candidates, and the features of three small models of them."""

    def __init__(self, scene: Scene, pairs: Array, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.scene, self.pairs, mentions = scene, pairs, scene.mentions
        self.near = mentions.sentence[pairs[:, 0]] == mentions.sentence[pairs[:, 1]]
        self.group = entity_pairs(mentions, pairs, scene.symmetric)
        self.entities = mentions.entity[pairs[np.unique(self.group, return_index=True)[1]]]
        self.documents, self.owner = np.unique(mentions.document[self.entities[:, 0]], return_inverse=True)
        self.members = np.flatnonzero(np.isin(mentions.entity, self.entities)).astype(np.int32)
        self.counts = np.bincount(mentions.entity)

    def context_features(self) -> Features:
        """Per mention, the words around it: does its entity take part in any relation?"""
        hashes, ends = hash_views(self.scene, self.members.repeat(2).reshape(-1, 2), _CONTEXT)
        return hashes + self.scene.mentions.role[self.members].astype(np.uint32).repeat(np.diff(ends)), ends

    def name_features(self) -> Features:
        """Per entity pair, who they are: which entities tend to be related?"""
        keys = self.scene.mentions.key[self.entities].T
        last = [self.scene.last_words(side) for side in self.entities.T]
        names = [rows[:, column] for rows in last for column in (words.WORD, words.STEM, words.CLUSTER)]
        return fixed_features([*keys, *keys, *[keys[0] * np.uint64(3) + keys[1]] * 3, *names])

    def topic_features(self) -> tuple[Features, Array]:
        """Per document, the stems of the sentences with mentions, and the share of some cues there."""
        scene, size = self.scene, len(self.documents)
        bounds = [
            np.searchsorted(scene.mentions.document, self.documents, side) for side in ("left", "right")
        ]
        owner, units = owned_ranges(scene.places[bounds[0], SENTENCE_FIRST], scene.places[bounds[1] - 1, -1])
        lengths = np.bincount(owner, minlength=size)
        found = np.bincount(
            owner * cues.CUE_COUNT + scene.rows[units, words.CUE], minlength=size * cues.CUE_COUNT
        )
        shares = found.reshape(size, cues.CUE_COUNT)[:, _TOPICS] / lengths[:, None]
        return (scene.rows[units, words.STEM].view(np.uint32), np.cumsum([0, *lengths])), shares

    def _kin_scores(self, scores: Array) -> list[Array]:
        """The best score of the same subject with a narrower object, and with a broader one."""
        objects = _short(self.scene.mentions.key[self.entities[:, 1]])
        subjects = self.entities[:, 0].astype(np.int64) << 32
        listed = self.hierarchy.concepts
        narrow, row = owned_ranges(
            np.searchsorted(listed, objects), np.searchsorted(listed, objects, "right")
        )
        keys, wanted = subjects + objects, subjects[narrow] + self.hierarchy.ancestors[row]
        order = np.argsort(keys)
        broad = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        narrow, broad = (side[keys[broad] == wanted] for side in (narrow, broad))
        sides = ((broad, narrow), (narrow, broad))
        return [group_maximum(own, scores[other], len(keys), 2 * LOWEST) for own, other in sides]

    def measures(
        self, near: Array, context: Array, names: Array, topic: Array, shares: Array
    ) -> tuple[Array, Array]:
        """The best pair of each entity pair, and a row of measures, from the linear models' scores."""
        scene, mentions, group = self.scene, self.scene.mentions, self.group
        size, count = len(mentions.entity), len(self.entities)
        scores = np.full(len(self.pairs), LOWEST)
        scores[self.near] = near
        best = best_of_groups(group, scores)
        top = scores[best]
        in_title = scene.tokens.passage[mentions.sentence] == 0
        sentences = np.diff(scene.tokens.documents)[mentions.document]
        position = mentions.sentence - scene.tokens.documents[mentions.document]
        distance = np.abs(np.diff(mentions.first[self.pairs])).ravel()
        columns = [
            top,
            rival_scores(group, scores, count)[best],
            np.bincount(group, sigmoid(scores)),
            np.bincount(group, self.near),
            np.bincount(group, self.near & in_title[self.pairs[:, 0]]),
            -group_maximum(group, -distance, count, -(1 << 30)),
            top - rival_scores(self.owner, top, count),
            group_maximum(self.owner, top, count, LOWEST)[self.owner],
            names,
            topic[self.owner],
            *shares[self.owner].T,
        ]
        member_entity = mentions.entity[self.members]
        mean = np.bincount(member_entity, context, size) / np.maximum(
            np.bincount(mentions.entity, minlength=size), 1
        )
        highest = group_maximum(member_entity, context, size, LOWEST)
        titled = np.bincount(mentions.entity, in_title, size)
        last = group_maximum(mentions.entity, position / sentences, size, 0)
        kinds = 4 * mentions.document + mentions.role
        for entity in self.entities.T:
            kind = kinds[entity]
            columns += [
                self.counts[entity],
                self.counts[entity] / group_maximum(kind, self.counts[entity], kinds.max() + 1, 0)[kind],
                titled[entity],
                np.bincount(kinds, in_title)[kind] - titled[entity],
                np.bincount(kinds, mentions.entity == np.arange(size))[kind],
                position[entity],
                last[entity],
                mean[entity],
                highest[entity],
                mean[entity] - group_maximum(kind, mean[entity], kinds.max() + 1, LOWEST)[kind],
                rival_scores(entity, top, size),
                top - rival_scores(entity, top, size),
                (mentions.end - mentions.first)[entity],
            ]
        plain = mean[self.entities].sum(axis=1) + names
        overall = plain + np.maximum(top, _UNSTATED)
        columns += [
            plain,
            overall,
            overall - rival_scores(self.owner, overall, count),
            *self._kin_scores(overall),
        ]
        columns += [overall - rival_scores(entity, overall, size) for entity in self.entities.T]
        return best, np.array(columns, np.float32).T


class DocumentClassifier(PairClassifier):
    """Gives an entity pair's probability to its best pair of mentions, and 0 to the others."""

    PARTS: dict[str, Any] = {  # noqa: RUF012
        **dict.fromkeys(("linear", "context", "identity", "topic"), Linear),
        "trees": Trees,
        "hierarchy": Hierarchy,
    }
    context: Linear
    identity: Linear
    topic: Linear
    hierarchy: Hierarchy
    concepts: pa.Table | None = None  # set before `fit`, for the ancestors of objects

    def fit(self, examples: Sequence["Examples"]) -> None:
        self.hierarchy = _hierarchy(self.concepts, examples)
        found = [Evidence(part.scene, part.pairs, self.hierarchy) for part in examples]
        near = [part.where(evidence.near) for part, evidence in zip(examples, found, strict=True)]
        near_scores = split_like(near, self.fit_linear(near)[0])

        contexts, identities, topics = [], [], []
        for part, evidence in zip(examples, found, strict=True):
            size, entity = len(part.scene.places), part.scene.mentions.entity[evidence.members]
            columns = (part.positive, part.weight, part.folds(INNER_FOLDS))
            by_pair = [group_maximum(evidence.group, x, len(evidence.entities), 0) for x in columns]
            by_entity = [
                group_maximum(evidence.entities.ravel(), x.repeat(2), size, 0)[entity] for x in by_pair
            ]
            by_entity[1] = by_entity[1] * evidence.counts[entity] ** -0.5
            by_document = [group_maximum(evidence.owner, x, len(evidence.documents), 0) for x in by_pair]
            contexts.append((evidence.context_features(), *by_entity))
            identities.append((evidence.name_features(), *by_pair))
            topics.append((evidence.topic_features()[0], *by_document))
        self.context, context = _fit_small(contexts, 0.05)
        self.identity, names = _fit_small(identities, 0.03)
        self.topic, topic = _fit_small(topics, 0.01)
        measures = [
            evidence.measures(
                near_scores[at], context[at], names[at], topic[at], evidence.topic_features()[1]
            )[1]
            for at, evidence in enumerate(found)
        ]
        positive, weight = (np.concatenate([part[at] for part in identities]) for at in (1, 2))
        self.trees = fit_trees(np.concatenate(measures), positive, weight)

    def score(self, scene: Scene, pairs: Array) -> Array:
        chances = np.zeros(len(pairs))
        if len(pairs):
            evidence = Evidence(scene, pairs, self.hierarchy)
            topics, shares = evidence.topic_features()
            best, measures = evidence.measures(
                self.linear_scores(Layout(scene, pairs[evidence.near])),
                self.context.score(evidence.context_features()),
                self.identity.score(evidence.name_features()),
                self.topic.score(topics),
                shares,
            )
            chances[best] = sigmoid(self.trees.score(measures))
        return chances


def _fit_small(parts: Sequence[tuple[Any, ...]], cost: float) -> tuple[Linear, list[Array]]:
    """Fit to each part's (features, labels, weights, folds), and give each part its held-out scores."""
    features, *columns = zip(*parts, strict=True)
    positive, weight, folds = map(np.concatenate, columns)
    model, scores = fit_held_out(as_matrix(features, _BITS), positive, weight, folds, cost)
    return model, np.split(scores, np.cumsum([len(labels) for labels in columns[0]])[:-1])
