"""Builds the `words` part of a bundle from Brown clusters, word vectors and the lexicon's concept names."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize

from medlode.formats.corpora import read_corpus
from medlode.kernels import Array, hash_strings
from medlode.models.abstracts import read_abstracts
from medlode.models.bundle import save_arrays
from medlode.models.entities.spelling import pieces
from medlode.models.entities.word_table import CLUSTERS_FILE, VECTOR_SCALE
from medlode.models.lexicon.matching import Lexicon
from medlode.models.sentences import SentenceSplitter
from medlode.models.training.acronyms import acronym_senses
from medlode.models.words.clusters import Clusters
from medlode.models.words.files import read_paths, read_vectors
from medlode.models.words.text import normalise

_SPELLING_ROWS = (1 << 17) - 1
_PLAIN_WORDS = 30_000  # common words in no name, which the spelling model learns as of no type


@dataclass(frozen=True)
class WordsSpec:
    clusters: Path | None = None  # a Brown `paths` file
    vectors: Path | None = None  # in word2vec's text format
    abstracts: tuple[Path, ...] = ()  # files or folders of citations, whose acronyms are counted
    vector_classes: tuple[int, ...] = (64, 256, 1024)  # how many k-means classes to make of the vectors
    most_words: int = 150_000


def _name_words(concepts: Path) -> tuple[pa.Array, Array]:
    """The words in concepts' names, and [word, type] how many names of each type hold each."""
    table = pq.read_table(concepts, columns=["type", "name"]).combine_chunks()
    lists = pc.split_pattern_regex(pc.utf8_lower(table["name"].chunk(0)), r"[^a-z]+")
    words = lists.flatten().dictionary_encode()
    kinds = sorted(table["type"].unique().to_pylist())
    types = pc.index_in(table["type"], pa.array(kinds)).take(pc.list_parent_indices(lists))
    counts = np.zeros((len(words.dictionary), len(kinds)), np.int64)
    np.add.at(counts, (np.asarray(words.indices), np.asarray(types)), 1)
    kept = np.asarray(pc.utf8_length(words.dictionary)) > 2
    return words.dictionary.filter(kept), counts[kept]


def _affinity(counts: Array) -> Array:
    """[word, type] truth values: most names that hold the word are of that type."""
    return counts > 0.7 * counts.sum(axis=1, keepdims=True)


def _spelling_model(words: pa.Array, targets: Array, seed: int) -> Array:
    """Logistic regression of each type on hashed n-grams, in sixteenths. The first row is the intercept."""
    rows, columns = [], []
    for start in range(0, len(words), 20_000):
        ids = np.hstack(pieces(words[start : start + 20_000]))
        rows.append(np.nonzero(ids)[0] + start)
        columns.append(((ids[ids > 0] >> 16) % _SPELLING_ROWS).astype(np.int32))
    places = np.concatenate(rows).astype(np.int32), np.concatenate(columns)
    matrix = sparse.csr_matrix((np.ones(len(places[0])), places), (len(words), _SPELLING_ROWS))
    table = np.zeros((_SPELLING_ROWS + 1, targets.shape[1]))
    for kind in np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0)):
        model = SGDClassifier("log_loss", alpha=2e-5, max_iter=8, tol=None, random_state=seed)
        model.fit(matrix, targets[:, kind])
        table[:, kind] = np.append(model.intercept_, model.coef_)
    return np.clip(np.rint(table * 16), -127, 127).astype(np.int8)


def _company(vectors: Array, targets: Array, seed: int) -> Array:
    """[word, type] levels from 1 to 8: how much a word's vector is like those of each type's name words."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = MLPClassifier((64,), max_iter=10, random_state=seed).fit(vectors, targets)
    return (1 + np.digitize(model.predict_proba(vectors), [0.01, 0.03, 0.08, 0.16, 0.3, 0.5, 0.7])).astype(
        np.uint8
    )


def build_words(
    spec: WordsSpec, folder: Path, groups: Collection[str], exclude: Sequence[Path], seed: int
) -> dict[str, Any]:
    """Only what the feature groups need is made. The sentences and the lexicon must lie beside `folder`."""
    clusters = read_paths(spec.clusters) if spec.clusters else None
    vectors = read_vectors(spec.vectors) if spec.vectors else None
    known = [source.words[: spec.most_words] for source in (clusters, vectors) if source]
    common = pa.concat_arrays([pa.array([], pa.string()), *known]).unique()
    keys = np.union1d(np.zeros(1, np.uint64), hash_strings(normalise(common)))

    def by_row(words: pa.Array, values: Array) -> Array:
        """Where words have one key, the first and so most frequent gives the value."""
        wanted, first = np.unique(hash_strings(normalise(words)), return_index=True)
        held = np.isin(wanted, keys)
        out = np.zeros((len(keys), *values.shape[1:]), values.dtype)
        out[np.searchsorted(keys, wanted[held])] = values[first[held]]
        return out

    arrays = {"keys": keys}
    names, counts = _name_words(folder.parent / "lexicon" / "concepts.parquet")
    if "name_words" in groups:
        plain = common.filter(pc.and_not(pc.ascii_is_alpha(common), pc.is_in(common, names)))[:_PLAIN_WORDS]
        targets = np.vstack([_affinity(counts), np.zeros((len(plain), counts.shape[1]), bool)])
        arrays["spelling"] = _spelling_model(pa.concat_arrays([names, plain]), targets, seed)
        arrays["name_counts"] = np.digitize(by_row(names, counts), [1, 3, 10, 100]).astype(np.uint8)
    if "acronyms" in groups and spec.abstracts:
        excluded = {document.doc_id for path in exclude for document in read_corpus(path)}
        batches = map(
            SentenceSplitter(folder.parent / "sentences").split, read_abstracts(spec.abstracts, excluded)
        )
        arrays |= acronym_senses(batches, Lexicon(folder.parent / "lexicon"))
    if vectors:
        unit = by_row(vectors.words, normalize(vectors.values - vectors.values.mean(axis=0)))
        has = unit.any(axis=1)
        if "vectors" in groups:
            arrays["vectors"] = np.rint(unit / VECTOR_SCALE).astype(np.int8)
        if "vector_classes" in groups:
            arrays["classes"] = np.zeros((len(keys), len(spec.vector_classes)), np.uint16)
            for at, count in enumerate(spec.vector_classes):
                model = MiniBatchKMeans(min(count, has.sum()), n_init=1, batch_size=4096, random_state=seed)
                arrays["classes"][has, at] = 1 + model.fit_predict(unit[has])
            affinity = by_row(names, _affinity(counts))
            arrays["company"] = np.zeros(affinity.shape, np.uint8)
            arrays["company"][has] = _company(unit[has] * np.sqrt(unit.shape[1]), affinity[has], seed)
    save_arrays(folder, arrays)
    if clusters:
        words = normalise(clusters.words[: spec.most_words])
        distinct = pc.unique(words)
        Clusters(distinct, clusters.paths.take(pc.index_in(distinct, words))).save(folder / CLUSTERS_FILE)
    return {"words": len(keys) - 1}
