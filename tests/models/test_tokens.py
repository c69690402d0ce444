import numpy as np

from medlode.kernels import hash_strings
from medlode.models.tokens import tokens_of_words
from tests.made_up import random_documents, table_of, tokens_of


def words_of(tokens):
    return tokens.words.take(tokens.word).to_pylist()


def test_a_token_ends_at_each_change_between_letters_digits_and_symbols():
    tokens = tokens_of(table_of(["IL-2Rα binds 12mg of café😀"]))
    assert words_of(tokens) == ["IL", "-", "2", "R", "α", "binds", "12", "mg", "of", "café", "😀"]


def test_offsets_select_each_token_in_its_passage():
    documents = random_documents(200)
    tokens, rows = tokens_of(documents), documents.to_pylist()
    everyone = np.arange(len(tokens.word))
    places = (
        tokens.document_of(everyone),
        tokens.passage[tokens.sentence_of(everyone)],
        tokens.start_char,
        tokens.end_char,
    )
    selected = [
        rows[row][("title", "abstract")[passage]][start:end]
        for row, passage, start, end in zip(*places, strict=True)
    ]
    assert selected == words_of(tokens) == tokens.text_of(everyone, everyone + 1).to_pylist()
    assert len(selected) > 5000


def test_many_distinct_words_keep_their_own_numbers():
    words = [f"w{number}" for number in range(20_000)]
    tokens = tokens_of_words([words, words])
    assert tokens.words.to_pylist() == words
    assert words_of(tokens) == words + words
    assert (tokens.word_hashes == hash_strings(tokens.words)).all()
