"""Word embeddings, learnt by gensim's word2vec."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import hash_strings, string_buffers
from medlode.models.words.files import Vectors

EPOCHS = 3
_PILES = 128


class Text(NamedTuple):
    path: Path  # one sentence a line
    tokens: int


def _as_bytes(lines: pa.Array) -> memoryview:
    data, offsets = string_buffers(pc.binary_join_element_wise(lines, "", "\n"))
    return data[offsets[0] : offsets[-1]].data


def write_shuffled(batches: Iterable[pa.Array], path: Path) -> Text:
    """Write each distinct line once, in the order of their hashes, holding only a small share in memory.

    That order mixes the topics, as stochastic descent needs, and does not depend on the order of the input.
    """
    tokens = 0
    with ExitStack() as files, path.open("wb") as out:
        piles = [files.enter_context(TemporaryFile(dir=path.parent)) for _ in range(_PILES)]
        for lines in batches:
            pile_of = (hash_strings(lines) >> np.uint64(32)) % _PILES
            for number in np.unique(pile_of):
                piles[number].write(_as_bytes(lines.filter(pile_of == number)))
        for pile in piles:
            pile.seek(0)
            lines = pc.unique(pa.array(pile.read().split(b"\n")[:-1], pa.string()))
            pile.close()
            out.write(_as_bytes(lines.take(np.argsort(hash_strings(lines)))))
            tokens += len(lines) + int(np.sum(pc.count_substring(lines, " ").to_numpy()))
    return Text(path, tokens)


def train_vectors(
    text: Text, vocabulary: pa.Table, dimensions: int, seed: int, on_epoch: Callable[[], None]
) -> Vectors:
    """A skip-gram vector for each row of a table of word counts.

    The window is narrow, so that words of one kind lie together, not words of one topic. There is one
    thread, because several update the weights in an order that no seed fixes.
    """
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Progress(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            on_epoch()

    model = Word2Vec(
        vector_size=dimensions, sg=1, window=2, alpha=0.04, sample=3e-4, min_count=1, seed=seed, workers=1
    )
    words = vocabulary["key"].to_pylist()
    model.build_vocab_from_freq(dict(zip(words, vocabulary["count"].to_pylist(), strict=True)))
    model.train(corpus_file=str(text.path), total_words=text.tokens, epochs=EPOCHS, callbacks=[Progress()])
    return Vectors(vocabulary["key"].combine_chunks(), model.wv[words])
