"""Forward-backward and Viterbi over the word states of an HMM whose segment boundaries are known.

A model is four tables: transitions inside a segment `[type, state, state]`, transitions across a boundary
`[type, state, type, state]`, and emissions of words and of tags `[type, state, symbol]`. State 0 of the last
type stands for both ends of a sentence. `allowed[word, state]` says which states a word may be in.
"""

import numpy as np

from medlode.kernels import Array, inline, kernel

WORD, TAG, TYPE, OPENS = range(4)  # the columns of a word; OPENS is 1 for the first of a segment
Model = tuple[Array, ...]


@inline
def _arc(model: Model, words: Array, at: int, first: int, before: int, state: int) -> float:
    """The probability of moving to `state` and emitting word `at` there."""
    inside, across, emitted, tags = model
    kind = words[at, TYPE]
    if at == first or words[at, OPENS]:
        move = across[words[at - 1, TYPE] if at > first else -1, before, kind, state]
    else:
        move = inside[kind, before, state]
    return move * emitted[kind, state, words[at, WORD]] * tags[kind, state, words[at, TAG] % tags.shape[2]]


@kernel
def _forward(model: Model, words: Array, first: int, end: int, allowed: Array, best: np.bool_) -> tuple:
    """The scaled probability of reaching each state, over all paths or the best one, and the scales.

    Row 0 is the sentence's start, and the last row its end. The third result points back along the best path.
    """
    states = allowed.shape[1]
    reached = np.zeros((end - first + 2, states))
    back = np.zeros((end - first + 2, states), np.int32)
    scales = np.ones(end - first + 2)
    reached[0, 0] = 1.0
    for row in range(1, end - first + 2):
        at = first + row - 1
        total = 0.0
        for state in range(states if at < end else 1):
            if at < end and not allowed[at, state]:
                continue
            for before in range(states):
                chance = reached[row - 1, before]
                if chance > 0:
                    if at < end:
                        chance *= _arc(model, words, at, first, before, state)
                    else:
                        chance *= model[1][words[at - 1, TYPE], before, -1, 0]
                    if not best:
                        reached[row, state] += chance
                    elif chance > reached[row, state]:
                        reached[row, state], back[row, state] = chance, before
            total += reached[row, state]
        scales[row] = max(total, 1e-300)
        for state in range(states):
            reached[row, state] /= scales[row]
    return reached, scales, back


@kernel
def expect(model: Model, words: Array, bounds: Array, allowed: Array, counts: Model) -> None:
    """Add the expected use of each of the model's entries to `counts`."""
    inside, across, emitted, tags = counts
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        reached, scales, _ = _forward(model, words, first, end, allowed, np.bool_(False))
        ahead = np.zeros(reached.shape)
        for state in range(allowed.shape[1]):
            ahead[-2, state] = model[1][words[end - 1, TYPE], state, -1, 0] / scales[-1]
            across[words[end - 1, TYPE], state, -1, 0] += reached[-2, state] * ahead[-2, state]
        for at in range(end - 1, first - 1, -1):
            row, kind = at - first + 1, words[at, TYPE]
            for state in range(allowed.shape[1]):
                for before in range(allowed.shape[1] if reached[row, state] > 0 else 0):
                    if reached[row - 1, before] > 0:
                        onward = (
                            _arc(model, words, at, first, before, state) * ahead[row, state] / scales[row]
                        )
                        ahead[row - 1, before] += onward
                        use = reached[row - 1, before] * onward
                        if at == first or words[at, OPENS]:
                            across[words[at - 1, TYPE] if at > first else -1, before, kind, state] += use
                        else:
                            inside[kind, before, state] += use
                        emitted[kind, state, words[at, WORD]] += use
                        tags[kind, state, words[at, TAG] % tags.shape[2]] += use


@kernel
def decode(model: Model, words: Array, bounds: Array, allowed: Array, path: Array, chance: Array) -> None:
    """Fill in each word's state on the best path, and that path's share of its sentence's probability."""
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        _, all_scales, _ = _forward(model, words, first, end, allowed, np.bool_(False))
        _, scales, back = _forward(model, words, first, end, allowed, np.bool_(True))
        share, state = 0.0, 0
        for row in range(len(scales) - 1, 0, -1):
            share += np.log(scales[row] / all_scales[row])
            state = back[row, state]
            if row > 1:
                path[first + row - 2] = state
        chance[sentence] = np.exp(share)
