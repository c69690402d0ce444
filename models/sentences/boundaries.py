"""The scanner that finds sentences in UTF-8 text. Every look to either side is bounded, so time is linear."""

from typing import Any

import numpy as np

from medlode.kernels import Array, hash_range, inline, kernel, slot_of
from medlode.models.characters import DIGIT, GREEK, LOWER, SPACE, class_of, decode

# What the model knows of a lower-cased word, as bits.
ABBREVIATION = 1  # its period ends a sentence only before a starter
NEVER_LAST = 2  # "vs.", "Dr."
BEFORE_NUMBER = 4  # a word in its own right, but an abbreviation in "No. 5"
STARTER = 8  # with a capital, it starts a sentence
FUNCTION_WORD = 16  # a letter after it is an initial, as in "by J. Smith"

# What a byte means to the scanner.
_PLAIN, _STOP, _OPEN, _CLOSE, _LINE_BREAK = range(5)
MARKS = np.zeros(256, np.uint8)
for _mark, _bytes in {_STOP: b".?!", _OPEN: b"([", _CLOSE: b")]", _LINE_BREAK: b"\n"}.items():
    MARKS[list(_bytes)] = _mark

# How the text after a stop begins.
_NOTHING, _SMALL_WORD, _SYMBOL_NAME, _NUMBER, _INITIAL, _CAPITALISED, _ACRONYM, _STARTER = range(8)

LONGEST_WORD = 24
_LONGEST_ASIDE = 200
_PERIOD, _HYPHEN, _COMMA, _COLON, _BLANK, _CARET, _NEWLINE, _RETURN = b".-,: ^\n\r"
_PARENTHESIS, _PARENTHESIS_END, _BRACKET, _BRACKET_END = b"()[]"
_COPYRIGHT, _BULLET = map(ord, "©•")


@inline
def _is_small(byte: int) -> bool:
    return 97 <= byte <= 122


@inline
def _is_letter(byte: int) -> bool:
    return _is_small(byte | 32)


@inline
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inline
def _is_quote(code: int) -> bool:
    return code == 34 or code == 39 or 0x2018 <= code <= 0x201D


@kernel
def _known(text: Array, start: int, end: int, table: Array, flags: Array, scratch: Array) -> int:
    if end - start > LONGEST_WORD:
        return 0
    for at in range(start, end):
        scratch[at - start] = text[at] | 32 if _is_letter(text[at]) else text[at]
    return flags[slot_of(table, hash_range(scratch, 0, end - start))]


@inline
def _skip_spaces(text: Array, at: int, limit: int, classes: Array) -> int:
    while at < limit:
        code, size = decode(text, at)
        if class_of(classes, code) != SPACE:
            break
        at += size
    return at


@inline
def _word_start(text: Array, first: int, end: int) -> int:
    """Where the letters, digits and inner periods that end at `end` begin."""
    at = end
    while at > max(first, end - LONGEST_WORD - 1):
        byte = text[at - 1]
        accented = byte >= 0xC3 or (byte >= 0x80 and at - 2 >= first and 0xC3 <= text[at - 2] < 0xE0)
        if not (_is_letter(byte) or _is_digit(byte) or byte == _PERIOD or accented):
            break
        at -= 1
    return at


@kernel
def _opening(
    text: Array, at: int, limit: int, classes: Array, table: Array, flags: Array, scratch: Array
) -> int:
    """How the text at `at` begins, after any opening brackets and quotation marks."""
    code, size = decode(text, at)
    for _ in range(3):
        if (code in (_PARENTHESIS, _BRACKET) or _is_quote(code)) and at + size < limit:
            at += size
            code, size = decode(text, at)
    kind = class_of(classes, code)
    if kind == DIGIT:
        return _NUMBER
    if kind == GREEK or code in (_COPYRIGHT, _BULLET, _CARET):
        return _SYMBOL_NAME
    if kind < LOWER:
        return _NOTHING
    end = at + size
    while end < min(limit, at + LONGEST_WORD + 1) and _is_small(text[end]):
        end += 1
    after = text[end] if end < limit else _BLANK
    mixed = _is_letter(after) or _is_digit(after)
    if kind == LOWER:
        is_prefix = (after == _HYPHEN and end - at <= 5) or (after == _PARENTHESIS_END and end - at <= 4)
        return _SYMBOL_NAME if (mixed and end - at <= 6) or is_prefix else _SMALL_WORD
    if end == at + size and after == _PERIOD:
        genus = end + 2 < limit and _is_small(text[end + 2])
        return _ACRONYM if genus else _INITIAL
    if mixed or (end == at + size and after != _BLANK):
        return _ACRONYM
    return _STARTER if _known(text, at, end, table, flags, scratch) & STARTER else _CAPITALISED


@kernel
def _period_ends(
    text: Array, first: int, stop: int, opening: int, table: Array, flags: Array, scratch: Array
) -> bool:
    """Whether the period at `stop` ends the sentence that began at `first`."""
    start = _word_start(text, first, stop)
    length = stop - start
    if length == 0:  # after a bracket or a symbol
        return opening != _SMALL_WORD or (stop > first and text[stop - 1] == _PARENTHESIS_END)
    dotted = length > 2 and text[stop - 2] == _PERIOD and _is_letter(text[stop - 1])
    in_capitals = length > 1 and not dotted and not _is_small(text[stop - 1])  # "CF." is not "cf."
    known = 0 if in_capitals else _known(text, start, stop, table, flags, scratch)
    before = text[start - 2] if start - 2 >= first and text[start - 1] == _BLANK else 0
    if length <= 2 and (start == first or before == _COLON) and (length == 1 or _is_digit(text[start])):
        return False  # the number of a list item, or an initial
    if known & NEVER_LAST or (known & BEFORE_NUMBER and opening == _NUMBER):
        return False
    if known & ABBREVIATION or dotted:
        return opening == _STARTER
    is_author = length <= 5 and 65 <= text[start] <= 90 and not in_capitals
    if is_author and opening in (_CAPITALISED, _ACRONYM) and text[stop + 2] == _PARENTHESIS:
        return False  # "Musca domestica L. (Diptera)"
    if length == 1 and _is_letter(text[start]):
        if opening in (_STARTER, _ACRONYM):
            return True
        if opening in (_SMALL_WORD, _INITIAL):
            return False
        if before == 0:
            return text[start - 1] != _PARENTHESIS and text[start - 1] != _BRACKET
        if before in (_COMMA, _PERIOD):
            return False
        previous = _word_start(text, first, start - 1)
        if _known(text, previous, start - 1, table, flags, scratch) & FUNCTION_WORD:
            return False
        is_name = not _is_small(text[previous]) and _is_small(before) and _is_letter(text[previous])
        return not (is_name and opening == _CAPITALISED and previous > first)
    if opening == _SMALL_WORD:  # a gene's name may start a sentence, but a shortened word is likelier
        return length >= 7 and _is_small(text[start])
    return True


@inline
def _aside_closes(text: Array, at: int, limit: int, marks: Array) -> bool:
    """Whether a bracket that is open at `at` closes soon. One that does not was a slip."""
    depth = 1
    for ahead in range(at, min(limit, at + _LONGEST_ASIDE)):
        depth += (marks[text[ahead]] == _OPEN) - (marks[text[ahead]] == _CLOSE)
        if depth == 0:
            return True
    return False


@inline
def _end_of_stop(text: Array, stop: int, limit: int) -> int:
    """Past the closing brackets, quotation marks and footnote numbers (`shown.^1,2`) after a stop."""
    end = stop + 1
    footnotes = stop > 1 and _is_small(text[stop - 1]) and _is_small(text[stop - 2])
    while end < min(limit, stop + LONGEST_WORD):
        code, size = decode(text, end)
        in_footnote = _is_digit(code) or code == _CARET or ((code in (_COMMA, _HYPHEN)) and end > stop + 1)
        if not (code in (_PARENTHESIS_END, _BRACKET_END) or _is_quote(code) or (footnotes and in_footnote)):
            break
        end += size
    return end


@kernel
def sentence_end(
    text: Array,
    first: int,
    limit: int,
    marks: Array,
    classes: Array,
    table: Array,
    flags: Array,
    scratch: Array,
) -> int:
    """The byte after the sentence that starts at `first`, or `limit`."""
    depth = 0
    at = first
    while at < limit:
        mark = marks[text[np.uint64(at)]]
        at += 1
        if mark == _PLAIN:
            continue
        if mark == _OPEN:
            depth += at - 1 > first  # brackets around a whole translated title are no aside
        elif mark == _CLOSE:
            depth = max(depth - 1, 0)
        elif mark == _LINE_BREAK:
            if at + 1 < limit and (
                text[at] == _NEWLINE or (text[at] == _RETURN and text[at + 1] == _NEWLINE)
            ):
                return at
        else:
            stop = at - 1
            end = _end_of_stop(text, stop, limit)
            following = _skip_spaces(text, end, limit, classes)
            if following == limit:
                return limit
            joined = following == end
            if joined and not (stop - first > 2 and _is_small(text[stop - 1]) and 65 <= text[at] <= 90):
                continue
            opening = _opening(text, following, limit, classes, table, flags, scratch)
            if opening == _NOTHING or (opening != _STARTER and (joined or _is_digit(text[end - 1]))):
                continue
            if text[end - 1] == _COMMA or (depth and _aside_closes(text, at, limit, marks) and end == at):
                continue
            if text[stop] != _PERIOD:
                if opening != _SMALL_WORD and (opening == _STARTER or marks[text[end - 1]] != _CLOSE):
                    return end
            elif _period_ends(text, first, stop, opening, table, flags, scratch):
                return end
    return limit


@inline
def _characters(text: Array, start: int, end: int) -> int:
    count = 0
    for at in range(np.uint64(start), np.uint64(end)):
        count += text[at] & 0xC0 != 0x80
    return count


@inline
def _trim_end(text: Array, end: int, classes: Array) -> int:
    """Back from `end` over spaces. Something that is no space lies before them."""
    while True:
        last = end - 1
        while text[last] & 0xC0 == 0x80:
            last -= 1
        if class_of(classes, decode(text, last)[0]) != SPACE:
            return end
        end = last


@kernel
def find_sentences(
    text: Array,
    offsets: Array,
    cuts: Array,
    cut_bounds: Array,
    marks: Array,
    classes: Array,
    table: Array,
    flags: Array,
    scratch: Array,
    out: Array,
) -> int:
    """Fill the rows of `out` with (string, start, end) in code points, and return how many.

    No sentence of string s crosses the code points `cuts[cut_bounds[s]:cut_bounds[s + 1]]`, which ascend.
    """
    count = 0
    for row in range(len(offsets) - 1):
        at: Any = np.int64(offsets[row])
        last: Any = np.int64(offsets[row + 1])
        char = 0
        for cut in range(cut_bounds[row], cut_bounds[row + 1] + 1):
            limit = last
            if cut < cut_bounds[row + 1]:
                limit, missing = at, cuts[cut] - char
                while limit < last and (missing > 0 or text[limit] & 0xC0 == 0x80):
                    step = min(max(missing, 1), last - limit)
                    missing -= _characters(text, limit, limit + step)
                    limit += step
            while at < limit:
                first = end = _skip_spaces(text, at, limit, classes)
                char += _characters(text, at, first)
                if first < limit:
                    end = sentence_end(text, first, limit, marks, classes, table, flags, scratch)
                    end = _trim_end(text, end, classes)
                    out[count, 0], out[count, 1] = row, char
                    char += _characters(text, first, end)
                    out[count, 2] = char
                    count += 1
                at = end
    return count
