"""Kernels that turn scores into answers: the best path, marginals, and the probabilities of spans."""

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.crf.lattice import Batch, Tables, score
from medlode.models.crf.trellis import Trellis, exponentiate, forward_backward
from medlode.simd import LANES, load, spread, store


@kernel
def viterbi(
    tables: Tables, batch: Batch, buffer: Array, crf: int, crfs: int, transitions: Array, out: Array
) -> None:
    """Write each token's state on the best path of one of the CRFs."""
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
                ahead[state] = top + (scores[token * tables.width + (state - 1) * crfs + crf] if state else 0)
            winner = 0
            for state in range(count):
                best[state] = ahead[state]
                if best[state] > best[winner]:
                    winner = state
        for token in range(end - first - 1, -1, -1):
            out[first + token] = winner
            winner = back[token, winner]


@inline
def _fill(tables: Tables, batch: Batch, buffer: Array, crf: int, trellis: Trellis, sentence: int) -> int:
    """Fill the trellis of a sentence, with a CRF in the first lane. Returns where its odds start."""
    first, end = batch.sentences[sentence], batch.sentences[sentence + 1]
    scores = score(tables, batch, first, end, buffer)
    exponentiate(buffer[scores])
    forward_backward(
        trellis, buffer, scores.start + crf, tables.width // (len(trellis.states) - 1), end - first
    )
    return scores.start + crf


@kernel
def marginals(tables: Tables, batch: Batch, buffer: Array, crf: int, trellis: Trellis, out: Array) -> None:
    """Write the probability of each token's being in each state."""
    for sentence in range(len(batch.sentences) - 1):
        _fill(tables, batch, buffer, crf, trellis, sentence)
        first = batch.sentences[sentence]
        for token in range(batch.sentences[sentence + 1] - first):
            for state in range(out.shape[1]):
                out[first + token, state] = trellis.alpha[token, state, 0] * trellis.beta[token, state, 0]


@kernel
def likely_spans(
    tables: Tables,
    batch: Batch,
    buffer: Array,
    crf: int,
    trellis: Trellis,
    roles: Array,
    floor: float,
    spans: Array,
    chances: Array,
) -> int:
    """Write (first, end, CRF) and the probability of each span above `floor`, for eight CRFs from `crf`.

    A span is a state that opens one, then states that continue it, then any other; `roles` is 1 at
    [opens or continues, state, lane]. Returns the count, with the spans that found no room.
    """
    moves, alpha, beta, scale, states = trellis
    count, found = len(states), 0
    crfs = tables.width // (count - 1)
    opening, held, extended = np.empty(LANES), np.empty(count), np.empty(count)
    for sentence in range(len(batch.sentences) - 1):
        origin = _fill(tables, batch, buffer, crf, trellis, sentence)
        first, size = batch.sentences[sentence], batch.sentences[sentence + 1] - batch.sentences[sentence]
        for start in range(size):
            opens = spread(0.0)
            for state in range(1, count):
                at = (start * count + state) * LANES
                opens = opens + load(alpha, at) * load(beta, at) * load(roles, state * LANES)
            store(opening, 0, opens)
            for lane in range(min(crfs - crf, LANES)):
                lasting, token = opening[lane], start + 1
                if lasting <= floor:
                    continue
                for state in range(count):  # the forward mass of the paths on which the span has lasted
                    held[state] = alpha[start, state, lane] * roles[0, state, lane]
                while lasting > floor:
                    longer = extended[0] = 0.0
                    for state in range(1, count if token < size else 0):
                        mass = 0.0
                        for source in range(count):
                            mass += held[source] * moves[source, state, lane]
                        odds = buffer[origin + token * tables.width + (state - 1) * crfs + lane]
                        extended[state] = mass * odds * scale[token, lane] * roles[1, state, lane]
                        longer += extended[state] * beta[token, state, lane]
                    if lasting - longer > floor:
                        if found < len(chances):
                            spans[found, 0], spans[found, 1], spans[found, 2] = (
                                first + start,
                                first + token,
                                crf + lane,
                            )
                            chances[found] = min(lasting - longer, 1.0)
                        found += 1
                    for state in range(count):
                        held[state] = extended[state]
                    lasting, token = longer, token + 1
    return found
