"""Relation corpora, weakly labelled data sets and tables of known tuples."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lxml import etree

from medlode.errors import InputError, UsageError
from medlode.formats.relations import craven, gold, weak
from medlode.formats.relations.document import PairDocument

READERS: dict[str, Callable[[Path], list[PairDocument]]] = {
    "pubtator": gold.read_pubtator,
    "interaction-xml": gold.read_interaction_xml,
    "loctext": gold.read_loctext,
    "euadr": gold.read_euadr,
    "genia-events": gold.read_genia_events,
    "sentences": weak.read_sentences,
    "craven": craven.read_layout,
    "craven-equal": partial(craven.read_layout, balanced=True),
}
_FOLDERS = {weak.FILE_NAME: "sentences", "all": "craven", "annjson": "loctext", "xml": "genia-events"}
_SUFFIXES = {".xml": "interaction-xml", ".csv": "euadr", ".parquet": "sentences"}


def _recognise(path: Path) -> str:
    if path.is_dir():
        return next((format for name, format in _FOLDERS.items() if (path / name).exists()), "craven")
    return _SUFFIXES.get(path.suffix.lower(), "pubtator")


def read_relation_corpus(path: Path, format: str = "") -> list[PairDocument]:
    """Read a corpus in one of the `READERS`' formats, by default the one that its files suggest."""
    if format and format not in READERS:
        raise UsageError(f"{format!r} is not a relation corpus format; use one of {', '.join(READERS)}.")
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist; check the path.")
    format = format or _recognise(path)
    try:
        documents = READERS[format](path)
    except (ValueError, LookupError, AttributeError, TypeError, etree.LxmlError) as error:
        raise InputError(f"{path} is not in the {format} format ({error}); name its format.") from None
    if not documents:
        raise InputError(f"{path} holds no documents in the {format} format; check the path.")
    return documents
