import pytest

from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from tests.made_up import table_of


@pytest.fixture(scope="module")
def found():
    tagger = Tagger(open_bundle())

    def mentions(text):
        return {
            (row["text"], row["type"]) for row in tagger.annotate(table_of([text]))["mentions"].to_pylist()
        }

    return mentions


def test_plain_enzymes_and_familiar_animals_are_found(found):
    mentions = found("Serum creatine kinase and nerve growth factor rose in dogs.")
    assert {("creatine kinase", "gene"), ("nerve growth factor", "gene"), ("dogs", "species")} <= mentions


def test_a_locus_named_after_a_disease_stays_a_disease(found):
    assert found("They developed diabetic nephropathy.") == {("diabetic nephropathy", "disease")}


@pytest.mark.parametrize(
    "text",
    [
        "The trial is registered as NCT03180736.",
        "Water ran over the surface.",
        "A major finding came later.",
        "MRI and CT showed nothing, and FEV1 fell.",
    ],
)
def test_what_only_looks_like_a_name_is_left(found, text):
    assert found(text) == set()
