"""The text of checked XML: markup goes, references are decoded, and an exponent stays an exponent."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats import limits
from medlode.formats.xml.syntax import (
    AMPERSAND,
    BANG,
    CDATA_END,
    CDATA_START,
    CLASSES,
    GREATER,
    LESS,
    LINE_FEED,
    OPEN_BRACKET,
    PLAIN,
    QUESTION,
    RETURN,
    SLASH,
    SPACE,
    VALUE,
    after_name,
    after_special,
    integer,
    local_name,
    look_up,
    name_table,
    reference,
)
from medlode.kernels import Array, hash_strings, inline, kernel

_SUP, _BLOCK, _MSUP, _MSUBSUP = 1, 2, 3, 4
_ROLES = {"sup": _SUP, "msup": _MSUP, "msubsup": _MSUBSUP} | dict.fromkeys(
    ("p", "br", "break", "list-item", "def-item", "td", "th"), _BLOCK
)
# The kernel marks raised text with control characters, which XML cannot hold, and `_tidy` settles them.
_SUP_START, _SUP_END, _MATH_EXPONENT = 1, 2, 3
_NUMBER_AHEAD = "[ \t\r\n]*+(?=[-+−–‐‑]?[0-9])"
_POWER = re.compile("\x01(?<=[0-9]\x01)" + _NUMBER_AHEAD)
_MATH_POWER = re.compile("(?<=[0-9])[ \t\r\n]*+\x03" + _NUMBER_AHEAD)


@cache
def _roles() -> Array:
    return name_table(hash_strings(pa.array(list(_ROLES))), list(_ROLES.values()))


def texts(data: Array, starts: Array, ends: Array, entities: Array) -> pa.Array:
    """The text of elements or attribute values, without white space at the ends."""
    out = np.empty((ends - starts).sum(), np.uint8)
    offsets = np.zeros(len(starts) + 1, np.int32)
    untidy = np.zeros(len(starts), np.bool_)
    children_to_exponent = np.zeros(limits.DEPTH + 1, np.int64)
    _strip_markup(data, starts, ends, entities, _roles(), children_to_exponent, out, offsets, untidy)
    strings = pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(out))
    if untidy.any():
        mask = pa.array(untidy)
        tidied = pa.array(map(_tidy, strings.filter(mask).to_pylist()), pa.string())
        strings = pc.replace_with_mask(strings, mask, tidied)
    return strings


def _tidy(text: str) -> str:
    """Write `^` between a digit and a raised number, and one space for a line break and its indentation."""
    text = _POWER.sub("^", text.replace("\x02\x01", ""))
    if "\x03" in text:
        text = _MATH_POWER.sub("^", text.replace("\x02", ""))
    text = text.replace("\x01", "").replace("\x02", "").replace("\x03", "").replace("\r", "\n")
    return " ".join(filter(None, (line.strip(" \t") for line in text.split("\n"))))


@inline
def _put_code_point(out: Array, size: int, code: int) -> int:
    if code < 0x80:
        out[size] = code
        return size + 1
    following = 1 + (code >= 0x800) + (code >= 0x10000)
    out[size] = (0xFF80 >> following) & 0xFF | code >> 6 * following
    for at in range(following):
        out[size + following - at] = 0x80 | (code >> 6 * at) & 0x3F
    return size + following + 1


@inline
def _copy_plain(data: Array, start: int, end: int, out: Array, size: int) -> int:
    """Copy up to the first markup or control character, and return how many bytes that was."""
    for offset in range(end - start):
        byte = data[np.uint64(start + offset)]
        if not CLASSES[byte] & PLAIN:
            return offset
        out[np.uint64(size + offset)] = byte
    return end - start


@inline
def _after_tag(data: Array, at: int) -> int:
    while data[np.uint64(at)] != GREATER:
        byte = data[np.uint64(at)]
        at += 1
        if not CLASSES[byte] & VALUE:  # in a checked tag, only a quotation mark
            while data[np.uint64(at)] != byte:
                at += 1
            at += 1
    return at + 1


@inline
def _tag(data: Array, at: int, depth: int, roles: Array, children_to_exponent: Array) -> tuple[int, int, int]:
    """The position and the depth after a tag, and the mark that it leaves in the text (0: none)."""
    closes = data[at + 1] == SLASH
    name = at + 1 + closes
    name_end = after_name(data, name)
    role = look_up(roles, local_name(data, name, name_end))
    at = _after_tag(data, name_end)
    mark = LINE_FEED if role == _BLOCK else 0
    if closes:
        return at, depth - 1, _SUP_END if role == _SUP else mark
    children_to_exponent[depth] -= 1
    if children_to_exponent[depth] == 0:
        mark = _MATH_EXPONENT
    if data[at - 2] == SLASH:
        return at, depth, mark
    children_to_exponent[depth + 1] = 2 if role == _MSUP else 3 if role == _MSUBSUP else 0
    return at, depth + 1, _SUP_START if role == _SUP else mark


@kernel
def _strip_markup(
    data: Array,
    starts: Array,
    ends: Array,
    entities: Array,
    roles: Array,
    children_to_exponent: Array,
    out: Array,
    offsets: Array,
    untidy: Array,
) -> None:
    size = depth = integer(0)
    for row in range(len(starts)):
        at, end, first = integer(starts[row]), integer(ends[row]), size
        while at < end:
            plain = _copy_plain(data, at, end, out, size)
            at, size = at + plain, size + plain
            if at == end:
                break
            code = integer(data[at])
            if code == AMPERSAND:
                at, code = reference(data, at, entities)
            elif code != LESS:
                at += 1
            elif data[at + 1] == BANG or data[at + 1] == QUESTION:
                after = after_special(data, at, end > 0)
                if data[at + 1] == BANG and data[at + 2] == OPEN_BRACKET:
                    for inside in range(at + len(CDATA_START), after - len(CDATA_END)):
                        out[size] = data[inside]
                        size += 1
                    untidy[row] = True
                at, code = after, 0
            else:
                at, depth, code = _tag(data, at, depth, roles, children_to_exponent)
            if code:
                untidy[row] |= code <= RETURN
                size = _put_code_point(out, size, code)
        if size > first and (CLASSES[out[first]] | CLASSES[out[size - 1]]) & SPACE:
            untidy[row] = True
        offsets[row + 1] = size
