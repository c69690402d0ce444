"""PubTator: `ID|t|title`, `ID|a|abstract`, then a tab-separated row for each mention and relation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, place, read_text, split_ids
from medlode.labelled import LabelledDocument

_TEXT = re.compile(r"([^\t|]+)\|([taTA])\|")


@dataclass
class Block:
    """One document's lines. Rows are (line number, text); a block without `doc_id` holds stray lines."""

    line: int
    doc_id: str | None = None
    title: str = ""
    abstract: str = ""
    rows: list[tuple[int, str]] = field(default_factory=list)


def parse_blocks(lines: Iterable[str]) -> Iterator[Block]:
    """Group lines by document as they stream past. Blank lines between documents are optional."""
    block = None
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if text := _TEXT.match(line):
            doc_id, is_title = text[1].strip(), text[2] in "tT"
            if block is None or is_title or block.doc_id != doc_id or block.abstract:
                if block:
                    yield block
                block = Block(number, doc_id)
            setattr(block, "title" if is_title else "abstract", line[text.end() :])
        elif line.strip():
            block = block or Block(number)
            block.rows.append((number, line))
    if block:
        yield block


def _add_row(document: LabelledDocument, row: str, where: str, labeller: Labeller) -> None:
    doc_id, *fields = row.split("\t")
    if doc_id.strip() != document.doc_id or len(fields) < 3:
        raise InputError(f"{where}: expected a tab-separated mention or relation of {document.doc_id}.")
    if not fields[0].isdecimal():
        document.relations.append((fields[0], fields[1], fields[2].strip()))
    elif len(fields) >= 4 and fields[1].isdecimal():
        ids = split_ids(fields[4]) if len(fields) > 4 else ()
        label = place(len(document.title) + 1, int(fields[0]), int(fields[1]), fields[3].strip(), ids)
        labeller.add(document, label, fields[2], where)
    else:
        raise InputError(f"{where}: expected an id, start, end, text and type, separated by tabs.")


def read(path: Path) -> list[LabelledDocument]:
    """A document that appears twice is read once, as it last appears."""
    documents = {}
    labeller = Labeller()
    for block in parse_blocks(read_text(path).split("\n")):
        if block.doc_id is None:
            raise InputError(f"{path}, line {block.line}: expected a title line, as in 123|t|Title.")
        document = documents[block.doc_id] = LabelledDocument(block.doc_id, block.title, block.abstract)
        for number, row in block.rows:
            _add_row(document, row, f"{path}, line {number}", labeller)
    labeller.finish()
    return list(documents.values())
