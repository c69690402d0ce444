import json
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode import schemas
from medlode.models.bundle import DEFAULT
from medlode.models.characters import SPACE, character_classes
from medlode.models.sentences import SentenceSplitter, SentencesSpec, build_sentences
from medlode.models.sentences.training import score_sentences, treebank_abstracts


@pytest.fixture(scope="module")
def splitter():
    return SentenceSplitter(DEFAULT / "sentences")


def spans(splitter, abstract, title="", cuts=()):
    sections = [{"label": None, "start_char": start, "end_char": end} for start, end in pairwise(cuts)]
    table = pa.table(
        {"title": [title], "abstract": [abstract], "sections": pa.array([sections], schemas.SECTIONS)}
    )
    return [tuple(span.values()) for span in splitter.split(table)["sentences"][0].as_py()]


# A bar marks each boundary.
CASES = {
    "letter ends a name": "It activates protein kinase A.| Rottlerin stops vitamin D.| PKC fell.",
    "genus": "We grew E. coli and S. aureus.| E. coli grew faster than anti-H. pylori sera allowed.",
    "genus with a capital": "The growth of E. Coli was slow.",
    "et al": "Smith et al. found it, as did Jones et al. (2001) and Lee et al.| The rest did not.",
    "route": "Rats got 5 mg/kg i.v. daily or i.p. LPS, or 2 mg p.o.| The dose was safe.",
    "plus or minus": "It was 3.5 +/- 0.2 vs. 4.1 +/- 0.3 mm. +/- SD is given.",
    "taxon rank": "Bacillus sp. K12, B. alba subsp. niger and Pyrus cv. Shingo grew.| V. alba sp. nov. did.",
    "taxon author": "Larvae of Musca domestica L. (Diptera) were fed.",
    "acronym spelled like an abbreviation": "It binds HLA-DR.| Most had CF.| PCR confirmed it.",
    "gene starts a sentence": "Cells died.| p53 rose.| mRNA fell.| c-Fos rose.| β-Catenin fell.| 5-HT rose.",
    "numbered list": "1. Rats were fed.| 2. Mice were not.",
    "numbered reference": "See Fig. 2 and No. 5 for approx. 30.| The answer is no.| Others differ.",
    "initials": "It was described by J. D. Watson and Dr. Crick.",
    "citation in brackets": "It was shown (A. Roe, J. Biol. Chem. 270: 1) before.| We agree.",
    "bracket left open": "It was shown (twice.| We agree.",
    "closing marks": 'They said "stop."| We did.| (It was late.)| Is it safe?| Yes.',
    "missing space": "It rose in the liver.|However, it fell in blood.",
    "footnote": "It was shown before.^1,2| The rest is new.",
    "unit": "We waited 30 min.| Cells were kept at 4 °C.| Lysis took 2 h.| DNA was pure.",
    "country": "The U.S. Food and Drug Administration agreed.",
    "blank line": "A heading|\n\nand a text\nthat is wrapped",
}


@pytest.mark.parametrize("marked", CASES.values(), ids=CASES)
def test_boundaries(splitter, marked):
    text = marked.replace("|", "")
    assert [text[start:end] for _, start, end in spans(splitter, text)] == [
        sentence.strip() for sentence in marked.split("|")
    ]


def test_the_title_comes_first_and_sections_are_not_crossed(splitter):
    assert spans(splitter, "𝛂 in rats we did", "One. Two", cuts=(0, 9, 16)) == [
        ("title", 0, 4),
        ("title", 5, 8),
        ("abstract", 0, 9),
        ("abstract", 10, 16),
    ]


def test_an_empty_batch_and_a_slice(splitter):
    table = pa.table({"title": ["A b.", "", "C d. The e."], "abstract": ["", " ", "F"]})
    assert splitter.split(table.slice(0, 0))["sentences"].type == schemas.SENTENCES
    assert splitter.split(table.slice(1)).equals(splitter.split(table).slice(1))
    assert splitter.split(splitter.split(table)).equals(splitter.split(table))


PIECES = st.sampled_from([*'.?()[] \n\u2009\u200b"é𝛂^1,', ". ", "The", "E", "et al", "rats"]) | st.characters(
    codec="utf-8"
)


@given(st.lists(PIECES, max_size=60).map("".join), st.lists(st.integers(0, 80), max_size=4))
def test_sentences_are_trimmed_and_cover_the_text(splitter, text, cuts):
    classes = character_classes()
    solid = {
        at for at, character in enumerate(text) if classes[min(ord(character), len(classes) - 1)] != SPACE
    }
    found = [span[1:] for span in spans(splitter, text, cuts=sorted(cuts))]
    assert solid <= {at for start, end in found for at in range(start, end)}
    assert all(start in solid and end - 1 in solid for start, end in found)
    assert all(first[1] <= second[0] for first, second in pairwise(found))
    assert len(cuts) < 2 or not any(start < cut < end for start, end in found for cut in cuts)


def test_training_learns_an_abbreviation(tmp_path):
    lines = [
        {"id": n, "abstract": f"We grew Lact. strain {n} in salty broth. The cells grew well for {n} days"}
        for n in range(200)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    build_sentences(SentencesSpec(tmp_path / "a.jsonl"), tmp_path / "part")
    assert len(spans(SentenceSplitter(tmp_path / "part"), "We grew Lact. Casei here.")) == 1


def test_genia(splitter, unpacked):
    assert score_sentences(splitter, treebank_abstracts(unpacked("syntax/genia-treebank"), "dev"))["f1"] >= 99
