"""Readers of labelled corpora, for training and scoring."""

import importlib
import re
from pathlib import Path

from medlode.errors import InputError, UsageError
from medlode.labelled import LabelledDocument

FORMATS = ("chemdner", "pubtator", "bc2gm", "brat", "bioc", "conll", "loctext")


def recognise(path: Path) -> str:
    """The format of a corpus, from what the file starts with and what lies beside it."""
    if path.is_dir():
        return "loctext" if (path / "annjson").is_dir() else "brat"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(1 << 16).lstrip()
    if path.name.endswith("abstracts.txt") and re.match(r"[^\t\n|]+\t", head):
        return "chemdner"
    if re.match(r"[^\t\n|]+\|[tT]\|", head):
        return "pubtator"
    if path.suffix == ".in":
        return "bc2gm"
    if re.match(r'<[?!]|<collection|[{\[]\s*["{]\S*"\s*:', head):
        return "bioc"
    if re.search(r"\s(O|[BIES](-\S+)?)[ \t]*$", "\n".join(head.splitlines()[:10]), re.MULTILINE):
        return "conll"
    raise InputError(f"{path} is in no corpus format that Medlode knows; use one of {', '.join(FORMATS)}.")


def read_corpus(path: str | Path, format: str | None = None) -> list[LabelledDocument]:
    """Read a corpus. Types and ids keep its own spelling, and `doc_id` is the PMID where it gives one.

    `path` is the `.abstracts.txt` file for CHEMDNER, the `.in` file for BC2GM, the folder for brat and
    LocText, and otherwise the one file.
    """
    path = Path(path)
    if format is not None and format not in FORMATS:
        raise UsageError(f"{format!r} is not a corpus format; use one of {', '.join(FORMATS)}.")
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist; check the path.")
    format = format or recognise(path)
    documents = importlib.import_module(f"{__name__}.{format}").read(path)
    if not documents:
        raise InputError(f"{path} holds no documents in the {format} format; check the path.")
    for document in documents:
        document.labels = sorted(
            dict.fromkeys(document.labels),
            key=lambda label: (label.passage != "title", label.start_char, label.end_char),
        )
    return documents
