"""The compiled decoder against CRFsuite itself."""

import io
import itertools

import numpy as np
import pytest

from medlode.errors import MedlodeError
from medlode.formats.corpora import read_corpus
from medlode.labelled import text_table
from medlode.models.bundle import DEFAULT, open_bundle, save_arrays
from medlode.models.crf import adagrad, suite
from medlode.models.crf.decoder import Decoder
from medlode.models.crf.weights import Crf
from medlode.models.entities.featurizer import GROUPS, FeaturesSpec, Featurizer
from medlode.models.entities.word_table import WordTable
from medlode.models.tagger import Tagger
from medlode.models.training.examples import gold_ranges, states_of
from tests.made_up import cell_line_documents, random_documents, table_of, tokens_of


def features_of(featurizer, tokens):
    words, context = featurizer.of_words(tokens.words), featurizer.of_tokens(tokens, featurizer.clues(tokens))
    return tokens.word, tokens.sentences, words, context


def training_data(featurizer, scheme="BIOES", order=1):
    documents = cell_line_documents(25)
    tokens = tokens_of(text_table(documents))
    return features_of(featurizer, tokens), states_of(tokens, *gold_ranges(documents, tokens), scheme, order)


def assert_equal_to_suite(decoder, number, model, featurizer, tokens):
    data = features_of(featurizer, tokens)
    states, tagger = decoder.crfs[number].states.tolist(), model.tagger_
    labels, marginals = [], []
    for items in filter(None, suite.feature_lists(*data)):
        labels += tagger.tag(items)
        marginals += [tagger.marginal(state, at) for at in range(len(items)) for state in states]
    batch = decoder.batch(tokens, data[-1])
    assert [states[state] for state in decoder.viterbi(batch, number)] == labels
    np.testing.assert_allclose(decoder.marginals(batch, number).ravel(), marginals, atol=1e-4)
    return labels


@pytest.fixture(scope="module")
def folder_with_vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    for part in ("lexicon", "syntax"):
        (folder / part).symlink_to(DEFAULT / part)
    table = WordTable(DEFAULT / "words")
    vectors = np.random.default_rng(0).integers(-60, 60, (len(table.arrays["keys"]), 6), np.int8)
    save_arrays(folder / "words", {**table.arrays, "vectors": vectors})
    table.clusters.save(folder / "words" / "clusters.parquet")
    return folder


@pytest.mark.parametrize(
    ("groups", "window", "scheme", "order"),
    [
        (GROUPS, 2, "BIOES", 1),
        (GROUPS, 1, "BIO", 2),
        (("word", "affixes", "spacing"), 0, "BIO", 1),
        (("word", "lemma", "pos", "shape", "brown"), 3, "BIOES", 2),
    ],
)
def test_every_set_up_gives_crfsuites_labels_and_marginals(
    folder_with_vectors, groups, window, scheme, order
):
    featurizer = Featurizer(FeaturesSpec(groups, window), folder_with_vectors)
    data, labels = training_data(featurizer, scheme, order)
    crf, model = suite.fit(suite.feature_lists(*data), labels, c1=0.01, c2=0.1, max_iterations=15)
    decoder = Decoder([Crf.from_bytes(crf.to_bytes())], featurizer.of_words)
    assert_equal_to_suite(decoder, 0, model, featurizer, tokens_of(random_documents(20)))
    unseen = tokens_of(text_table(cell_line_documents(5, seed=1)))
    assert len(set(assert_equal_to_suite(decoder, 0, model, featurizer, unseen))) > 2


@pytest.fixture(scope="module")
def shipped():
    return Tagger(open_bundle()).recogniser


@pytest.mark.parametrize("number", range(5))
def test_the_shipped_crfs_side_by_side_equal_crfsuite_on_random_text(shipped, number, tmp_path):
    model = suite.to_suite(shipped.decoder.crfs[number], tmp_path / "model")
    labels = assert_equal_to_suite(
        shipped.decoder, number, model, shipped.featurizer, tokens_of(random_documents(40))
    )
    assert len(set(labels)) > 1


def test_the_shipped_chemical_crf_equals_crfsuite_on_the_whole_development_set(shipped, unpacked, tmp_path):
    documents = text_table(read_corpus(unpacked("entities/chemdner") / "development.abstracts.txt"))
    number = list(shipped.models).index("chemical")
    model = suite.to_suite(shipped.decoder.crfs[number], tmp_path / "model")
    labels = assert_equal_to_suite(shipped.decoder, number, model, shipped.featurizer, tokens_of(documents))
    assert len(labels) > 900_000


@pytest.mark.parametrize(("scheme", "order"), [("BIOES", 1), ("BIO", 1), ("BIO", 2)])
def test_a_spans_probability_is_the_sum_over_the_paths_that_hold_it(scheme, order):
    featurizer = Featurizer(FeaturesSpec(("word", "shape")), DEFAULT)
    data, labels = training_data(featurizer, scheme, order)
    crf, model = suite.fit(suite.feature_lists(*data), labels, c2=30, max_iterations=10)
    tokens = tokens_of(table_of(["In QZB-7"]))
    data = features_of(featurizer, tokens)
    model.tagger_.set(next(suite.feature_lists(*data)))
    expected = {}
    for path in itertools.product(crf.states.tolist(), repeat=len(tokens.word)):
        tags = [state[-1] for state in path] + ["O"]
        for first in (at for at, tag in enumerate(tags) if tag in "BS"):
            end = next(at for at in range(first + 1, len(tags)) if tags[at] not in "IE")
            expected[first, end] = expected.get((first, end), 0) + model.tagger_.probability(list(path))
    decoder = Decoder([crf], featurizer.of_words)
    spans, chances = decoder.likely_spans(decoder.batch(tokens, data[-1]), 0.01)
    found = dict(zip(map(tuple, spans[:2].T.tolist()), chances, strict=True))
    assert found == pytest.approx(
        {span: chance for span, chance in expected.items() if chance > 0.01}, abs=1e-4
    )
    assert len(found) > 2


def test_without_dropout_adagrad_nears_crfsuites_optimum():
    featurizer = Featurizer(FeaturesSpec(("word", "shape", "bigrams")), DEFAULT)
    data, labels = training_data(featurizer)
    theirs, _ = suite.fit(suite.feature_lists(*data), labels, c2=1.0, all_possible_states=True)
    ours = adagrad.fit(*data, labels, lambda: None, epochs=200, dropout=0, c1=0, c2=1.0, seed=0)
    tokens = tokens_of(text_table(cell_line_documents(10, seed=1)))
    decoder = Decoder([theirs, ours], featurizer.of_words)
    batch = decoder.batch(tokens, features_of(featurizer, tokens)[-1])
    assert (decoder.viterbi(batch, 0) == decoder.viterbi(batch, 1)).all()
    assert np.abs(decoder.marginals(batch, 0) - decoder.marginals(batch, 1)).mean() < 0.005


def test_a_full_word_cache_changes_nothing(shipped):
    small = Decoder(shipped.decoder.crfs, shipped.featurizer.of_words, cache_bytes=100_000)
    for seed in range(4):
        tokens = tokens_of(random_documents(6, seed))
        context = features_of(shipped.featurizer, tokens)[-1]
        first, second = (
            decoder.marginals(decoder.batch(tokens, context)) for decoder in (small, shipped.decoder)
        )
        assert (first == second).all()


@pytest.mark.parametrize(
    "change", [{"state": np.int16([9])}, {"offset": np.int8([99])}, {"weight": np.array([{}])}]
)
def test_weights_that_would_mislead_a_kernel_are_refused(change):
    arrays = Crf(
        np.array(["O", "S"]), np.zeros((2, 2)), np.uint64([8]), np.int8([0]), np.int16([1]), np.float32([1])
    )
    assert Crf.from_bytes(arrays.to_bytes()).weight == [1]
    buffer = io.BytesIO()
    np.savez(buffer, **arrays._asdict() | change)
    with pytest.raises(MedlodeError, match="damaged"):
        Crf.from_bytes(buffer.getvalue())
