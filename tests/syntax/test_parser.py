from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode.models.syntax.features import pos_context
from medlode.models.syntax.search import best_states
from medlode.models.syntax.tags import CRAVEN_TAGS, POS_TAGS, SEGMENT_TYPES

WORDS = "the kinase is found in yeast cells and can act . new"
TEXTS = st.lists(st.text("ab s1(),.'-=%é\n") | st.text(), max_size=4)


def parsed(parser, tokens, sentences, joins=()):
    first, end = np.array(joins, np.int32).reshape(-1, 2).T
    return parser.parse(tokens, np.array(sentences, np.int32), first, end)


def shown(tokens, parse):
    texts = tokens.text_of(parse.first, parse.end).to_pylist()
    words = [
        f"{text.replace(' ', '_')}/{CRAVEN_TAGS[tag]}" for text, tag in zip(texts, parse.tag, strict=True)
    ]
    segments = [
        f"{SEGMENT_TYPES[kind].removesuffix('_SEGMENT')}[{' '.join(words[first:end])}]"
        for kind, (first, end) in zip(parse.segment_type, pairwise(parse.segments), strict=True)
    ]
    return [" ".join(segments[first:end]) for first, end in pairwise(parse.sentences)]


def test_segments(parser, tokens_of):
    tokens = tokens_of("Not chosen.", "The kinase is found in yeast cells and other compartments.")
    assert shown(tokens, parsed(parser, tokens, [1])) == [
        "NP[The/ART kinase/N] VP[is/V found/V] PP[in/PREP] NP[yeast/N cells/N] CONJ[and/CONJ] "
        "NP[other/ADJ compartments/N] PUNCT[./PUNCT]"
    ]


def test_ranges_become_nouns_even_within_a_word(parser, tokens_of):
    tokens = tokens_of("A Ras-dependent signal accumulates in the outer membrane", "Not chosen.")
    parse = parsed(parser, tokens, [0], [(9, 10), (8, 10), (1, 2), (10, 12)])
    assert shown(tokens, parse) == [
        "NP[A/ART Ras/N -/PUNCT dependent/ADJ signal/N] VP[accumulates/V] PP[in/PREP] "
        "NP[the/ART outer_membrane/N]"
    ]
    assert parse.segment_of(parse.word_of(np.array([1, 5, 9]))).tolist() == [0, 1, 3]


def test_each_token_gets_the_tag_of_its_word(parser, tokens_of):
    tags = parser.pos.token_tags(tokens_of("A Ras-dependent signal", "", "Abc1p accumulates"))
    assert " ".join(POS_TAGS[tag] for tag in tags) == "DT JJ JJ JJ NN NN NN NN VBZ"


@given(TEXTS, st.lists(st.tuples(st.integers(0, 30), st.integers(1, 4))))
def test_words_tile_each_sentence_whatever_else_is_parsed(parser, tokens_of, texts, ranges):
    tokens = tokens_of(*texts)
    joins = [(first, first + size) for first, size in ranges if first + size <= len(tokens.word)]
    parse = parsed(parser, tokens, range(len(texts)), joins)
    assert [0, *parse.end] == [*parse.first, len(tokens.word)]
    assert (np.diff(parse.segments) > 0).all()
    assert np.array_equal(np.append(0, parse.end)[parse.segments[parse.sentences]], tokens.sentences)
    for first, end in joins:
        word = parse.word_of(first)
        assert CRAVEN_TAGS[parse.tag[word]] == "N"
        assert parse.end[word] >= min(end, tokens.sentences[tokens.sentence_of(first) + 1])
    assert shown(tokens, parse) == [
        shown(tokens, parsed(parser, tokens, [at], joins))[0] for at in range(len(texts))
    ]


@pytest.mark.parametrize("text", ["(" * 50_000 + "a" + ")" * 50_000, "a" * 100_000, "a, " * 50_000], ids=len)
def test_awkward_text(parser, tokens_of, text):
    tokens = tokens_of(text)
    assert parsed(parser, tokens, [0]).end[-1] == len(tokens.word)


def test_pruned_search_finds_the_path_that_full_viterbi_finds(parser, tokens_of):
    words = np.random.default_rng(0).choice(WORDS.split(), (200, 15))
    tokens, decoder = tokens_of(*map(" ".join, words)), parser.pos.decoder
    batch = decoder.batch(tokens, pos_context(tokens))
    assert np.array_equal(best_states(decoder, batch), decoder.viterbi(batch))
