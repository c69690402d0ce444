"""XML's grammar as steps over UTF-8 bytes.

A step takes a position and returns the one after what it read, or `~position` of the byte that it could not
accept. The data ends with a zero byte, which no step accepts, so none needs to check for the end.
"""

import string
from functools import cache
from html.entities import html5
from typing import Any

import numpy as np
import pyarrow as pa

from medlode.kernels import Array, empty_table, hash_range, hash_strings, inline, insert_keys, slot_of

LESS, GREATER, SLASH, BANG, QUESTION, EQUALS, AMPERSAND, SEMICOLON, COLON, HASH = b"<>/!?=&;:#"
QUOTE, APOSTROPHE, DASH, OPEN_BRACKET, CLOSE_BRACKET, LETTER_X, LINE_FEED, RETURN = b"\"'-[]x\n\r"
COMMENT_START, CDATA_START, DOCTYPE_START, COMMENT_END, CDATA_END, INSTRUCTION_END = (
    np.frombuffer(literal, np.uint8)
    for literal in (b"<!--", b"<![CDATA[", b"<!DOCTYPE", b"-->", b"]]>", b"?>")
)

# Numba would compile a step anew for each constant and each width of integer that it is given.
integer: Any = np.int64

SPACE, NAME_START, NAME, CHARACTER, TEXT, VALUE, PLAIN = (1 << bit for bit in range(7))


def _classes() -> Array:
    characters = {*b"\t\n\r", *range(32, 256)}
    letters = {*string.ascii_letters.encode(), *b"_:", *range(128, 256)}
    members = {
        SPACE: set(b" \t\n\r"),
        NAME_START: letters,
        NAME: letters | set(b"0123456789.-"),
        CHARACTER: characters,
        TEXT: characters - set(b"<&"),
        PLAIN: characters - set(b"<&\t\n\r"),
        VALUE: characters - set(b"<&\"'"),
    }
    return np.array([sum(bit for bit in members if byte in members[bit]) for byte in range(256)], np.uint8)


CLASSES = _classes()
_DIGITS = np.array([int(chr(b), 16) if chr(b) in string.hexdigits else 16 for b in range(256)], np.uint8)


def name_table(keys: Array, values: Any) -> Array:
    """A table for `look_up`, from hashed names to positive numbers."""
    slots = empty_table(len(keys))
    table = np.zeros((2, len(slots)), np.uint64)
    table[1, insert_keys(table[0], keys)] = values
    return table


@cache
def entity_table(has_dtd: bool) -> Array:
    """XML's five entities. With a DTD, also the W3C's character names, which NLM's DTDs include."""
    names = [name[:-1] for name in html5 if name.endswith(";") and len(html5[name]) == 1]
    names = names if has_dtd else ["lt", "gt", "amp", "quot", "apos"]
    return name_table(hash_strings(pa.array(names)), [ord(html5[f"{name};"]) for name in names])


@inline
def look_up(table: Array, key: Any) -> Any:
    """The value of a hashed name, or 0."""
    return integer(table[1, slot_of(table[0], key)])


@inline
def skip(data: Array, at: int, byte_class: int) -> int:
    while CLASSES[data[np.uint64(at)]] & byte_class:
        at += 1
    return at


@inline
def after_name(data: Array, at: int) -> int:
    return skip(data, at, integer(NAME)) if CLASSES[data[at]] & NAME_START else ~at


@inline
def local_name(data: Array, start: int, end: int) -> Any:
    """The hash of a name without its namespace prefix."""
    local = start
    for at in range(start, end):
        if data[np.uint64(at)] == COLON:
            local = at + 1
    return hash_range(data, local, end)


@inline
def after_literal(data: Array, at: int, literal: Array) -> int:
    for offset in range(len(literal)):
        if data[at + offset] != literal[offset]:
            return ~(at + offset)
    return at + len(literal)


@inline
def after_next(data: Array, at: int, literal: Array) -> int:
    while CLASSES[data[at]] & CHARACTER:
        if after_literal(data, at, literal) > 0:
            return at + len(literal)
        at += 1
    return ~at


@inline
def after_special(data: Array, at: int, in_root: bool) -> int:
    """Past `<?...?>` or `<!...>`: an instruction, a comment, CDATA, or a DOCTYPE that declares nothing."""
    if data[at + 1] == QUESTION:
        return after_next(data, at + 2, INSTRUCTION_END)
    if data[at + 2] == DASH:
        at = after_literal(data, at, COMMENT_START)
        return after_next(data, at, COMMENT_END) if at > 0 else at
    if in_root:
        at = after_literal(data, at, CDATA_START)
        return after_next(data, at, CDATA_END) if at > 0 else at
    at = after_literal(data, at, DOCTYPE_START)
    while at > 0 and data[at] != GREATER:
        at = at + 1 if CLASSES[data[at]] & TEXT and data[at] != OPEN_BRACKET else ~at
    return at + 1 if at > 0 else at


@inline
def reference(data: Array, at: int, entities: Array) -> tuple[int, int]:
    """The position after the `&...;` at `at`, and the code point that it stands for."""
    code = 0
    if data[at + 1] == HASH:
        base = 16 if data[at + 2] == LETTER_X else 10
        end = at + (3 if base == 16 else 2)
        while _DIGITS[data[end]] < base:
            code = min(code * base + _DIGITS[data[end]], 0x110000)
            end += 1
    else:
        end = skip(data, at + 1, integer(NAME))
        code = look_up(entities, hash_range(data, at + 1, end))
    if data[end] != SEMICOLON:
        return ~end, 0
    if not CLASSES[min(code, 255)] & CHARACTER or 0xD800 <= code < 0xE000 or code >= 0x110000:
        return ~at, 0
    return end + 1, code
