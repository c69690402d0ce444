import numpy as np

from medlode.models.entities.abbreviations import Abbreviations
from medlode.models.entities.choice import choose
from medlode.models.entities.evidence import WIDTH, Evidence
from medlode.models.entities.sites import Sites


def chosen(*candidates):
    """Each candidate is (first, end, type, confidence)."""
    first, end, kinds = np.array([candidate[:3] for candidate in candidates], np.int32).T.copy()
    rows = np.arange(len(first), dtype=np.int32)
    sites = Sites(first, end, np.zeros((len(first), 2), np.float32), rows, *[rows * 0 - 1] * 3)
    evidence = Evidence(rows, kinds, np.zeros((len(first), WIDTH), np.float32))
    confidence = np.array([candidate[3] for candidate in candidates])
    spans = choose(
        sites, evidence, confidence, np.array([0.5, 0.5]), Abbreviations(*[rows[:0]] * 5), ("a", "b")
    )
    return list(zip(spans.first.tolist(), spans.end.tolist(), spans.type.tolist(), strict=True))


def test_one_span_has_the_more_confident_type():
    assert chosen((0, 2, 0, 0.7), (0, 2, 1, 0.8)) == [(0, 2, 1)]


def test_spans_of_different_types_may_nest_but_not_cross():
    assert chosen((0, 1, 0, 0.7), (0, 3, 1, 0.8), (2, 4, 0, 0.75)) == [(0, 1, 0), (0, 3, 1)]


def test_spans_of_one_type_do_not_overlap_and_must_pass_the_threshold():
    assert chosen((0, 3, 0, 0.6), (1, 2, 0, 0.9), (5, 6, 0, 0.4)) == [(1, 2, 0)]
