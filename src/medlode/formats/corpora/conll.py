"""CoNLL: a token a line with its tag last (IOB1, IOB2, IOBES or BILOU), and a blank line between sentences.

Each sentence is a document, held in `abstract` with its tokens joined by spaces.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from medlode.errors import InputError
from medlode.formats.corpora.labels import read_text
from medlode.labelled import Label, LabelledDocument

_TAG = re.compile(r"O|[BIESLU](?:[-_]\S+)?")
UNNAMED_TYPE = "entity"  # for corpora whose tags are a bare B and I


def _sentences(path: Path) -> Iterator[list[tuple[str, str]]]:
    sentence: list[tuple[str, str]] = []
    for number, line in enumerate([*read_text(path).split("\n"), ""], 1):
        fields = line.split()
        if not fields or fields[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
        elif len(fields) > 1 and _TAG.fullmatch(fields[-1]):
            sentence.append((fields[0], fields[-1]))
        elif not line.startswith("#"):
            raise InputError(f"{path}, line {number}: expected a token, then a tag such as O or B-Gene.")


def _labels(sentence: list[tuple[str, str]]) -> list[Label]:
    labels: list[Label] = []
    start, open_type = 0, None
    for word, tag in sentence:
        position, kind = tag[0], tag[2:] or UNNAMED_TYPE
        if position != "O":
            continues = position in "IEL" and kind == open_type
            labels.append(
                Label("abstract", labels.pop().start_char if continues else start, start + len(word), kind)
            )
        open_type = kind if position in "BI" else None
        start += len(word) + 1
    return labels


def read(path: Path) -> list[LabelledDocument]:
    return [
        LabelledDocument(
            f"{path.stem}-{number}", "", " ".join(word for word, _ in sentence), _labels(sentence)
        )
        for number, sentence in enumerate(_sentences(path), 1)
    ]
