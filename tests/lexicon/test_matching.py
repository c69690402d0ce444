import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode.models.lexicon.keys import keys_of_ranges, tokenize_names
from medlode.models.lexicon.layout import NameClass, key_of, squash
from tests.made_up import random_documents, table_of, tokens_of


def matches(lexicon, text):
    tokens = tokens_of(table_of([text]))
    found = lexicon.match(tokens)
    return dict(
        zip(
            tokens.text_of(found.first, found.end).to_pylist(),
            map(NameClass, found.classes.tolist()),
            strict=True,
        )
    )


def test_every_name_is_found_with_its_classes(lexicon):
    found = matches(lexicon, "Kidney diseases after (aspirin) in S. aureus.")
    assert found == {
        "Kidney": NameClass.ANATOMY | NameClass.SAME_CASE,
        "Kidney diseases": NameClass.MESH_DISEASE | NameClass.SAME_CASE,
        "aspirin": NameClass.MESH_CHEMICAL | NameClass.SAME_CASE,
        "S. aureus": NameClass.SPECIES | NameClass.SAME_CASE,
    }


def test_spacing_is_free_and_case_is_reported(lexicon):
    found = matches(lexicon, "ERK-1, ERK 1, erk1")
    same = NameClass.GENE_ALIAS | NameClass.SAME_GENE_CASE
    assert found == {"ERK-1": same, "ERK 1": same, "erk1": NameClass.GENE_ALIAS}


@pytest.mark.parametrize(
    "text", ["ERK, 1", "the cat", "ERK ((((((( 1", "queasiness", "We saw ERK. 1 was not."]
)
def test_what_is_no_name(lexicon, text):
    assert not matches(lexicon, text)


@given(st.text(st.sampled_from("aZ09 -,+αΩµßé²İ中\u0301"), max_size=12) | st.text(max_size=12))
def test_keys_in_bulk_equal_the_key_of_one_name(lexicon, name):
    tokens = tokenize_names([name])
    keys, _, _ = keys_of_ranges(tokens, lexicon.describe(tokens), tokens.sentences[:-1], tokens.sentences[1:])
    assert keys.tolist() == [key_of(squash(name))]


def test_matches_are_ordered_and_within_sentences(lexicon):
    tokens = tokens_of(random_documents(200))
    first, end, _ = lexicon.match(tokens)
    pairs = list(zip(first.tolist(), end.tolist(), strict=True))
    assert pairs and pairs == sorted(set(pairs))
    assert (tokens.sentence_of(first) == tokens.sentence_of(end - 1)).all()
    assert not len(lexicon.match(tokens_of(table_of([]))).first)
