"""JSON Lines, a JSON array of the same objects, and BioC JSON."""

import io
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import ijson

from medlode.errors import InputError
from medlode.formats import limits, tabular
from medlode.formats.readers import bioc
from medlode.formats.readers.fields import HEADINGS, IDS, TEXTS
from medlode.formats.records import Notify, Record
from medlode.formats.streams import RecordMeter, text_lines, truncated

# An array, an object that is spread over lines, or one that wraps BioC documents.
_NOT_LINES = re.compile(
    rb'\s*(\[|\{[ \t]*[\r\n])|\s*\{[^\n]*?"(documents|PubTator3)"\s*:\s*\[\s*([\]\r\n]|\{)'
)
_WRAPPING_KEYS = ("documents", "PubTator3")
_DECODER = json.JSONDecoder(strict=False)


class _Unreadable(str):
    """Why a line holds no value."""


def rows(reader: io.BufferedReader, notify: Notify) -> Iterator[Record]:
    fields: set[str] = set()
    count = 0
    for count, value in enumerate(_items(reader) if _NOT_LINES.match(reader.peek()) else _lines(reader), 1):  # noqa: B007
        if not isinstance(value, dict):
            yield {"reason": value if isinstance(value, _Unreadable) else "it is not a JSON object"}
            continue
        if "passages" in value:
            row = bioc.row(value, notify)
        else:
            row = {field: value[key] for field, key in _keys(tuple(value)).items()}
        fields.update(row)
        yield row
    if count and not tabular.has_all(fields, (IDS, TEXTS)):
        raise InputError(
            "none of its JSON objects has an id (pmid, doc_id or id) and text (title, abstract or text); "
            "rename the keys."
        )


@lru_cache(maxsize=64)
def _keys(keys: tuple[str, ...]) -> dict[str, str]:
    return {field: keys[at] for field, at in tabular.match_headings(keys, HEADINGS).items()}


def _lines(reader: io.BufferedReader) -> Iterator[Any]:
    # A byte that is not UTF-8 spoils only its own record, which `fields` rejects.
    for number, line in enumerate(text_lines(reader, "surrogateescape"), 1):
        text = line.strip().removeprefix("\ufeff").removesuffix(",")
        if not text or text.startswith(("#", "//", "```")):
            continue
        try:
            yield _DECODER.decode(text)
        except RecursionError:
            yield _Unreadable(f"line {number} is nested too deeply")
        except ValueError as error:
            if line[-1] not in "\r\n" and _is_unfinished(text):
                raise truncated(f"line {number:,}") from None
            yield _Unreadable(f"line {number} is not JSON: {getattr(error, 'msg', 'a number is too long')}")


def _is_unfinished(text: str) -> bool:
    return bool(re.match(r'\{\s*("|$)', text)) and text.count("{") > text.count("}")


def _items(reader: io.BufferedReader) -> Iterator[Any]:
    """Each record of a document of any size: the outermost objects that wrap no `documents`."""
    meter = RecordMeter(reader)
    events = ijson.basic_parse(meter, multiple_values=True, use_float=True)
    try:
        for event, value in events:
            for item in _unwrapped(event, value, events, 0):
                meter.reset()
                yield item
    except (ijson.JSONError, SystemError) as error:
        message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        if "premature EOF" in message:
            raise truncated("the JSON") from None
        raise InputError(f"its JSON is malformed ({message.splitlines()[0]}); repair it.") from None


def _unwrapped(event: str, value: Any, events: Iterator[tuple[str, Any]], depth: int) -> Iterator[Any]:
    if event == "start_array" and depth < 4:
        while (inner := next(events))[0] != "end_array":
            yield from _unwrapped(*inner, events, depth + 1)
    elif event == "start_map" and depth < 4:
        members, wraps = {}, False
        while (key := next(events))[0] != "end_map":
            inner = next(events)
            if key[1] in _WRAPPING_KEYS and inner[0] == "start_array":
                wraps = True
                yield from _unwrapped(*inner, events, depth + 1)
            else:
                members[key[1]] = _built(*inner, events)
        if not wraps:
            yield members
    else:
        yield _built(event, value, events)


def _built(event: str, value: Any, events: Iterator[tuple[str, Any]]) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        builder.event(event, value)
        depth += (event in ("start_map", "start_array")) - (event in ("end_map", "end_array"))
        if depth == 0:
            return builder.value
        if depth > limits.DEPTH:
            raise limits.too_deep()
        event, value = next(events)
