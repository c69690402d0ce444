"""Fills dataclasses from TOML, and names whatever does not fit."""

import difflib
import glob
import tomllib
import types
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from medlode.errors import UsageError

Spec = TypeVar("Spec")
_CALLED = {str: "text in quotes", Path: "a path in quotes", int: "a whole number", float: "a number"}


def _table(kind: Any, value: Any, where: str, root: Path) -> Any:
    names = [field.name for field in fields(kind)]
    if not isinstance(value, dict):
        value = {names[0]: value}  # "file" is short for { path = "file" }
    for key in value:
        if key not in names:
            close = difflib.get_close_matches(key.lower(), names, 1)
            remedy = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}."
            raise UsageError(f"The recipe has an unknown key {f'{where}.{key}'.lstrip('.')!r}; {remedy}")
    for field in fields(kind):
        if field.name not in value and field.default is MISSING and field.default_factory is MISSING:
            raise UsageError(f"The recipe lacks {f'{where}.{field.name}'.lstrip('.')!r}; add it.")
    hints = get_type_hints(kind)
    return kind(**{key: _convert(hints[key], item, f"{where}.{key}", root) for key, item in value.items()})


def _matches(item: Any, root: Path) -> list[Any]:
    """A pattern with `*` stands for the files that match it, if any."""
    return sorted(glob.glob(item, root_dir=root)) if isinstance(item, str) and "*" in item else [item]


def _convert(kind: Any, value: Any, where: str, root: Path) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is types.UnionType:  # `X | None`, where None means that the key is left out
        return _convert(inner[0], value, where, root)
    if is_dataclass(kind):
        return _table(kind, value, where, root)
    if origin is tuple:
        items = value if type(value) is list else [value]
        if inner[0] is Path:
            items = [found for item in items for found in _matches(item, root)]
        return tuple(_convert(inner[0], item, where, root) for item in items)
    if origin is dict and isinstance(value, dict):
        return {key: _convert(inner[1], item, f"{where}.{key}", root) for key, item in value.items()}
    if kind is Path and isinstance(value, str):
        return root / Path(value).expanduser()
    if type(value) is kind or (kind is float and type(value) is int):
        return kind(value)
    wanted = _CALLED.get(kind, "true or false" if kind is bool else "a table")
    raise UsageError(f"In the recipe, {where.lstrip('.')!r} is {value!r}; make it {wanted}.")


def parse_toml(kind: type[Spec], text: str, root: Path) -> Spec:
    """Relative paths start from `root`. One value may stand for a list of one."""
    try:
        return _table(kind, tomllib.loads(text), "", root)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"The recipe is not valid TOML: {error}.") from None
