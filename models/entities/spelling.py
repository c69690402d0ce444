"""Features of a word's spelling: affixes, character n-grams, shapes and patterns."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array, hash_range, kernel, mix, string_buffers
from medlode.models.characters import DIGIT, SYMBOL, character_classes, class_of, decode
from medlode.models.crf.features import column, feature

_LONGEST = 32  # n-grams come from a word's last characters, which say the most about a chemical
_SHAPE_LENGTH = 8

_ELEMENT = (
    "(?:A[glrsu]|B[aeir]?|C[adelorsu]?|Dy|E[ru]|Fe?|G[ade]|H[efgo]?|I[nr]?|Kr?|L[aiu]|M[gno]|N[abdei]?|Os?"
    "|P[bdortu]?|R[abehu]|S[bceimnr]?|T[abcehilm]|U|V|W|Xe|Yb?|Z[nr])"
)
_AMINO_ACID = "ala|arg|asn|asp|cys|gln|glu|gly|his|ile|leu|lys|met|phe|pro|ser|thr|trp|tyr|val"
_GREEK_NAME = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|pi|sigma|tau|omega"
ORTHOGRAPHY = {
    "capitalised": r"^\p{Lu}",
    "capitals": r"^\p{Lu}{2,}$",
    "plural capitals": r"\p{Lu}s$",
    "inner capital": r"\p{Ll}\p{Lu}",
    "no vowel": r"^[b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]+$",
    "element": f"^{_ELEMENT}$",
    "formula": f"^{_ELEMENT}{{2,}}$",
    "amino acid": f"(?i)^(?:{_AMINO_ACID})$",
    "bases": r"^[ACGTU]{3,}$",
}
NUMERALS = {
    "roman": r"^(?:[IVX]{1,4}|i{1,3}|iv|vi{0,3})$",
    "greek": rf"(?i)^(?:\p{{Greek}}|{_GREEK_NAME})$",
}


def patterns(words: pa.Array, named: Mapping[str, str], reach: int) -> list[Array]:
    return [
        column(name, np.asarray(pc.match_substring_regex(words, pattern).cast(pa.int8())), reach)
        for name, pattern in named.items()
    ]


@kernel
def _pieces(data: Array, offsets: Array, reach: int, affixes: Array, ngrams: Array) -> None:
    """Pieces are counted in bytes, which are characters in nearly every word."""
    for word in range(len(affixes)):
        start, end = offsets[word], offsets[word + 1]
        for size in range(1, min(end - start, 6)):
            affixes[word, size - 1] = feature(1, hash_range(data, end - size, end), reach if size == 3 else 0)
            affixes[word, size + 4] = feature(2, hash_range(data, start, start + size), 0)
        count = 0
        for at in range(max(start, end - _LONGEST), end):
            for size in range(2, min(end - at, 4) + 1):
                ngrams[word, count] = feature(3, hash_range(data, at, at + size), 0)
                count += 1


def pieces(lowered: pa.Array, reach: int = 0) -> tuple[Array, Array]:
    """[word, column] features: prefixes and suffixes of 1 to 5 characters, and n-grams of 2 to 4.

    Only the suffix of three characters has the given reach.
    """
    affixes, ngrams = (
        np.zeros((len(lowered), 10), np.uint64),
        np.zeros((len(lowered), 3 * _LONGEST), np.uint64),
    )
    _pieces(*string_buffers(lowered), reach, affixes, ngrams)
    return affixes, ngrams


@kernel
def _shapes(data: Array, offsets: Array, classes: Array, out: Array) -> None:
    for word in range(out.shape[1]):
        full = brief = np.uint64(1)
        at, length, previous = offsets[word], 0, -1
        while at < offsets[word + 1]:
            code, size = decode(data, at)
            kind = class_of(classes, code)
            shown = code + 8 if kind == SYMBOL else kind
            if length < _SHAPE_LENGTH:
                full = mix(full, shown)
            if shown != previous:
                brief = mix(brief, shown)
            at, length, previous = at + size, length + 1, shown
        out[0, word], out[1, word] = full, brief
        out[2, word] = min(length, 9) if previous == DIGIT else 0
        out[3, word] = min(length, 10 + length // 4, 16)


def shapes(words: pa.Array) -> Array:
    """Rows of word class (`Aaaa`), brief word class (`Aa`), number class (its digits, else 0) and length."""
    out = np.empty((4, len(words)), np.uint64)
    _shapes(*string_buffers(words), character_classes(), out)
    return out
