"""Builds text a column at a time: templates, escaping, and JSON."""

import json
from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

_BREAKS = (
    r"[\t-\r\x1c-\x1e\x85\x{2028}\x{2029}]"  # tabs, and all that some reader takes for the end of a line
)
_NOT_XML = r"\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}"
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_JSON_SPECIALS = r'["\\\x00-\x1f\x85\x{2028}\x{2029}]'


def concatenated(*parts: str | pa.Array) -> pa.Array:
    """Row by row; null where any part is."""
    return pc.binary_join_element_wise(*map(_as_text, parts), "")


def line(*cells: pa.Array) -> pa.Array:
    return concatenated(pc.binary_join_element_wise(*map(_as_text, cells), "\t"), "\n")


def _as_text(part: str | pa.Array) -> str | pa.Array:
    return part if isinstance(part, str) else part.cast(pa.string())


def to_bytes(strings: pa.Array, separator: str = "") -> bytes:
    return (
        pc.binary_join(pa.ListArray.from_arrays([0, len(strings)], strings), separator)[0]
        .as_buffer()
        .to_pybytes()
    )


def one_line(strings: pa.Array) -> pa.Array:
    """A space for each tab or line break, which keeps offsets."""
    return pc.replace_substring_regex(strings, _BREAKS, " ")


def _escaped(strings: pa.Array, specials: str, escape: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Few strings hold a special character, so only those go through `escape`."""
    mask = pc.match_substring_regex(strings, specials).fill_null(False)
    return pc.replace_with_mask(strings, mask, escape(strings.filter(mask))) if mask.true_count else strings


def xml_text(values: pa.Array) -> pa.Array:
    """Escaped, with a space for each character that XML cannot hold, which keeps offsets."""

    def escape(strings: pa.Array) -> pa.Array:
        for character, reference in _XML_ESCAPES.items():
            strings = pc.replace_substring(strings, character, reference)
        return pc.replace_substring_regex(strings, f"[{_NOT_XML}]", " ")

    return _escaped(values, f"[{_NOT_XML}&<>\r]", escape) if pa.types.is_string(values.type) else values


def json_values(values: pa.Array) -> pa.Array:
    """Each value as JSON."""
    if pa.types.is_struct(values.type):
        text = json_objects(dict(zip(values.type.names, map(json_values, values.flatten()), strict=True)))
    elif pa.types.is_list(values.type):
        offsets = pc.subtract(values.offsets, values.offsets[0])
        text = json_arrays(pa.ListArray.from_arrays(offsets, json_values(values.flatten())))
    elif pa.types.is_string(values.type) or pa.types.is_date(values.type):
        text = concatenated('"', _escaped(values.cast(pa.string()), _JSON_SPECIALS, _json_escape), '"')
    else:
        text = values.cast(pa.string())
    return pc.if_else(values.is_valid(), text, "null") if values.null_count else text


def json_objects(members: Mapping[str, str | pa.Array]) -> pa.Array:
    """Objects from members that are JSON already. A null member is left out; the first may not be null."""
    parts: list[str | pa.Array] = []
    for name, value in members.items():
        key = f'{"," if parts else "{"}"{name}":'
        is_optional = not isinstance(value, str) and value.null_count
        parts += [concatenated(key, value).fill_null("")] if is_optional else [key, value]
    return concatenated(*parts, "}")


def json_arrays(items: pa.ListArray) -> pa.Array:
    """Arrays from items that are JSON already."""
    return concatenated("[", pc.binary_join(items, ","), "]")


def _json_escape(strings: pa.Array) -> pa.Array:
    return pa.array([json.dumps(text)[1:-1] for text in strings.to_pylist()], pa.string())
