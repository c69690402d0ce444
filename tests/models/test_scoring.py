import pyarrow as pa

from medlode.labelled import Label, LabelledDocument
from medlode.models.scoring import score_type

TEXT = "iron and iron or zinc oxide"


def score(labels, spans, alternatives=()):
    def as_labels(places):
        return [Label("abstract", start, end, "TRIVIAL") for start, end in places]

    document = LabelledDocument("1", "", TEXT, as_labels(labels), as_labels(alternatives))
    fixed = {"doc_id": "1", "type": "chemical", "passage": "abstract"}
    rows = [fixed | {"start_char": a, "end_char": b, "text": TEXT[a:b], "confidence": p} for a, b, p in spans]
    return score_type([document], pa.Table.from_pylist(rows), "chemical")


def test_cem_counts_spans_and_cdi_counts_distinct_strings():
    scores, mistakes = score([(0, 4), (9, 13), (17, 27)], [(0, 4, 0.6), (17, 21, 0.9)])
    assert [scores["cem"][name] for name in ("precision", "recall", "f1")] == [50, 33.33, 40]
    assert [scores["cdi"][name] for name in ("precision", "recall", "f1")] == [50, 50, 50]
    assert scores["cem"]["average_precision"] == 16.67  # a precision of a half at the one hit, of three
    listed = [mistake.in_context("chemical", 3) for mistake in mistakes]
    assert [(item["kind"], item["before"], item["text"]) for item in listed] == [
        ("missed", "nd ", "iron"),
        ("missed", "or ", "zinc oxide"),
        ("wrong", "or ", "zinc"),
    ]


def test_a_span_with_two_concepts_counts_once():
    assert score([(0, 4)], [(0, 4, 0.6), (0, 4, 0.6)])[0]["cem"]["f1"] == 100


def test_an_alternative_span_stands_for_the_label_that_it_overlaps():
    scores, _ = score([(0, 4), (17, 27)], [(17, 21, 0.9)], alternatives=[(17, 21)])
    assert (scores["cem"]["precision"], scores["cem"]["recall"]) == (100, 50)
