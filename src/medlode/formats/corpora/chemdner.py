"""CHEMDNER: `NAME.abstracts.txt` and, beside it, `NAME.annotations.txt`."""

from pathlib import Path

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, read_lines
from medlode.labelled import Label, LabelledDocument

_PASSAGES = {"T": "title", "A": "abstract"}


def read(path: Path) -> list[LabelledDocument]:
    if not path.name.endswith("abstracts.txt"):
        raise InputError(
            f"{path} is not CHEMDNER's text file; give the one whose name ends in abstracts.txt."
        )
    documents = {}
    for where, line in read_lines(path):
        fields = line.split("\t", 2)
        if len(fields) < 3:
            raise InputError(f"{where}: expected an id, a title and an abstract, separated by tabs.")
        documents[fields[0]] = LabelledDocument(fields[0], fields[1], fields[2])

    labeller = Labeller()
    for where, line in read_lines(
        path.with_name(path.name.removesuffix("abstracts.txt") + "annotations.txt")
    ):
        try:
            doc_id, passage, start, end, text, kind = line.split("\t")
            label = Label(_PASSAGES[passage], int(start), int(end), kind)
        except (ValueError, KeyError):
            raise InputError(
                f"{where}: expected an id, T or A, start, end, text and class, separated by tabs."
            ) from None
        if doc_id not in documents:
            raise InputError(
                f"{where}: the document {doc_id} is not in {path.name}; add it or drop the label."
            )
        labeller.add(documents[doc_id], label, text, where)
    labeller.finish()
    return list(documents.values())
