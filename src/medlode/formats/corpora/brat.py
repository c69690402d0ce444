"""brat and BioNLP standoff: a folder of `NAME.txt`, each with `NAME.ann` or `NAME.a1`.

Where a text has several lines, the first is its title. BioNLP's `.a2` files hold events, and are not read.
"""

import re
from collections import defaultdict
from pathlib import Path

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, bare_id, place, read_lines, read_text
from medlode.labelled import LabelledDocument

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d+)((?: \d+;\d+)*) (\d+)(?:\t(.*))?")
_LINK = re.compile(r"N\S*\t\S+ (\S+) (\S+)")
_RELATION = re.compile(r"R\S*\t(\S+) \S+:(\S+) \S+:(\S+)")


def _read_document(path: Path, annotations: Path, labeller: Labeller) -> LabelledDocument:
    text = read_text(path).rstrip()
    title, _, abstract = text.partition("\n") if "\n" in text else ("", "", text)
    document = LabelledDocument(bare_id(path.stem), title.rstrip(), abstract)
    lines = list(read_lines(annotations))
    ids = defaultdict(list)
    for _, line in lines:
        if link := _LINK.match(line):
            ids[link[1]].append(link[2])
    for where, line in lines:
        if span := _SPAN.fullmatch(line):
            key, kind, start, gaps, end, quoted = span.groups()
            # A label in several pieces is read as one span over them all.
            label = place(len(text) - len(abstract), int(start), int(end), kind, tuple(ids[key]))
            labeller.add(document, label, None if gaps else quoted, where)
        elif line.startswith("T"):
            raise InputError(
                f"{where}: expected T1, a tab, then the type, start and end, a tab and the text."
            )
        elif relation := _RELATION.match(line):
            document.relations += [(relation[1], a, b) for a in ids[relation[2]] for b in ids[relation[3]]]
    return document


def read(path: Path) -> list[LabelledDocument]:
    labeller = Labeller()
    documents = []
    for text in sorted(path.rglob("*.txt")):
        for suffix in (".ann", ".a1"):
            if text.with_suffix(suffix).exists():
                documents.append(_read_document(text, text.with_suffix(suffix), labeller))
                break
    labeller.finish()
    return documents
