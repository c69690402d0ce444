"""Kernels that score sentences and run the dynamic programs over their states.

Scores are relative to each CRF's first state, which so needs no column. The CRFs of one decoder lie side by
side: a token has `width` scores, and a word's row holds those of its whole window.
"""

from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel, slot_of

_LOG2_E = np.float32(1.4426950408889634)
_LIMIT = np.float32(80.0)  # exp of this still fits a float32
_HUGE = 1e100


class Tables(NamedTuple):
    keys: Array  # the features, in a table for `slot_of`
    bounds: Array  # slot s has the weights `bounds[s]:bounds[s + 1]`
    places: Array  # per weight: its place in a word's row
    weights: Array
    width: int
    reach: int


class Batch(NamedTuple):
    rows: Array  # [row, place]: summed weights of words
    row: Array  # per token
    sentences: Array
    bounds: Array  # `TokenFeatures`
    ids: Array


@inline
def _add(tables: Tables, feature: Any, value: Any, out: Array, origin: Any) -> None:
    slot = slot_of(tables.keys, feature)
    for at in range(tables.bounds[slot], tables.bounds[slot + np.uint64(1)]):
        out[origin + tables.places[at]] += tables.weights[at] * value


@kernel
def sum_words(tables: Tables, ids: Array, values: Array, out: Array) -> None:
    """Add the weights of each word's features to its row of the flat array `out`."""
    size = tables.width * (2 * tables.reach + 1)
    for word in range(len(ids)):
        for at in range(ids.shape[1]):
            if ids[word, at]:
                value = values[word, at] if at < values.shape[1] else np.float32(1)
                _add(tables, ids[word, at], value, out, np.uint64(word * size))


@inline
def score(tables: Tables, batch: Batch, first: int, end: int, buffer: Array) -> Any:
    """Score one sentence into a `Decoder.buffer`, and return the slice that holds it, flat as [token, column]."""
    width, margin = tables.width, tables.width * tables.reach
    for at in range((end - first) * width + 2 * margin):
        buffer[np.uint64(at)] = 0
    for token in range(first, end):
        origin, row = np.uint64((token - first) * width), np.uint64(batch.row[token])
        for at in range(batch.rows.shape[1]):
            buffer[origin + np.uint64(at)] += batch.rows[row, np.uint64(at)]
    for token in range(first, end):
        for at in range(batch.bounds[token], batch.bounds[token + 1]):
            if batch.ids[at]:
                _add(tables, batch.ids[at], np.float32(1), buffer, np.uint64((token - first) * width))
    return slice(margin, margin + (end - first) * width)


@inline
def exponentiate(values: Array) -> None:
    """In place, to about seven digits. Unlike calls of `exp`, this loop compiles to vector instructions."""
    one = np.float32(1)
    for at in range(len(values)):
        power = min(max(values[at], -_LIMIT), _LIMIT) * _LOG2_E
        whole = np.rint(power)
        x = (power - whole) / _LOG2_E
        series = np.float32(1 / 120) + x * np.float32(1 / 720)
        series = np.float32(1 / 2) + x * (np.float32(1 / 6) + x * (np.float32(1 / 24) + x * series))
        scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
        values[at] = (one + x * (one + x * series)) * scale


@inline
def emission(values: Array, origin: int, state: int, first_state: float) -> float:
    return first_state if state == 0 else np.float64(values[np.uint64(origin + state - 1)])


@inline
def forward(
    odds: Array, width: int, column: int, moves: Array, states: Any, alpha: Array, scale: Array
) -> float:
    """Fill `alpha`, and return the log of the partition function.

    `states` is a tuple with an item per state: its length is known when compiling, which unrolls the loops.
    """
    count, logged, total = len(states), 0.0, 1.0
    for token in range(len(odds) // width):
        here, before = np.uint64(token), np.uint64(max(token - 1, 0))
        total = 0.0
        for state in range(count):
            mass = 1.0
            if token:
                mass = alpha[before, 0] * moves[0, state]
                for source in range(1, count):
                    mass += alpha[before, source] * moves[source, state]
            mass *= emission(odds, token * width + column, state, 1.0)
            alpha[here, state] = mass
            total += mass
        scale[here] = 1.0
        if total > _HUGE:  # it cannot fall below 1, the weight of staying in the first state
            scale[here] = 1 / total
            for state in range(count):
                alpha[here, state] /= total
            logged, total = logged + np.log(total), 1.0
    return logged + np.log(total)


@inline
def backward(
    odds: Array, width: int, column: int, moves: Array, states: Any, alpha: Array, scale: Array, beta: Array
) -> None:
    """Fill `beta`, scaled so that `alpha * beta` is the marginal probability."""
    count, last = len(states), len(odds) // width - 1
    total = 0.0
    for state in range(count):
        total += alpha[last, state]
    for state in range(count):
        beta[last, state] = 1 / total
    for token in range(last, 0, -1):
        here = np.uint64(token)
        for source in range(count):
            mass = 0.0
            for state in range(count):
                ahead = emission(odds, token * width + column, state, 1.0) * beta[here, state]
                mass += moves[source, state] * ahead
            beta[np.uint64(token - 1), source] = mass * scale[here]


@kernel
def viterbi(tables: Tables, batch: Batch, buffer: Array, column: int, transitions: Array, out: Array) -> None:
    """Write each token's state on the best path."""
    count = len(transitions)
    back = np.empty((len(buffer) // tables.width, count), np.int16)
    best, ahead = np.empty(count), np.empty(count)
    for sentence in range(len(batch.sentences) - 1):
        first, end = batch.sentences[sentence], batch.sentences[sentence + 1]
        scores = buffer[score(tables, batch, first, end, buffer)]
        winner = 0
        for token in range(end - first):
            for state in range(count):
                top = 0.0 if token == 0 else -np.inf
                for source in range(count if token else 0):
                    if best[source] + transitions[source, state] > top:
                        top, back[token, state] = best[source] + transitions[source, state], source
                ahead[state] = top + emission(scores, token * tables.width + column, state, 0.0)
            winner = 0
            for state in range(count):
                best[state] = ahead[state]
                if best[state] > best[winner]:
                    winner = state
        for token in range(end - first - 1, -1, -1):
            out[first + token] = winner
            winner = back[token, winner]


@kernel
def marginals(
    tables: Tables, batch: Batch, buffer: Array, column: int, moves: Array, states: Any, out: Array
) -> None:
    """Write the probability of each token's being in each state."""
    longest = len(buffer) // tables.width
    alpha, beta, scale = np.empty((longest, len(states))), np.empty((longest, len(states))), np.empty(longest)
    for sentence in range(len(batch.sentences) - 1):
        first, end = batch.sentences[sentence], batch.sentences[sentence + 1]
        if first < end:
            odds = buffer[score(tables, batch, first, end, buffer)]
            exponentiate(odds)
            forward(odds, tables.width, column, moves, states, alpha, scale)
            backward(odds, tables.width, column, moves, states, alpha, scale, beta)
            for token in range(end - first):
                for state in range(len(states)):
                    out[first + token, state] = alpha[token, state] * beta[token, state]


@kernel
def likely_spans(
    tables: Tables,
    batch: Batch,
    buffer: Array,
    moves: Array,
    states: Any,
    roles: Array,
    floor: float,
    spans: Array,
    chances: Array,
) -> int:
    """Write (first, end, CRF) and the probability of each span above `floor`; count those that don't fit too.

    A span is a state whose role opens one (1), then states that continue it (2), then any other. `held` is
    the forward mass of the paths on which the span has lasted so far.
    """
    count, width, longest = len(states), tables.width, len(buffer) // tables.width
    alpha, beta, scale = np.empty((longest, count)), np.empty((longest, count)), np.empty(longest)
    held, extended = np.empty(count), np.empty(count)
    found = 0
    for sentence in range(len(batch.sentences) - 1):
        first, size = batch.sentences[sentence], batch.sentences[sentence + 1] - batch.sentences[sentence]
        odds = buffer[score(tables, batch, first, first + size, buffer)]
        exponentiate(odds)
        for crf in range(len(moves)):
            column, move = crf * (count - 1), moves[crf]
            # The path with no span has weight 1, so here all the others together are below the floor.
            if forward(odds, width, column, move, states, alpha, scale) < floor:
                continue
            backward(odds, width, column, move, states, alpha, scale, beta)
            for start in range(size):
                lasting = 0.0
                for state in range(count):
                    held[state] = alpha[start, state] * (roles[crf, state] == 1)
                    lasting += held[state] * beta[start, state]
                token = start + 1
                while lasting > floor:
                    longer = 0.0
                    for state in range(count if token < size else 0):
                        mass = 0.0
                        if roles[crf, state] == 2:
                            for source in range(count):
                                mass += held[source] * move[source, state]
                            mass *= emission(odds, token * width + column, state, 1.0) * scale[token]
                        extended[state] = mass
                        longer += mass * beta[token, state]
                    if lasting - longer > floor:
                        if found < len(chances):
                            spans[0, found], spans[1, found], spans[2, found] = (
                                first + start,
                                first + token,
                                crf,
                            )
                            chances[found] = min(lasting - longer, 1.0)
                        found += 1
                    for state in range(count):
                        held[state] = extended[state]
                    lasting, token = longer, token + 1
    return found
