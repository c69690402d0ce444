"""What the corpus readers share: reading text, splitting ids, and checking that labels select their text."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from medlode.errors import InputError
from medlode.labelled import Label, LabelledDocument

# Published corpora hold a few misplaced labels. More than this share means that offsets are counted wrongly.
TOLERATED_SHARE = 0.02
_NO_ID = ("", "-", "-1")


def read_text(path: Path) -> str:
    """The file's text with its line ends as they are, since standoff offsets count them."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"{path} is missing; the corpus needs it.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8.") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place as a message would name it."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line.rstrip("\r")


def split_ids(field: str) -> tuple[str, ...]:
    """The ids of a label that names several concepts. A variant, such as `c|DEL|12|A`, is one id."""
    parts = [field] if re.match(r"[a-z]?\|[A-Za-z]+\|", field) else re.split(r"[|,;+]", field)
    return tuple(part.strip() for part in parts if part.strip() not in _NO_ID)


def bare_id(name: str) -> str:
    """`PMID-123` and `00123` both read `123`; any other name stays."""
    match = re.fullmatch(r"(?:PMID[-_:]?)?0*(\d+)", name, re.IGNORECASE)
    return match[1] if match else name


def place(abstract_start: int, start: int, end: int, type: str, ids: tuple[str, ...] = ()) -> Label:
    """A label from offsets that run on from the title into the abstract."""
    if start < abstract_start:
        return Label("title", start, end, type, ids)
    return Label("abstract", start - abstract_start, end - abstract_start, type, ids)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


class Labeller:
    """Adds the labels that select the text they quote, and accounts for those that do not."""

    def __init__(self) -> None:
        self.count = 0
        self.faults: list[str] = []

    def add(self, document: LabelledDocument, label: Label, quoted: str | None, where: str) -> bool:
        self.count += 1
        found = document.text_of(label)
        if not 0 <= label.start_char <= label.end_char <= len(getattr(document, label.passage)):
            self.faults.append(f"{where}: the label's offsets lie outside the {label.passage}")
        elif quoted is not None and found != quoted and not self._retyped(found, quoted):
            self.faults.append(f"{where}: the label's offsets select {found[:60]!r}, not {quoted[:60]!r}")
        else:
            document.labels.append(label)
            return True
        return False

    @staticmethod
    def _retyped(found: str, quoted: str) -> bool:
        """Whether the quotation differs only in letter case or in how its punctuation was saved."""
        return found == found.strip() and _letters(found) == _letters(quoted)

    def finish(self) -> None:
        if not self.faults:
            return
        share = f"{len(self.faults):,} of {self.count:,} labels"
        if len(self.faults) > TOLERATED_SHARE * self.count:
            raise InputError(f"{self.faults[0]}; correct the offsets ({share} miss their text).")
        logging.getLogger(__name__).warning(
            "Left out %s that miss their text, first %s.", share, self.faults[0]
        )
