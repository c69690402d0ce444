"""A made-up corpus in GENIA's two formats, and the models trained on it."""

import itertools

import pyarrow as pa
import pytest

from medlode.models.syntax.parser import ShallowParser
from medlode.models.syntax.training import SyntaxSpec, build_syntax
from medlode.models.tokens import tokenize
from medlode.schemas import SENTENCES

SUBJECTS = ("The/DT kinase/NN", "Abc1p/NN", "A/DT Ras-dependent/JJ signal/NN", "This/DT novel/JJ factor/NN")
VERBS = ("accumulates/VBZ", "is/VBZ found/VBN", "can/MD act/VB")
PLACES = ("the/DT nucleus/NN", "yeast/NN cells/NNS", "the/DT outer/JJ membrane/NN")


def phrase(chunk, text):
    pairs = (item.split("/") for item in text.split())
    return (
        f'<cons cat="{chunk}">'
        + "".join(f'<tok cat="{tag}">{word}</tok> ' for word, tag in pairs)
        + "</cons>"
    )


@pytest.fixture(scope="session")
def spec(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genia")
    (folder / "xml").mkdir()
    (folder / "split").mkdir()
    lines = []
    for pmid, (subject, verb, place) in enumerate(itertools.product(SUBJECTS, VERBS, PLACES), 1):
        place += " and/CC other/JJ compartments/NNS"
        lines += ["UI/LS -/: 1/CD", f"TI/LS -/: {subject} {verb} in/IN {place} ./."]
        first, second = place.split(" and/CC ")
        (folder / f"xml/{pmid}.xml").write_text(
            f"<Annotation><sentence>{phrase('NP', subject)}{phrase('VP', verb)}{phrase('PP', 'in/IN')}"
            f'{phrase("NP", first)}<tok cat="CC">and</tok>{phrase("NP", second)}<tok cat="PERIOD">.</tok>'
            "</sentence></Annotation>"
        )
    splits = {"test": [1], "dev": [14], "future_use": [2], "train": set(range(3, 37)) - {14}}
    for name, pmids in splits.items():
        (folder / f"split/{name}.pmids").write_text("".join(f"{pmid:08}\n" for pmid in pmids))
    (folder / "train.pos").write_text("\n".join(lines[:-2]))
    (folder / "test.pos").write_text("\n".join(lines[-2:]))
    (folder / "paths").write_text("0\tthe\t9\n10\tkinase\t5\n11\tin\t5\n")
    return SyntaxSpec(folder / "train.pos", folder / "test.pos", folder, folder / "paths")


@pytest.fixture(scope="session")
def built(spec, tmp_path_factory):
    folder = tmp_path_factory.mktemp("syntax")
    return folder, build_syntax(spec, folder)


@pytest.fixture(scope="session")
def parser(built):
    return ShallowParser(built[0])


@pytest.fixture(scope="session")
def tokens_of():
    def tokens(*sentences):
        spans = pa.array([[("abstract", 0, len(sentence))] for sentence in sentences], SENTENCES)
        texts = pa.array(sentences, pa.string())
        return tokenize(pa.table({"title": texts, "abstract": texts, "sentences": spans}))

    return tokens
