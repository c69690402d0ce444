from medlode.labelled import Label, LabelledDocument
from medlode.models.linking.linker import Linker
from medlode.models.linking.scoring import score_ids
from tests.linking.marked import link


def score(lexicon, text, type, *labels):
    document = LabelledDocument(
        "0", "", "", [Label("abstract", at, at + 1, type, ids) for at, *ids in labels]
    )
    return score_ids([document], link(Linker(lexicon), text), type, lexicon.folder)


def test_a_retired_id_counts_against_only_the_strict_score(lexicon):
    text = "{c:aspirin} {c:leucine} {c:quibbolide} {c:aspirin}"
    scores = score(lexicon, text, "chemical", (0, "D900020"), (8, "C000001"))
    assert (scores["precision"], scores["recall"], scores["current_ids"]["f1"]) == (50, 50, 100)


def test_only_human_genes_count(lexicon):
    scores = score(
        lexicon, "{g:TP53} {s:murine} {g:IL-2} in {s:man}", "gene", (0, "7157", "22059"), (20, "847")
    )
    assert (scores["precision"], scores["recall"]) == (100, 50)


def test_a_corpus_without_ids_has_no_score(lexicon):
    assert score(lexicon, "{c:aspirin}", "chemical", (0,)) is None
