"""Abbreviations that a document defines, after Schwartz and Hearst (2003), and where it uses them."""

from typing import NamedTuple

import numpy as np

from medlode.kernels import Array, inline, kernel
from medlode.models.entities.repeats import find_repeats
from medlode.models.tokens import Tokens

_LONGEST_SHORT_FORM = 12  # bytes
_LONGEST_LONG_FORM = 250


class Abbreviations(NamedTuple):
    """Each use of a short form, its definition included, in order. All are token ranges."""

    first: Array
    end: Array
    long_first: Array
    long_end: Array
    # False where the letters do not match, as in "cisplatin (CDDP)": the long form is then the word before.
    spelled: Array


@inline
def _is_letter(byte: int) -> bool:
    return ord("a") <= (byte | 32) <= ord("z")


@inline
def _letters_of_short_form(text: Array, start: int, end: int) -> int:
    """How many letters these bytes have, or 0 if they do not look like a short form."""
    letters = capitals = spaces = 0
    for at in range(start, end):
        byte = text[at]
        if byte == ord("=") or byte == ord("<") or byte == ord(">") or byte == ord("%"):
            return 0
        letters += _is_letter(byte)
        capitals += ord("A") <= byte <= ord("Z")
        spaces += byte == ord(" ")
    return letters if end - start >= 2 and spaces <= min(capitals, 1) else 0


@inline
def _match_letters(text: Array, start: int, end: int, long_end: int, limit: int, words: int) -> int:
    """Find the short form's letters from right to left, the first at the start of a word. -1: no match."""
    opening = start
    while not _is_letter(text[opening]):
        opening += 1
    at = long_end
    for short in range(end - 1, opening - 1, -1):
        plural = short == end - 1 and text[short] == ord("s") and text[short - 1] < ord("a")
        if plural or not _is_letter(text[short]):
            continue
        while True:
            at -= 1
            if at < limit or words == 0:
                return -1
            words -= text[at] == ord(" ")
            if (text[at] | 32) == (text[short] | 32) and (
                short > opening or at == limit or not _is_letter(text[at - 1])
            ):
                break
    return at


@kernel
def _definitions(text: Array, start: Array, end: Array, sentences: Array, out: Array) -> int:
    count = 0
    for sentence in range(len(sentences) - 1):
        first, last = sentences[sentence], sentences[sentence + 1] - 1
        for bracket in range(first + 1, last - 1):
            opener = text[start[bracket]]
            if (opener != ord("(") and opener != ord("[")) or end[bracket - 1] == start[bracket]:
                continue
            short, close, closed = bracket + 1, bracket + 1, False
            while not closed and close < last and end[close] - start[short] <= _LONGEST_SHORT_FORM:
                close += 1
                byte = text[start[close]]
                if byte == ord("(") or byte == ord("["):
                    break
                pause = byte == ord(";") or byte == ord(",")
                closed = (
                    byte == ord(")")
                    or byte == ord("]")
                    or (pause and start[min(close + 1, last)] > end[close])
                )
            letters = _letters_of_short_form(text, start[short], end[close - 1]) if closed else 0
            if not letters:
                continue
            limit = max(start[first], end[bracket - 1] - _LONGEST_LONG_FORM)
            words = min(letters + 5, 2 * letters)
            at = _match_letters(text, start[short], end[close - 1], end[bracket - 1], limit, words)
            spelled = at >= 0 and end[bracket - 1] - at > end[close - 1] - start[short]
            long_first = bracket - 1
            while spelled and start[long_first] > at:
                long_first -= 1
            # The whole word belongs to it, as in "5-hydroxytryptamine (HT)", unless a slash parts two names.
            while (
                long_first > first and end[long_first - 1] == start[long_first] and start[long_first] > limit
            ):
                byte = text[start[long_first - 1]]
                if byte == ord("/") or byte == ord('"'):
                    break
                long_first -= 1
            out[0, count], out[1, count], out[2, count], out[3, count] = short, close, long_first, bracket
            out[4, count] = spelled
            count += 1
    return count


def find_abbreviations(tokens: Tokens) -> Abbreviations:
    """Where a document defines a short form twice, the first definition holds."""
    out = np.empty((5, len(tokens.word) // 3 + 1), np.int32)
    count = _definitions(tokens.text, tokens.start, tokens.end, tokens.sentences, out)
    short_first, short_end, long_first, long_end, spelled = out[:, :count]
    first, end, source = find_repeats(tokens, short_first, short_end)
    return Abbreviations(first, end, long_first[source], long_end[source], spelled[source])
