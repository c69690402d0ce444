from dataclasses import replace

from medlode.models.relations.candidates import MAIN_SUBJECTS, REACH
from medlode.models.relations.examples import make_examples
from tests.relations.marked import INTERACTION, LOCALIZATION, document, reading

ACROSS = replace(LOCALIZATION, across_sentences=True)


def named_pairs(made, relation):
    examples = make_examples([made], relation, reading())
    return [tuple(made.text_of(examples.labels[mention]) for mention in pair) for pair in examples.pairs]


def test_pairs_share_a_sentence_and_follow_the_relation():
    made = document("{Nuclear} <A1> binds <B2>.", "<C3> is alone.")
    assert named_pairs(made, INTERACTION) == [("A1", "B2")]
    assert named_pairs(made, replace(INTERACTION, symmetric=False)) == [("A1", "B2"), ("B2", "A1")]
    assert named_pairs(made, LOCALIZATION) == [("A1", "Nuclear"), ("B2", "Nuclear")]


def test_entities_that_never_meet_are_paired_across_sentences():
    made = document("<A1> is new.", "<B2> is in the {vacuole}.", "So is <B2> again.")
    assert named_pairs(made, ACROSS) == [("B2", "vacuole"), ("A1", "vacuole")]


def test_pairs_grow_linearly():
    genes = [f"<G{number}>" for number in range(500)]
    assert len(named_pairs(document(" binds ".join(genes)), INTERACTION)) < 500 * REACH / 2
    places = [f"{{P{number}}}." for number in range(500)]
    assert len(named_pairs(document(*genes, *places), ACROSS)) == 500 * MAIN_SUBJECTS
