"""Medlode turns MEDLINE into Parquet tables of entity mentions, document indexes and relations."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medlode.query.api import load
    from medlode.query.dataset import Dataset

__version__ = "0.1.0"
__all__ = ["Dataset", "load"]

# Imported on first use, so that each command pays only for what it needs.
_HOMES = {"load": "medlode.query.api", "Dataset": "medlode.query.dataset"}


def __getattr__(name: str) -> Any:
    if name == "transforms":
        return importlib.import_module("medlode.transforms")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'medlode' has no attribute {name!r}")
