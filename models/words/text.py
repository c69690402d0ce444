"""The form in which words are clustered, embedded and looked up."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.models.tokens import Tokens

_FOLDS = ((r"\p{Nd}", "0"), ("0{5,}", "0000"), (r"[\p{Pd}−]", "-"), ("µ", "μ"))


def normalise(words: pa.Array) -> pa.Array:
    """Lower case, one kind of dash, and a number reduced to its length: `0`, `00`, `000` or `0000`."""
    words = pc.utf8_lower(words)
    for pattern, replacement in _FOLDS:
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def sentence_lines(tokens: Tokens, min_tokens: int) -> pa.Array:
    """Each sentence of at least `min_tokens` tokens, as its normalised words with a space between them."""
    sentences = pa.ListArray.from_arrays(tokens.sentences, normalise(tokens.words).take(tokens.word))
    return pc.binary_join(sentences, " ").filter(np.diff(tokens.sentences) >= max(min_tokens, 1))
