"""Word embeddings, learnt by gensim's word2vec."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from medlode.models.words.files import Vectors

EPOCHS = 3


def train_vectors(
    text: Path, dimensions: int, min_count: int, max_words: int, seed: int, on_epoch: Callable[[], None]
) -> Vectors:
    """Skip-gram vectors from a file with one sentence a line, most frequent word first.

    The window is narrow, so that words of one kind lie together, not words of one topic. There is one
    thread, because several update the weights in an order that no seed fixes.
    """
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Progress(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            on_epoch()

    model = Word2Vec(
        corpus_file=str(text),
        vector_size=dimensions,
        sg=1,
        window=2,
        alpha=0.04,
        sample=3e-4,
        epochs=EPOCHS,
        min_count=min_count,
        max_final_vocab=max_words,
        seed=seed,
        workers=1,
        callbacks=[Progress()],
    )
    return Vectors(pa.array(model.wv.index_to_key, pa.string()), model.wv.vectors)
