import pytest

from medlode.models.linking.linker import Linker
from tests.linking.marked import link

NAMES = """name\tid\ttype\taction
XY-123\tLAB:1\tchemical
Zorbex\tLAB:1\tchemical
(+)-qual\tLAB:2\tchemical
Qa2+\tLAB:3\tchemical
WAS\tLAB:4\tgene
blue toe, late\t\tdisease
ASA\tMESH:D900020
aspirin\t\t\tblock
nausea\t\tgene\tblock
long {}\tLAB:5\tchemical
""".format("poly-ab " * 20)


@pytest.fixture(scope="module")
def found(lexicon):
    linker = Linker(lexicon, NAMES.encode())
    return lambda text: [(row["text"], row["entity"]) for row in link(linker, text).to_pylist()]


def test_a_match_becomes_a_mention_without_a_confidence(lexicon):
    rows = link(Linker(lexicon, NAMES.encode()), "We gave zorbex and ASA.").to_pylist()
    assert [(row["type"], row["concept_id"], row["name"], row["confidence"]) for row in rows] == [
        ("chemical", "LAB:1", "XY-123", None),
        ("chemical", "MESH:D900020", "Aspirin", None),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("xy123 and XY 123", [("xy123", "LAB:1"), ("XY 123", "LAB:1")]),
        ("XY-1234, XY-123b, 5XY-123 and XY, 123", []),
        ("(+)-qual, (-)-qual, Qa2+ and Qa2", [("(+)-qual", "LAB:2"), ("Qa2+", "LAB:3")]),
        ("It was WAS. Was it as a rule?", [("WAS", "LAB:4")]),
        ("A Blue toe, late.", [("Blue toe, late", "blue toe, late")]),
        ("long " + "poly ab " * 20, [(("long " + "poly ab " * 20).strip(), "LAB:5")]),
    ],
)
def test_what_matches(found, text, expected):
    assert found(text) == expected


def test_a_match_overrides_the_model(found):
    assert found("{g:XY-123} and {c:Zorbex sodium}") == [("XY-123", "LAB:1"), ("Zorbex", "LAB:1")]
    assert found("{d:Zorbex rash}") == [("Zorbex", "LAB:1"), ("Zorbex rash", "zorbex rash")]


def test_an_abbreviation_follows_the_list(found):
    assert found("{c:Zorbex} ({c=1:ZX})") == [("Zorbex", "LAB:1"), ("ZX", "LAB:1")]
    assert found("{c:Aspirin} ({c=1:AP})") == []


def test_a_block_with_a_type_spares_other_types(found):
    assert found("{g:nausea} {d:nausea}") == [("nausea", "MESH:D900010")]


@pytest.mark.parametrize("content", [b"name\ttype\n", b"aspirin\tblock\n"])
def test_a_list_that_adds_nothing(lexicon, content):
    assert link(Linker(lexicon, content), "{d:nausea}", "")["entity"].to_pylist() == ["MESH:D900010"]
