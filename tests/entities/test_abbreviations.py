import pytest

from medlode.models.entities.abbreviations import find_abbreviations
from tests.made_up import table_of, tokens_of


def uses(*abstracts):
    tokens = tokens_of(table_of(abstracts))
    found = find_abbreviations(tokens)
    short, long = tokens.text_of(found.first, found.end), tokens.text_of(found.long_first, found.long_end)
    return [
        (a.as_py(), b.as_py()) for a, b, spelled in zip(short, long, found.spelled, strict=True) if spelled
    ]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("We measured nitric oxide (NO) in rats.", "NO", "nitric oxide"),
        ("Levels of 5-hydroxytryptamine (5-HT) fell.", "5-HT", "5-hydroxytryptamine"),
        (
            "Some polycyclic aromatic hydrocarbons (PAHs; 3 mg) remain.",
            "PAHs",
            "polycyclic aromatic hydrocarbons",
        ),
        ("It binds tumor necrosis factor-α (TNF-α).", "TNF-α", "tumor necrosis factor-α"),
        ("Rats got saline/bisphenol A [BPA].", "BPA", "bisphenol A"),
    ],
)
def test_a_definition_is_found(text, short, long):
    assert uses(text) == [(short, long)]


@pytest.mark.parametrize(
    "text",
    [
        "Pain fell (P<0.05).",
        "Ten rats (n = 10) died.",
        "We gave poly(PL) twice.",
        "It was given (in vivo).",
        "(AB) a b",
    ],
)
def test_other_brackets_define_nothing(text):
    assert uses(text) == []


def test_a_definition_holds_throughout_its_own_document_only():
    found = uses("PAH rose. Polycyclic aromatic hydrocarbons (PAHs) burn. PAHs remain.", "PAH is a disease.")
    assert [short for short, _ in found] == ["PAH", "PAHs", "PAHs"]
