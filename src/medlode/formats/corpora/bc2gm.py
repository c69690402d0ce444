"""BioCreative II gene mentions: `NAME.in`, with `GENE.eval` and `ALTGENE.eval` beside it.

Each sentence is a document, held in `abstract`. The files' offsets skip spaces and include their end.
"""

from pathlib import Path

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, read_lines
from medlode.labelled import Label, LabelledDocument


def _labelled(sentences: dict[str, str], path: Path) -> dict[str, LabelledDocument]:
    documents = {doc_id: LabelledDocument(doc_id, "", text) for doc_id, text in sentences.items()}
    labeller = Labeller()
    for where, line in read_lines(path):
        try:
            doc_id, span, *quoted = line.split("|", 2)
            first, last = map(int, span.split())
            places = [at for at, character in enumerate(sentences[doc_id]) if not character.isspace()]
            label = Label("abstract", places[first], places[last] + 1, "GENE")
        except (ValueError, LookupError):
            raise InputError(
                f"{where}: expected ID|first last|text, within a sentence of the corpus."
            ) from None
        labeller.add(documents[doc_id], label, quoted[0] if quoted else None, where)
    labeller.finish()
    return documents


def read(path: Path) -> list[LabelledDocument]:
    sentences = dict(line.partition(" ")[::2] for _, line in read_lines(path))
    documents = _labelled(sentences, path.with_name("GENE.eval"))
    if (alternatives := path.with_name("ALTGENE.eval")).exists():
        for doc_id, other in _labelled(sentences, alternatives).items():
            documents[doc_id].alternatives = other.labels
    return list(documents.values())
