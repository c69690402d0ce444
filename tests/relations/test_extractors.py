from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier

from medlode.models.relations import evaluation, trees
from medlode.models.relations.classifier import label_weights
from medlode.models.relations.examples import make_examples
from medlode.models.relations.extractors import EXTRACTORS, load_extractor, new_extractor, save_extractor
from medlode.models.relations.features import GIST, WORDS, hash_views
from medlode.models.relations.hmm import Sentences
from medlode.models.relations.measures import Layout
from medlode.models.relations.rules import objections
from tests.relations.marked import INTERACTION, LOCALIZATION, document, localizations, reading


@pytest.fixture(scope="module")
def examples(parser):
    return make_examples(localizations(200), LOCALIZATION, reading(parser))


@pytest.mark.parametrize("name", [name for name in EXTRACTORS if name != "co-occurrence"])
def test_each_extractor_learns_and_is_stored(name, examples, parser, tmp_path):
    extractor = new_extractor(name, segments=True)
    extractor.fit([examples])
    texts = ("<Xyz9> resides in the {cell wall}.", "Cells lacking <Xyz9> have a swollen {cell wall}.")
    unseen = make_examples([document(text) for text in texts], LOCALIZATION, reading(parser))
    scores = extractor.score(unseen.scene, unseen.pairs)
    assert 1 >= scores[0] > 0.5 > scores[1] >= 0
    assert len(extractor.score(unseen.scene, unseen.pairs[:0])) == 0

    save_extractor(extractor, tmp_path)
    loaded = load_extractor(new_extractor(name, segments=True), tmp_path)
    assert loaded.score(unseen.scene, unseen.pairs).tolist() == scores.tolist()


def test_co_occurrence_accepts_everything(examples):
    (scores,) = evaluation.held_out_scores(new_extractor("co-occurrence"), [examples], 5)
    result = evaluation.score_pairs(examples.document, examples.positive, scores, 0.01)
    assert (result["precision"], result["recall"]) == (50, 100)


@pytest.mark.parametrize("name", ["phrase-hmm", "hierarchical-hmm"])
def test_hmm_accounts_for_every_word_and_training_sharpens_it(name, examples):
    few = examples.where(examples.document < 20)
    counted, trained = new_extractor(name), new_extractor(name)
    counted.rounds = 0
    for model in (counted, trained):
        model.fit([few])
    sentences = Sentences(few.scene, few.pairs, trained.vocabulary.keys)
    counts = trained.expected_counts([(sentences, trained.allowed_states(sentences))])
    assert counts.words.sum() == pytest.approx(len(sentences.units))
    before, after = (model.score(few.scene, few.pairs)[few.positive].mean() for model in (counted, trained))
    assert after > before


def test_names_are_hidden_from_the_features():
    texts = ("<Abc1> resides in the {nucleus}.", "<Long other name 7> resides in the {cell wall}.")
    made = make_examples([document(text) for text in texts], LOCALIZATION, reading())
    features, ends = hash_views(made.scene, made.pairs, GIST + WORDS)
    assert features[: ends[1]].tolist() == features[ends[1] :].tolist()


def test_a_bag_keeps_at_least_one_true_sentence():
    texts = ("<A1> resides in the {nucleus}.", "<A1> or {nucleus}.", "<B2> or {nucleus}.")
    weak = [replace(document(text, related=[(0, 1)]), fold=1) for text in texts]
    weights = label_weights([make_examples(weak, LOCALIZATION, reading())], np.array([3.0, -3.0, -3.0]))
    assert weights == pytest.approx([1, 0.05, 1], abs=0.01)


def test_stored_trees_give_the_scores_of_scikit_learn(monkeypatch):
    random = np.random.default_rng(0)
    measures = random.normal(size=(400, 6)).astype(np.float32)
    fitted, fit = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda *given: fitted.append(fit(*given)) or fitted[0]
    )
    ours = trees.fit_trees(measures, measures[:, 1] * measures[:, 2] > 0, np.ones(400), count=20)
    assert ours.score(measures) == pytest.approx(fitted[0].decision_function(measures))


def test_a_curve_counts_what_was_never_a_candidate():
    precision, recall, _ = evaluation.curve(
        np.array([True, False, True, True]), np.array([0.9, 0.5, 0.5, 0]), 4
    )
    assert (precision.tolist(), recall.tolist()) == ([1, 2 / 3], [0.25, 0.5])


PIECES = st.sampled_from(
    ["<A1>", "<B>", "(", ")", "-", ",", " ", " not ", " binds ", "7", "é", "𝛂", "the " * 50]
)


@given(st.lists(st.lists(PIECES, min_size=1, max_size=40).map("".join), min_size=1, max_size=4))
def test_a_pair_is_described_alike_in_any_batch(texts):
    def described(documents):
        made = make_examples([document(text) for text in documents], INTERACTION, reading())
        last = made.document == len(documents) - 1
        features, ends = hash_views(made.scene, made.pairs[last], GIST + WORDS)
        scores = np.diff(hash_views(made.scene, made.pairs, GIST)[1]) / 10
        measures = Layout(made.scene, made.pairs).measures(scores, scores)[last]
        return [x.tolist() for x in (features, ends, objections(made.scene, made.pairs)[last], measures)]

    assert described(texts) == described(texts[-1:])
