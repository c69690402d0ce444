"""The text of a PubTator file. Its annotations are left out, since the text is tagged anew."""

from collections.abc import Iterable, Iterator

from medlode.formats import limits
from medlode.formats.corpora.pubtator import parse_blocks
from medlode.formats.readers.fields import id_values
from medlode.formats.records import Record


def rows(lines: Iterable[str]) -> Iterator[Record]:
    size = 0

    def metered() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line)) > limits.RECORD_BYTES:
                raise limits.record_too_large()
            yield line.removeprefix("\ufeff")

    for block in parse_blocks(metered()):
        size = 0
        if block.doc_id is None:
            continue  # a heading above the first document
        row = {**id_values(block.doc_id), "title": block.title, "abstract": block.abstract}
        for number, line in block.rows:
            if "\t" not in line and not line.startswith(("#", block.doc_id)):
                row.setdefault(
                    "reason", f"line {number} is neither text nor an annotation; join it to its line"
                )
        yield row
