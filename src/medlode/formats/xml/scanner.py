"""One pass over XML that checks it and notes where the elements and attributes of a `Grammar` lie."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medlode.formats import limits
from medlode.formats.xml.syntax import (
    AMPERSAND,
    APOSTROPHE,
    BANG,
    EQUALS,
    GREATER,
    LESS,
    QUESTION,
    QUOTE,
    SLASH,
    SPACE,
    TEXT,
    VALUE,
    after_name,
    after_special,
    integer,
    local_name,
    look_up,
    name_table,
    reference,
    skip,
)
from medlode.kernels import Array, hash_strings, inline, kernel

_UNLISTED, _DOCUMENT, RECORD = 0, 1, 2  # kinds that are no name of the grammar
_FOLLOW, _START_RECORD = 1, 2
_ATTRIBUTE_BIT = np.uint64(1)  # tells an attribute's hash from that of an element of the same name
KIND, START, END, _NAME_END, _ROW = range(5)  # columns of the found (three) and of the open elements


class Grammar:
    """The part of a document that is wanted. Whatever it does not list is checked, and passed over.

    `children` gives each element's wanted children and `@attributes`, separated by spaces; those of "" are
    the roots. `records` are the "parent/child" steps at which a record starts.
    """

    def __init__(self, children: Mapping[str, str], records: Collection[str]) -> None:
        names = sorted({name for listed in children.values() for name in listed.split()})
        self.kinds = {name: kind for kind, name in enumerate(names, RECORD + 1)}
        keys = hash_strings(pa.array([name.removeprefix("@") for name in names]))
        keys[[name.startswith("@") for name in names]] ^= _ATTRIBUTE_BIT
        self.names = name_table(keys, list(self.kinds.values()))
        self.steps = np.zeros((RECORD + 1 + len(names),) * 2, np.uint8)
        for parent, listed in children.items():
            for child in listed.split():
                step = _START_RECORD if f"{parent}/{child}" in records else _FOLLOW
                self.steps[self.kinds[parent] if parent else _DOCUMENT, self.kinds[child]] = step


class Scan(NamedTuple):
    found: Array  # (kind, start, end) of all that is wanted in the whole records, in document order
    resume: int  # the last position outside a record
    open_tags: Array  # (start, end) of the start tags that are open at `resume`
    stop: int  # the first byte that was not accepted: the closing zero, unless the XML is malformed


def scan(data: Array, grammar: Grammar, entities: Array) -> Scan:
    """Scan the start of a document. `data` ends with a zero byte."""
    found = np.empty((len(data) // 2 + 2, 3), np.int32)  # only the rows that get written take memory
    stack = np.zeros((limits.DEPTH + 1, 5), np.int64)
    count, resume, depth, stop, too_deep = _scan(data, grammar.names, grammar.steps, entities, stack, found)
    if too_deep:
        raise limits.too_deep()
    return Scan(found[:count], resume, stack[1 : depth + 1, START : END + 1], stop)


@inline
def _note(found: Array, row: int, kind: int, start: int, end: int) -> int:
    found[row, KIND] = kind
    found[row, START] = start
    found[row, END] = end
    return row + 1


@inline
def _after_text(data: Array, at: int, entities: Array) -> int:
    """Up to the next `<`."""
    while at >= 0:
        at = skip(data, at, integer(TEXT))
        if data[at] == LESS:
            break
        at = reference(data, at, entities)[0] if data[at] == AMPERSAND else ~at
    return at


@inline
def _value(data: Array, at: int, entities: Array) -> tuple[int, int]:
    """From the end of an attribute's name: where its value starts, and where it ends."""
    at = skip(data, at, integer(SPACE))
    if data[at] != EQUALS:
        return 0, ~at
    at = skip(data, at + 1, integer(SPACE))
    quote = data[at]
    if quote != QUOTE and quote != APOSTROPHE:
        return 0, ~at
    start = at = at + 1
    while at >= 0:
        at = skip(data, at, integer(VALUE))
        if data[at] == quote:
            break
        if data[at] == AMPERSAND:
            at = reference(data, at, entities)[0]
        else:
            at = at + 1 if data[at] == QUOTE or data[at] == APOSTROPHE else ~at
    return start, at


@inline
def _attributes(
    data: Array, at: int, kind: int, names: Array, steps: Array, entities: Array, found: Array, count: int
) -> tuple[int, int]:
    """Past the rest of a start tag, noting its wanted attributes. Returns the position and the new count."""
    while True:
        name = skip(data, at, integer(SPACE))
        if data[name] == GREATER:
            return name + 1, count
        if data[name] == SLASH:
            return (name + 2 if data[name + 1] == GREATER else ~(name + 1)), count
        name_end = after_name(data, name) if name > at else ~name
        if name_end < 0:
            return name_end, count
        start, end = _value(data, name_end, entities)
        if end < 0:
            return end, count
        if kind != _UNLISTED:
            attribute = look_up(names, local_name(data, name, name_end) ^ _ATTRIBUTE_BIT)
            if steps[kind, attribute]:
                count = _note(found, count, attribute, start, end)
        at = end + 1


@inline
def _after_end_tag(data: Array, at: int, name: int, name_end: int) -> int:
    """Past an end tag, whose name is at `at` and must be that of its start tag."""
    for expected in range(name, name_end):
        if data[np.uint64(at)] != data[np.uint64(expected)]:
            return ~at
        at += 1
    at = skip(data, at, integer(SPACE))
    return at + 1 if data[at] == GREATER else ~at


@kernel
def _scan(
    data: Array, names: Array, steps: Array, entities: Array, stack: Array, found: Array
) -> tuple[int, int, int, int, bool]:
    at = depth = count = record_depth = record_row = resume = resume_depth = resume_count = integer(0)
    stack[0, KIND] = _DOCUMENT
    while at >= 0 and depth < len(stack):
        if not record_depth:
            resume, resume_depth, resume_count = at, depth, count
        tag = _after_text(data, at, entities) if depth else skip(data, at, integer(SPACE))
        if tag < 0 or data[tag] != LESS:
            at = min(tag, ~tag)
            break
        if data[tag + 1] == BANG or data[tag + 1] == QUESTION:
            at = after_special(data, tag, depth > 0)
            continue

        if data[tag + 1] == SLASH and depth:
            at = _after_end_tag(data, tag + 2, stack[depth, START] + 1, stack[depth, _NAME_END])
        else:
            name_end = after_name(data, tag + 1)
            if name_end < 0:
                at = name_end
                break
            parent = stack[depth, KIND]
            kind = look_up(names, local_name(data, tag + 1, name_end)) if parent else _UNLISTED
            step = steps[parent, kind]
            if not step and not depth:  # a root of another format, unless its name goes on in the next slice
                at = ~tag if data[name_end] else ~name_end
                break
            depth += 1
            if depth == len(stack):
                break
            if step == _START_RECORD and not record_depth:
                record_depth, record_row = depth, count
                count = _note(found, count, integer(RECORD), tag, tag)
            stack[depth, KIND] = kind = kind if step else _UNLISTED
            stack[depth, _ROW] = count if step else -1
            if step:
                count = _note(found, count, kind, tag, tag)
            at, count = _attributes(data, name_end, kind, names, steps, entities, found, count)
            stack[depth, START], stack[depth, _NAME_END], stack[depth, END] = tag, name_end, at
            if at < 0 or data[at - 2] != SLASH:
                continue

        if stack[depth, _ROW] >= 0:  # the element has ended
            found[stack[depth, _ROW], END] = at
        if depth == record_depth:
            found[record_row, END] = at
            record_depth = 0
        depth -= 1
    return resume_count, resume, resume_depth, ~at, depth == len(stack)
