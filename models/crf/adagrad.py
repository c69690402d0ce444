"""Training by stochastic gradient descent with feature dropout, straight from the hashed features.

It fits the same model as CRFsuite, without writing each token's features out as names, and it skips the
update of the many tokens that are already right. That makes it quick enough for millions of tokens.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel, mix
from medlode.models.crf.features import MAX_REACH, TokenFeatures, WordFeatures
from medlode.models.crf.trellis import Trellis, exponentiate, forward_backward
from medlode.models.crf.weights import Crf, ordered_states
from medlode.simd import LANES

_RATE = 0.2
_SMALLEST = 0.03  # a row of weights that differ by less is left out
_NEGLIGIBLE = 0.005  # a token whose states are this close to right is not learned from


class _Features(NamedTuple):
    """Lists of features, one for each word and then one for each token."""

    bounds: Array
    row: Array  # its first row of weights; it has one for each offset
    reach: Array
    value: Array
    word: Array  # per token
    words: int
    most: int  # the length of the longest list


@inline
def _score(
    features: _Features,
    first: int,
    end: int,
    seed: Any,
    dropout: int,
    weights: Array,
    out: Array,
    states: Any,
    kept: Array,
    ends: Array,
) -> None:
    """Add up a sentence's scores [token + margin, state], and list in `kept` the features not dropped."""
    count, size = 0, len(states)
    for token in range(first, end):
        for owner in (np.int64(features.word[token]), features.words + token):
            for at in range(features.bounds[owner], features.bounds[owner + 1]):
                seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                kept[np.uint64(count)] = at
                count += int(np.int64(seed >> np.uint64(56)) >= dropout)
        ends[token - first + 1] = count
        for listed in range(ends[token - first], count):
            at = kept[np.uint64(listed)]
            row, reach, value = np.int64(features.row[at]), np.int64(features.reach[at]), features.value[at]
            for offset in range(2 * reach + 1):
                source = np.uint64((row + offset) * size)
                target = np.uint64((token - first + MAX_REACH - reach + offset) * size)
                for state in range(size):
                    out[target + np.uint64(state)] += value * weights[source + np.uint64(state)]


@inline
def _step(
    weights: Array, squares: Array, row: int, gradient: Array, token: int, value: Any, states: Any
) -> None:
    """One AdaGrad step on a row of weights, whose states share a rate."""
    total = squares[row]
    for state in range(len(states)):
        total += (value * gradient[token, state]) ** 2
    squares[row] = total
    rate = value * np.float32(_RATE) / np.sqrt(total)
    for state in range(len(states)):
        weights[row * len(states) + state] += rate * gradient[token, state]


@inline
def _gradients(
    trellis: Trellis, odds: Array, gold: Array, gradient: Array, wrong: Array, surplus: Array
) -> None:
    """A sentence's gradients by [token, state] and, in `surplus`, by transition."""
    moves, alpha, beta, scale, states = trellis
    count = len(states)
    surplus[:] = 0
    for token in range(len(gold)):
        for state in range(count):
            gradient[token, state] = (state == gold[token]) - alpha[token, state, 0] * beta[token, state, 0]
        wrong[token] = gradient[token, gold[token]] > _NEGLIGIBLE
        if token and (wrong[token] or wrong[token - 1]):
            surplus[gold[token - 1], gold[token]] += 1
            for state in range(count):
                ahead = scale[token, 0] * beta[token, state, 0]
                ahead *= odds[token * (count - 1) + state - 1] if state else 1
                for source in range(count):
                    surplus[source, state] -= alpha[token - 1, source, 0] * moves[source, state, 0] * ahead


@kernel
def _epoch(
    features: _Features,
    sentences: Array,
    order: Array,
    gold: Array,
    seed: int,
    dropout: int,
    weights: Array,
    squares: Array,
    trellis: Trellis,
) -> None:
    """`weights` is flat [row, state], and its first rows are the transitions."""
    states = trellis.states
    count, longest = len(states), len(trellis.scale)
    scores = np.empty((longest + 2 * MAX_REACH) * count, np.float32)
    odds = np.zeros(longest * count + LANES, np.float32)
    gradient, wrong = np.empty((longest, count), np.float32), np.empty(longest, np.bool_)
    surplus = np.empty((count, count), np.float32)
    kept, ends = np.empty(2 * longest * features.most + 1, np.int64), np.zeros(longest + 1, np.int64)
    for sentence in order:
        first, end = sentences[sentence], sentences[sentence + 1]
        size = end - first
        scores[: (size + 2 * MAX_REACH) * count] = 0
        _score(features, first, end, mix(seed, sentence), dropout, weights, scores, states, kept, ends)
        for token in range(size):
            origin = (token + MAX_REACH) * count
            for state in range(1, count):
                odds[token * (count - 1) + state - 1] = scores[origin + state] - scores[origin]
        exponentiate(odds[: size * (count - 1)])
        for source in range(count):
            for state in range(count):
                trellis.moves[source, state, 0] = np.exp(weights[source * count + state] - weights[0])
        forward_backward(trellis, odds, 0, 1, size)
        _gradients(trellis, odds, gold[first:end], gradient, wrong, surplus)

        for source in range(count):
            _step(weights, squares, source, surplus, source, np.float32(1), states)
        for token in range(size):
            if wrong[token]:
                for bearer in range(max(token - MAX_REACH, 0), min(token + MAX_REACH + 1, size)):
                    for listed in range(ends[bearer], ends[bearer + 1]):
                        at = kept[listed]
                        if abs(token - bearer) <= features.reach[at]:
                            row = features.row[at] + features.reach[at] + token - bearer
                            _step(weights, squares, row, gradient, token, features.value[at], states)


def _number(
    word: Array, words: WordFeatures, tokens: TokenFeatures, reserved: int
) -> tuple[_Features, Array, Array]:
    """Give the features rows of weights after the reserved ones; also each row's feature and offset."""
    present = words.ids > 0
    values = np.ones(words.ids.shape, np.float32)
    values[:, : words.values.shape[1]] = words.values
    distinct, inverse = np.unique(np.concatenate([words.ids[present], tokens.ids]), return_inverse=True)
    reach = (distinct & MAX_REACH).astype(np.int32)
    starts = np.cumsum(2 * reach + 1, dtype=np.int32) - (2 * reach + 1)
    by_word = np.append(0, np.cumsum(present.sum(axis=1)))
    features = _Features(
        np.concatenate([by_word, by_word[-1] + tokens.bounds[1:]]),
        (starts + reserved)[inverse],
        reach.astype(np.int8)[inverse],
        np.concatenate([values[present], (tokens.ids > 0).astype(np.float32)]),
        word,
        len(words.ids),
        max(words.ids.shape[1], np.diff(tokens.bounds).max()),
    )
    ids = np.repeat(distinct, 2 * reach + 1)
    return features, ids, (np.arange(len(ids)) - np.repeat(starts + reach, 2 * reach + 1)).astype(np.int8)


def fit(
    word: Array,
    sentences: Array,
    words: WordFeatures,
    tokens: TokenFeatures,
    labels: Sequence[Sequence[str]],
    on_iteration: Callable[[], object],
    *,
    epochs: int,
    dropout: float,
    c1: float,
    c2: float,
    seed: int,
) -> Crf:
    """The mean of the weights after each epoch of the later half. `c1` and `c2` are as in CRFsuite."""
    states = ordered_states(labels)
    number = {state: at for at, state in enumerate(states)}
    gold = np.array([number[label] for row in labels for label in row], np.int16)
    features, ids, offsets = _number(word, words, tokens, len(states))
    weights = np.zeros((len(states) + len(ids), len(states)), np.float32)
    squares, mean = np.full(len(weights), 0.1, np.float32), np.zeros(weights.shape, np.float32)
    random, level = np.random.default_rng(seed), round(256 * dropout)
    trellis = Trellis.of([], len(states), np.diff(sentences).max())
    for epoch in range(epochs):
        order = random.permutation(np.flatnonzero(np.diff(sentences)))
        dropping = int(random.integers(1 << 62)), level
        _epoch(features, sentences, order, gold, *dropping, weights.ravel(), squares, trellis)
        live = np.flatnonzero(squares > np.float32(0.1))
        held, rate = weights[live], _RATE / np.sqrt(squares[live, None])
        length = np.maximum(np.linalg.norm(held, axis=1, keepdims=True), 1e-9)
        weights[live] = held = held * np.maximum(1 - rate * c1 / length, 0) / (1 + 2 * rate * c2)
        if epoch >= epochs // 2:
            mean[live] += held / (epochs - epochs // 2)
        on_iteration()

    transitions, table = mean[: len(states)].astype(np.float64), mean[len(states) :]
    rows = np.flatnonzero(np.ptp(table, axis=1) > _SMALLEST)
    relative = (table[rows, 1:] - table[rows, :1]) * np.float32(1 - level / 256)
    at, state = np.nonzero(relative.astype(np.float16))
    weight = relative[at, state].astype(np.float16).astype(np.float32)  # so few digits compress well
    return Crf(
        np.array(states), transitions, ids[rows][at], offsets[rows][at], (state + 1).astype(np.int16), weight
    )
