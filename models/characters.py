"""Character classes, and UTF-8 decoding for kernels."""

import unicodedata
from functools import cache

import numpy as np

from medlode.kernels import Array, inline

SPACE, SYMBOL, GREEK, DIGIT, LOWER, UPPER = range(6)
_CLASS_OF_CATEGORY = {
    **dict.fromkeys(("Zs", "Zl", "Zp", "Cc", "Cf"), SPACE),
    **dict.fromkeys(("Ll", "Lo", "Mn"), LOWER),
    **dict.fromkeys(("Lu", "Lt"), UPPER),
    "Nd": DIGIT,
}
_CLASSIFIED = 0x3001  # up to the ideographic space; later characters are symbols


@cache
def character_classes() -> Array:
    """The class of each code point, for `class_of`."""
    classes = [_CLASS_OF_CATEGORY.get(unicodedata.category(chr(code)), SYMBOL) for code in range(_CLASSIFIED)]
    table = np.array([*classes, SYMBOL], np.uint8)
    table[0x391:0x3CA] = table[ord("µ")] = GREEK
    return table


@inline
def class_of(classes: Array, code: int) -> int:
    return classes[np.uint64(min(code, _CLASSIFIED))]


@inline
def decode(text: Array, at: int) -> tuple[int, int]:
    """The code point that starts at byte `at` of valid UTF-8, and its length in bytes."""
    code = np.int64(text[np.uint64(at)])
    size = 1
    if code >= 0x80:
        size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        code &= 0x7F >> size
        for following in range(at + 1, at + size):
            code = code << 6 | text[following] & 0x3F
    return code, size  # type: ignore[return-value]
