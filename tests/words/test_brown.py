import itertools

import numpy as np
import pyarrow as pa
import pytest

from medlode.models.words.brown import brown_classes, class_paths
from medlode.models.words.counts import count_pairs, count_words, most_frequent, unpack_pairs
from medlode.models.words.exchange import neighbours_of, sweep
from medlode.models.words.information import class_pairs, mutual_information
from medlode.models.words.merges import greedy_merges


def counted(lines, max_words=10_000):
    lines = pa.array(lines)
    words = most_frequent(count_words(lines), 1, max_words)["key"].combine_chunks()
    return words.to_pylist(), unpack_pairs(count_pairs(lines, words))


def markov_text(seed, kinds, words_per_kind, lines):
    """Each word's kind follows from the last word's kind, and within a kind a few words are common."""
    random = np.random.default_rng(seed)
    following = random.dirichlet(np.full(kinds, 0.3), kinds).cumsum(1)
    kind, columns = random.integers(kinds, size=lines), []
    for _ in range(12):
        rank = (words_per_kind ** random.random(lines)).astype(int)
        columns.append([f"k{k}w{r}" for k, r in zip(kind, rank, strict=True)])
        kind = (following[kind] < random.random((lines, 1))).sum(1)
    return [" ".join(words) for words in zip(*columns, strict=True)]


def exact_greedy(pairs, words, size):
    """Brown's algorithm with no window: every word starts as a class, and any two may merge."""
    classes = np.arange(words)
    for kept, absorbed in greedy_merges(class_pairs(pairs, classes, words), size):
        classes[classes == absorbed] = kept
    return classes


def test_each_merge_is_the_best_by_brute_force():
    words, pairs = counted(markov_text(0, 4, 6, 60))
    classes = np.arange(len(words))
    for kept, absorbed in greedy_merges(class_pairs(pairs, classes, len(words)), 1):
        choices = itertools.combinations(np.unique(classes), 2)
        best = max(mutual_information(pairs, np.where(classes == b, a, classes)) for a, b in choices)
        classes[classes == absorbed] = kept
        assert mutual_information(pairs, classes) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("scale", [1, 100_000])
def test_exchange_reports_its_gain_and_ends_where_no_move_helps(scale):
    words, pairs = counted(markov_text(1, 5, 8, 100))
    pairs = pairs._replace(counts=pairs.counts * scale)
    classes = np.arange(len(words), dtype=np.int32) % 4
    neighbours, gained = neighbours_of(pairs, len(words)), 1
    while gained:
        before = mutual_information(pairs, classes)
        gained = sweep(pairs, neighbours, classes, 4)
        assert mutual_information(pairs, classes) == pytest.approx(before + gained)
    for word, target in itertools.product(range(len(words)), range(4)):
        moved = np.where(np.arange(len(words)) == word, target, classes)
        assert mutual_information(pairs, moved) <= before + 1e-9


def share_of_exact(lines, size):
    words, pairs = counted(lines, 800)
    assert len(words) == 800
    ours = brown_classes(pairs, len(words), size, lambda: None)
    assert len(set(ours)) == size
    return mutual_information(pairs, ours) / mutual_information(pairs, exact_greedy(pairs, len(words), size))


def test_information_is_within_a_hundredth_of_the_exact_greedy_algorithm():
    assert share_of_exact(markov_text(2, 30, 40, 2000), 20) >= 0.99


def test_information_on_real_abstracts(unpacked):
    lines = (unpacked("entities/bc2gm") / "train/train.in").read_text().lower().splitlines()
    assert share_of_exact(lines[:5000], 50) >= 0.99


def test_paths_are_the_leaves_of_a_tree_that_keeps_alike_words_together():
    slots = ("(", "the a", "red blue", "cell gene", "binds blocks", ")")
    words, pairs = counted([" ".join(line) for line in itertools.product(*map(str.split, slots))])
    classes = brown_classes(pairs, len(words), len(words), lambda: None)
    path = dict(zip(words, np.array(class_paths(pairs, classes))[classes], strict=True))
    assert sum(2.0 ** -len(bits) for bits in path.values()) == 1
    for first, second in map(str.split, slots[1:-1]):
        assert path[first] != path[second] and path[first][:-1] == path[second][:-1]


def test_words_without_neighbours_get_classes():
    words, pairs = counted(["a", "b", "c"])
    assert set(brown_classes(pairs, len(words), 2, lambda: None)) == {0, 1}
