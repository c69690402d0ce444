import pytest

from medlode.models.relations.examples import make_examples
from medlode.models.relations.rules import DENIED, LISTED, SAME, objections
from tests.relations.marked import INTERACTION, LOCALIZATION, document, reading


def objection(sentence, relation=INTERACTION):
    """The objections to the pair of the first and the last mention."""
    examples = make_examples([document(sentence)], relation, reading())
    pairs = [sorted(pair) for pair in examples.pairs.tolist()]
    return objections(examples.scene, examples.pairs)[pairs.index([0, len(examples.labels) - 1])]


@pytest.mark.parametrize(
    "sentence",
    [
        "<Abc1> does not bind <Def2>.",
        "<Abc1> doesn't bind <Def2>.",
        "<Abc1> failed to interact with <Def2>.",
        "<Abc1> binds <Ghi3> but not <Def2>.",
        "<Abc1> binds <Ghi3>, but not <Jkl4> or <Def2>.",
        "Neither <Abc1> nor <Ghi3> binds <Def2>.",
        "<Abc1> and <Def2> do not interact.",
        "There was no physical interaction between <Abc1> and <Def2>.",
        "We found no evidence that <Abc1> binds <Def2>.",
        "Lack of association of <Abc1> with <Def2>.",
        "Binding of <Abc1> to <Def2> could not be detected.",
        "The association of <Abc1> with <Def2> risk was not significant.",
        "<Abc1> DOES NOT BIND <Def2>.",
    ],
)
def test_denials(sentence):
    assert objection(sentence) & DENIED


@pytest.mark.parametrize(
    "sentence",
    [
        "<Abc1> binds <Def2>.",
        "<Abc1> not only binds <Def2>, it cleaves it.",
        "<Abc1>, but not <Ghi3>, binds <Def2>.",
        "<Abc1> did not bind <Ghi3> but bound <Def2>.",
        "<Abc1> (which is not secreted) binds <Def2>.",
        "Heat did not block the binding of <Abc1> to <Def2>.",
        "<Abc1> binds <Def2> but not DNA.",
        "With NO <Abc1> binds <Def2>.",
        "<Abc1> and <Def2> form a complex.",
        "The interaction between <Abc1> and <Def2> is strong.",
        "The <Abc1>-<Def2> heterodimer is stable.",
    ],
)
def test_statements_pass(sentence):
    assert objection(sentence) == 0


@pytest.mark.parametrize(
    "sentence",
    ["We measured <Abc1>, <Ghi3> and <Def2>.", "<Abc1>, <Def2>", "<Abc1>; <Ghi3>; <Def2>.", "<Abc1> <Def2>"],
)
def test_bare_lists(sentence):
    assert objection(sentence) & LISTED


def test_an_adjective_and_its_noun_are_no_list():
    assert objection("{Nuclear} <Abc1> rose.", LOCALIZATION) == 0
    assert objection("Keywords: {nucleus}, <Abc1>.", LOCALIZATION) & LISTED


@pytest.mark.parametrize("sentence", ["<Alpha binding cofactor> (<ABC>) binds DNA.", "<Abc1> binds <ABC1>."])
def test_two_names_of_one_thing(sentence):
    assert objection(sentence) & SAME
