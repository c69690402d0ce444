"""Made-up text for tests: awkward random strings, and a small labelled corpus."""

import random

import pyarrow as pa

from medlode.labelled import Label, LabelledDocument
from medlode.models.bundle import DEFAULT
from medlode.models.sentences import SentenceSplitter
from medlode.models.tokens import tokenize

WORDS = """
    aspirin NaCl 5-hydroxytryptamine (5-HT) TP53 IL-2Rα ERK1/2 binds induced the of and in mice yeast asthma
    cancer nucleus E. coli ( ) [ ] ) ( , ; . - / 10 0.5 β µ é ß İ 中 😀 (AB) (Ab, ABs not
"""
PHRASES = ("the BRCA1 gene ", "BRCA1 protein binds MDM2 ", "in the plasma membrane ")
PIECES = [*WORDS.split(), *PHRASES, "\n", "\t", "\u2009", "\u0301", "\u200b", "\x00", "", "x" * 70]


def random_text(generator, words):
    pieces = (
        generator.choice(PIECES) if generator.random() < 0.95 else chr(generator.randrange(0xD800))
        for _ in range(generator.randint(0, words))
    )
    return "".join(piece + generator.choice(("", " ", " ", " ")) for piece in pieces)


def table_of(abstracts, titles=None):
    columns = {
        "doc_id": map(str, range(len(abstracts))),
        "title": titles or [""] * len(abstracts),
        "abstract": abstracts,
    }
    return pa.table({name: pa.array(list(values), pa.string()) for name, values in columns.items()})


def random_documents(count, seed=0):
    generator = random.Random(seed)
    return table_of(*([random_text(generator, words) for _ in range(count)] for words in (80, 8)))


def tokens_of(documents):
    return tokenize(SentenceSplitter(DEFAULT / "sentences").split(documents))


def cell_line_documents(count, seed=0):
    """Sentences in which a cell line's name can be told from its context and shape."""
    generator = random.Random(seed)
    frames = (
        "We cultured {} cells for {} days.",
        "Growth of {} cells slowed by {} percent.",
        "In {} cells, {} genes rose.",
    )
    documents = []
    for number in range(count):
        abstract, labels = "", []
        for _ in range(3):
            name = "".join(generator.choices("BHKMQZ", k=3)) + generator.choice(
                ("", f"-{generator.randrange(99)}")
            )
            frame = generator.choice(frames)
            start = len(abstract) + frame.index("{")
            labels.append(Label("abstract", start, start + len(name), "CellLine"))
            abstract += frame.format(name, generator.randrange(2, 99)) + " "
        documents.append(
            LabelledDocument(
                f"{seed}x{number}", "A made-up study", abstract + "Nothing else changed.", labels
            )
        )
    return documents


def write_pubtator(path, documents):
    lines = []
    for document in documents:
        lines += [f"{document.doc_id}|t|{document.title}", f"{document.doc_id}|a|{document.abstract}"]
        shift = len(document.title) + 1
        for label in document.labels:
            span = (label.start_char + shift, label.end_char + shift, document.text_of(label), label.type)
            lines.append("\t".join(map(str, (document.doc_id, *span))))
        lines.append("")
    path.write_text("\n".join(lines) + "\n")
    return path
