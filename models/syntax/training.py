"""Builds a bundle's `syntax/` part, and scores it."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medlode.kernels import Array
from medlode.models.crf.features import TokenFeatures, WordFeatures
from medlode.models.crf.suite import feature_lists, fit
from medlode.models.crf.weights import Crf
from medlode.models.syntax import features
from medlode.models.syntax.genia import Sentence, read_pos, read_treebank
from medlode.models.syntax.parser import ShallowParser
from medlode.models.syntax.taggers import CHUNKS_FILE, CLUSTERS_FILE, POS_FILE, PosTagger, chunk_starts
from medlode.models.syntax.tags import CHUNK_TAGS, POS_TAGS
from medlode.models.tokens import Tokens, tokens_of_words
from medlode.models.words.clusters import Clusters
from medlode.models.words.files import read_paths

Abstracts = Sequence[Sequence[Sentence]]


@dataclass(frozen=True)
class SyntaxSpec:
    pos_train: Path
    pos_test: Path
    treebank: Path
    clusters: Path  # a Brown `paths` file
    cluster_words: int = 50_000
    iterations: int = 10
    max_weights: int = 100_000  # of each of the two models
    seed: int = 0


def _flat(abstracts: Abstracts) -> list[Sentence]:
    return [sentence for abstract in abstracts for sentence in abstract]


def _batch(sentences: Sequence[Sentence]) -> Tokens:
    return tokens_of_words([sentence.words for sentence in sentences])


def partition(abstracts: Abstracts, others: Abstracts) -> tuple[Abstracts, Abstracts]:
    """The abstracts that are not among `others`, and those that are.

    The two corpora have no identifier in common, so one shared long sentence counts as being the same.
    """

    def keys(abstract: Sequence[Sentence]) -> set[str]:
        texts = ("".join(filter(str.isalnum, "".join(sentence.words))).lower() for sentence in abstract)
        return {text for text in texts if len(text) > 40}

    known = keys(_flat(others))
    return [a for a in abstracts if not keys(a) & known], [a for a in abstracts if keys(a) & known]


def _pruned(crf: Crf, limit: int) -> Crf:
    """Only the largest weights, rounded so that they compress."""
    kept = np.sort(np.argsort(-np.abs(crf.weight), kind="stable")[:limit])
    weight = crf.weight[kept].astype(np.float16).astype(np.float32)
    return Crf(crf.states, crf.transitions, crf.feature[kept], crf.offset[kept], crf.state[kept], weight)


def _train(
    spec: SyntaxSpec,
    sentences: Sequence[Sentence],
    batch: Tokens,
    words: WordFeatures,
    context: TokenFeatures,
) -> bytes:
    ctypes.CDLL(None).srand(spec.seed + 1)  # CRFsuite shuffles with C's generator, and never seeds it
    items = feature_lists(batch.word, batch.sentences, words, context)
    labels = [sentence.tags for sentence in sentences]
    crf, _ = fit(items, labels, algorithm="pa", max_iterations=spec.iterations)
    return _pruned(crf, spec.max_weights).to_bytes()


def pos_accuracy(tagger: PosTagger, abstracts: Abstracts) -> float:
    sentences = _flat(abstracts)
    gold = [tag for sentence in sentences for tag in sentence.tags]
    return round(100 * float(np.mean(np.array(POS_TAGS)[tagger.tag(_batch(sentences))] == gold)), 2)


def _chunks(tags: Array, sentences: Array) -> set[tuple[int, int, int]]:
    first, types = chunk_starts(tags, sentences)
    return {chunk for chunk in zip(first, [*first[1:], len(tags)], types, strict=True) if chunk[2] >= 0}


def chunk_f1(parser: ShallowParser, abstracts: Abstracts) -> float:
    """Exact chunks of all types, from the corpus's words and predicted parts of speech."""
    sentences = _flat(abstracts)
    batch = _batch(sentences)
    tags = np.array([CHUNK_TAGS.index(tag) for sentence in sentences for tag in sentence.tags])
    gold = _chunks(tags, batch.sentences)
    found = _chunks(parser.chunker.tag(batch, parser.pos.tag(batch)), batch.sentences)
    return round(200 * len(gold & found) / (len(gold) + len(found)), 2)


def build_syntax(spec: SyntaxSpec, folder: Path, score_test: bool = True) -> dict[str, float]:
    """Train the part-of-speech tagger, then the chunker on its tags.

    The two corpora annotate the same abstracts but split them differently. The tagger is not shown the
    treebank's development and test abstracts, so the chunk scores rest on text that neither model has seen.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths = read_paths(spec.clusters)
    Clusters(paths.words[: spec.cluster_words], paths.paths[: spec.cluster_words]).save(
        folder / CLUSTERS_FILE
    )
    clusters = Clusters.load(folder / CLUSTERS_FILE)
    trees = {split: read_treebank(spec.treebank, split) for split in ("train", "future_use", "dev", "test")}
    pos_train, pos_dev = partition(partition(read_pos(spec.pos_train), trees["test"])[0], trees["dev"])

    sentences = [sentence for sentence in _flat(pos_train) if set(sentence.tags) <= set(POS_TAGS)]
    batch = _batch(sentences)
    words = features.describe_for_pos(clusters, batch.words)
    (folder / POS_FILE).write_bytes(_train(spec, sentences, batch, words, features.pos_context(batch)))

    sentences = _flat(trees["train"] + trees["future_use"])
    batch = _batch(sentences)
    words = features.describe_for_chunks(clusters, batch.words)
    context = features.chunk_context(batch, PosTagger(folder).tag(batch))
    (folder / CHUNKS_FILE).write_bytes(_train(spec, sentences, batch, words, context))

    parser = ShallowParser(folder)
    scores = {
        "pos_accuracy_development": pos_accuracy(parser.pos, pos_dev),
        "chunk_f1_development": chunk_f1(parser, trees["dev"]),
    }
    if score_test:
        scores["pos_accuracy_test"] = pos_accuracy(parser.pos, read_pos(spec.pos_test))
        scores["chunk_f1_test"] = chunk_f1(parser, trees["test"])
    return scores
