"""Labelled documents as the candidate pairs that extractors learn from and are scored on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from medlode import schemas
from medlode.formats.relations.document import PHRASE, PairDocument
from medlode.formats.relations.weak import fold_of
from medlode.kernels import Array, hash_strings
from medlode.labelled import Label, text_table
from medlode.models.relations.candidates import OBJECT, SUBJECT, Relation, find_candidates
from medlode.models.relations.scene import Parser, Scene
from medlode.models.relations.words import WordDescriber
from medlode.models.tokens import Tokens, tokenize


@dataclass(frozen=True)
class Reading:
    """What it takes to read a corpus."""

    split: Callable[[pa.Table], pa.Table]
    describer: WordDescriber
    parser: Parser | None


@dataclass(frozen=True)
class Examples:
    scene: Scene
    documents: Sequence[PairDocument]
    labels: Sequence[Label]  # the label behind each of the scene's mentions
    pairs: Array
    positive: Array
    weight: Array  # 0 where the label is unknown: such a pair is still a rival of the others
    # Where a label says only that two entities are related, their pairs share a number here, and at least
    # one of them states the relation. It is -1 for a pair whose own label is sure.
    bag: Array

    @property
    def document(self) -> Array:
        return self.scene.mentions.document[self.pairs[:, 0]]

    @property
    def doc_ids(self) -> Array:
        return np.array([document.doc_id for document in self.documents])[self.document]

    def where(self, chosen: Array) -> "Examples":
        columns = ("pairs", "positive", "weight", "bag")
        return replace(self, **{name: getattr(self, name)[chosen] for name in columns})

    def folds(self, count: int) -> Array:
        """Each pair's fold, from 1: the corpus's own where there are as many, else by document."""
        own = {document.fold for document in self.documents} == set(range(1, count + 1))
        folds = [d.fold if own else fold_of(d.doc_id, count) for d in self.documents]
        return np.array(folds, np.int32)[self.document]


def sentence_table(documents: Sequence[PairDocument], split: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """The documents' text, cut into the corpus's own sentences if it has them."""
    table = text_table(documents)
    if not all(document.sentences for document in documents):
        return split(table)
    sentences = [[("abstract", *span) for span in document.sentences] for document in documents]
    return table.append_column("sentences", pa.array(sentences, schemas.SENTENCES))


def _given_parse(documents: Sequence[PairDocument], tokens: Tokens) -> Parser:
    """A parser that answers with the corpus's own segments."""
    from medlode.models.syntax.parser import Parse
    from medlode.models.syntax.tags import CRAVEN_TAGS, SEGMENT_TYPES

    def number(names: tuple[str, ...], name: str, unknown: str) -> int:
        return names.index(name if name in names else unknown)

    segments = [(row, segment) for row, document in enumerate(documents) for segment in document.segments]
    words = [(row, word) for row, segment in segments for word in segment.words]
    columns = (
        *tokens.covering([(row, "abstract", word.start_char, word.end_char) for row, word in words]),
        [number(CRAVEN_TAGS, word.tag, "UNK") for _, word in words],
        np.cumsum([0, *(len(segment.words) for _, segment in segments)]),
        [number(SEGMENT_TYPES, segment.type, "OTHER") for _, segment in segments],
        np.cumsum([0, *(len(document.segments) for document in documents)]),
    )
    parse = Parse(*(np.array(column, np.int32) for column in columns))
    return lambda *_: parse


def entity_of(document: PairDocument, label: Label) -> str:
    return label.ids[0] if label.ids else document.text_of(label).lower()


def _answers(document: PairDocument, relation: Relation, kinds: Sequence[str]) -> dict[tuple[int, int], bool]:
    """The document's labels for pairs of mentions, with those that follow from its related ids."""
    answers = dict(document.pairs)
    holders: dict[str, list[int]] = {}
    for place, label in enumerate(document.labels):
        for name in label.ids:
            holders.setdefault(name, []).append(place)
    for kind, one, other in document.relations:
        if not kinds or kind in kinds:
            for pair in ((a, b) for a in holders.get(one, ()) for b in holders.get(other, ())):
                answers[pair] = True
                if relation.subject != relation.object:
                    answers[pair[::-1]] = True
    if relation.symmetric:
        answers |= {pair[::-1]: True for pair, related in answers.items() if related}
    return answers


def _bags(documents: Sequence[PairDocument], scene: Scene, pairs: Array, positive: Array) -> Array:
    """A weak label holds for a tuple in the whole corpus, and a relation between ids for one document."""
    owner = scene.mentions.document[pairs[:, 0]]
    by_id = np.array([bool(document.relations) for document in documents], bool)[owner] & positive
    weak = np.array([document.is_weak for document in documents], bool)[owner]
    keys = np.sort(scene.mentions.key[pairs]) if scene.symmetric else scene.mentions.key[pairs]
    tuples = keys[:, 0] * np.uint64(3) + keys[:, 1] + (by_id * owner).astype(np.uint64)
    return np.where(by_id | weak, np.unique(tuples, return_inverse=True)[1], -1)


def make_examples(
    documents: Sequence[PairDocument], relation: Relation, reading: Reading, kinds: Sequence[str] = ()
) -> Examples:
    """Label the candidates. `kinds` chooses among the relations of a corpus that relates ids."""
    tokens = tokenize(sentence_table(documents, reading.split))
    named = not any(label.type == PHRASE for document in documents for label in document.labels)
    found = [
        (row, place, label)
        for row, document in enumerate(documents)
        for place, label in enumerate(document.labels)
        if relation.role_of(label.type) or not named
    ]
    first, end = tokens.covering([(row, x.passage, x.start_char, x.end_char) for row, _, x in found])
    roles = np.array([relation.role_of(x.type) if named else SUBJECT | OBJECT for *_, x in found], np.int32)
    keys = hash_strings(pa.array([entity_of(documents[row], label) for row, _, label in found], pa.string()))
    order = np.lexsort((end, first))
    order = order[first[order] < end[order]]
    kept, mentions, pairs = find_candidates(tokens, relation, *(a[order] for a in (first, end, roles, keys)))
    found = [found[at] for at in order[kept]]
    if not named:  # one phrase may hold both terms, as "mitochondrial Abc1p" does
        pairs = np.concatenate([pairs, np.arange(len(found), dtype=np.int32).repeat(2).reshape(-1, 2)])

    parser = reading.parser if named else _given_parse(documents, tokens)
    scene = Scene(tokens, reading.describer.describe(tokens), mentions, relation.symmetric, parser, named)
    answers = [_answers(document, relation, kinds) for document in documents]
    verdicts = []
    for subject, object in pairs.tolist():
        row, pair = found[subject][0], (found[subject][1], found[object][1])
        verdicts.append(answers[row].get(pair, 0 if documents[row].exhaustive else -1))
    positive, known = np.array(verdicts, np.int8) > 0, np.array(verdicts, np.int8) >= 0
    labels = [label for *_, label in found]
    return Examples(
        scene, documents, labels, pairs, positive, 1.0 * known, _bags(documents, scene, pairs, positive)
    )
