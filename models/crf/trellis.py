"""The forward-backward algorithm, for up to eight CRFs at once: one in each lane of a vector."""

from typing import Any, NamedTuple

import numpy as np

from medlode.kernels import Array, inline
from medlode.simd import LANES, load, spread, store

_LOG2_E = np.float32(1.4426950408889634)
_LIMIT = np.float32(80.0)  # exp of this still fits a float32


class Trellis(NamedTuple):
    """Room for one sentence. `alpha * beta` is the probability of a token's being in a state."""

    moves: Array  # [from, to, lane]: the odds of a transition against staying in the first state
    alpha: Array  # [token, state, lane]
    beta: Array
    scale: Array  # [token, lane]: the factor that keeps `alpha` in range
    states: tuple[int, ...]  # an item per state: its length is known when compiling, which unrolls the loops

    @classmethod
    def of(cls, transitions: list[Array], states: int, longest: int) -> "Trellis":
        moves = np.zeros((states, states, LANES))
        moves[0, 0] = 1  # a lane without a CRF stays in the first state
        for lane, own in enumerate(transitions):
            moves[: len(own), : len(own), lane] = np.exp(own - own[0, 0])
        alpha, beta = np.empty((2, longest, states, LANES))
        return cls(moves, alpha, beta, np.empty((longest, LANES)), (0,) * states)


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
def _odds(odds: Array, origin: int, crfs: int, count: int, token: int, state: int) -> Any:
    """Lanes beyond the CRFs get their neighbours' values, which their `moves` make harmless."""
    return load(odds, origin + (token * (count - 1) + state - 1) * crfs) if state else spread(1.0)


@inline
def forward_backward(trellis: Trellis, odds: Array, origin: int, crfs: int, size: int) -> None:
    """`odds` holds, from `origin`, the exponentiated scores [token, state, CRF] of `size` tokens."""
    moves, alpha, beta, scale, states = trellis
    count, total = len(states), spread(1.0)
    for token in range(size):
        factor, total = spread(1.0) / total, spread(0.0)
        store(scale, token * LANES, factor)
        for state in range(count):
            mass = spread(1.0)
            if token:
                before = (token - 1) * count
                mass = load(alpha, before * LANES) * load(moves, state * LANES)
                for source in range(1, count):
                    move = load(moves, (source * count + state) * LANES)
                    mass = mass + load(alpha, (before + source) * LANES) * move
            mass = mass * (_odds(odds, origin, crfs, count, token, state) * factor)
            store(alpha, (token * count + state) * LANES, mass)
            total = total + mass
    for state in range(count if size else 0):
        store(beta, ((size - 1) * count + state) * LANES, spread(1.0) / total)
    for token in range(size - 1, 0, -1):
        for source in range(count):
            mass = spread(0.0)
            for state in range(count):
                ahead = load(beta, (token * count + state) * LANES) * _odds(
                    odds, origin, crfs, count, token, state
                )
                mass = mass + ahead * load(moves, (source * count + state) * LANES)
            store(beta, ((token - 1) * count + source) * LANES, mass * load(scale, token * LANES))
