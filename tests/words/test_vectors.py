import numpy as np
import pyarrow as pa

from medlode.models.words.counts import count_words, most_frequent
from medlode.models.words.vectors import train_vectors, write_shuffled


def test_words_of_one_kind_lie_together(tmp_path):
    ranks = np.random.default_rng(0).integers(60, size=(20_000, 6))
    lines = pa.array(
        [" ".join(f"{kind}{rank}" for kind, rank in zip("abcdef", row, strict=True)) for row in ranks]
    )
    text = write_shuffled([lines], tmp_path / "text")
    words, values = train_vectors(text, most_frequent(count_words(lines), 1, 1000), 10, 0, lambda: None)
    values = values / np.linalg.norm(values, axis=1, keepdims=True)
    kinds = np.array([word[0] for word in words.to_pylist()])
    assert (kinds[np.argsort(values @ values.T)[:, -2]] == kinds).mean() > 0.7  # by chance, a sixth
