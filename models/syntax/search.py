"""Viterbi for CRFs with many states, where few are in the running at any one token."""

import numpy as np

from medlode.kernels import Array, kernel
from medlode.models.crf.decoder import Decoder
from medlode.models.crf.lattice import Batch, Tables, score


@kernel
def _viterbi(tables: Tables, batch: Batch, buffer: Array, moves: Array, lead: Array, out: Array) -> None:
    """`best[token, state]` is the score of the best path to there, less that of the last token's leader."""
    count = len(moves)
    best = np.empty((len(buffer) // tables.width, count), np.float32)
    for sentence in range(len(batch.sentences) - 1):
        first, size = batch.sentences[sentence], batch.sentences[sentence + 1] - batch.sentences[sentence]
        scores = buffer[score(tables, batch, first, first + size, buffer)]
        leader, top = 0, np.float32(0)
        for token in range(size):
            here, before = np.uint64(token), np.uint64(max(token - 1, 0))
            for state in range(count):
                best[here, state] = moves[np.uint64(leader), state] if token else np.float32(0)
            for source in range(count if token else 0):
                behind = best[before, source] - top
                if behind + lead[np.uint64(leader), source] > 0:
                    for state in range(count):
                        best[here, state] = max(best[here, state], behind + moves[source, state])
            for state in range(count - 1):
                best[here, state + 1] += scores[np.uint64(token * tables.width + state)]
            leader, top = 0, best[here, 0]
            for state in range(count):
                if best[here, state] > top:
                    leader, top = state, best[here, state]
        for token in range(size - 1, -1, -1):
            out[first + token] = leader
            target, top = np.uint64(leader), np.float32(-np.inf)
            for source in range(count if token else 0):
                through = best[np.uint64(token - 1), source] + moves[source, target]
                if through > top:
                    leader, top = source, through


def best_states(decoder: Decoder, batch: Batch) -> Array:
    """What `Decoder.viterbi` gives, but skipping each state that no transition can lift past the leader."""
    moves = decoder.crfs[0].transitions.astype(np.float32)
    lead = (moves[None, :, :] - moves[:, None, :]).max(2)  # [leader, other]: the most the other can catch up
    out = np.empty(len(batch.row), np.int32)
    _viterbi(decoder.tables, batch, decoder.buffer(batch), moves, lead, out)
    return out
