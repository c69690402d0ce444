import json
from collections import Counter
from datetime import date

import pytest

from medlode.errors import UsageError
from medlode.models.lexicon.rows import Concept
from medlode.query import index, search
from medlode.query.filters import parse_date, parse_years

DRUG = "MESH:D016572"


def ids(hits):
    return [hit.doc_id for hit in hits]


@pytest.mark.parametrize(
    "term", ["cyclosporine", "CYCLOSPORINE", " Cyclosporin A ", DRUG, DRUG.lower(), DRUG[5:]]
)
def test_names_synonyms_and_ids_find_the_same_documents_best_first(dataset, term):
    assert ids(dataset.search(term)) == ["100001", "200002"]


def test_all_terms_must_match_and_the_sentence_has_most_of_them(dataset):
    [hit] = dataset.search("cyclosporine", "stroke")
    assert (hit.doc_id, hit.sentence) == ("100001", "Cyclosporine prevented stroke in patients.")
    assert "<mark" in dataset.search(["cyclosporine", "stroke"])._repr_html_()


def test_every_entity_is_found_where_sql_finds_it(dataset, sql):
    expected = sql(
        "SELECT concept_id, list(doc_id) FROM doc_entities WHERE concept_id > '' GROUP BY 1 ORDER BY 1"
    )
    for concept_id, doc_ids in expected[::6]:
        assert sorted(ids(dataset.search(concept_id, subtypes=False, include_retracted=True))) == sorted(
            doc_ids
        )


def test_a_disease_includes_its_subtypes_unless_told_not_to(dataset):
    assert "400004" in ids(dataset.search("neoplasms"))
    assert "400004" not in ids(dataset.search("neoplasms", subtypes=False))


@pytest.mark.parametrize(
    ("first", "second", "chosen"), [(0, 0, "A"), (2, 20, "A"), (2, 21, "B"), (0, 1, "B")]
)
def test_the_likeliest_concept_wins_unless_it_is_rare(first, second, chosen):
    readings = [index.Term("x", Concept(concept_id, "gene", "x", None)) for concept_id in "AB"]
    term = index._choose(readings, Counter(A=first, B=second))
    assert term.concept.concept_id == chosen
    assert len(term.alternatives) == bool(first and second)


@pytest.mark.parametrize("typed", ["TB", "tb"])
def test_an_acronym_means_what_the_dataset_uses_it_for(dataset, typed):
    assert dataset.resolve(typed)[0].concept.name == "Tuberculosis"
    assert "450004" in ids(dataset.search(typed))


def test_words_of_one_name_need_no_quotation_marks(dataset):
    assert [term.text for term in dataset.resolve("tamoxifen", "breast", "cancer")] == [
        "tamoxifen",
        "breast cancer",
    ]
    assert [term.text for term in dataset.resolve("aspirin", "asthma")] == ["aspirin", "asthma"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"include_retracted": True}, {"100001", "200002", "300003"}),
        ({"year": 2010}, {"200002"}),
        ({"year": "2002-", "include_retracted": True}, {"200002", "300003"}),
        ({"year": (None, 2009)}, {"100001"}),
        ({"since": "2010/06/30"}, {"200002"}),
        ({"until": "2010-06"}, {"100001", "200002"}),
        ({"until": date(2010, 6, 29)}, {"100001"}),
        ({"types": "gene"}, set()),
    ],
)
def test_filters(dataset, filters, expected):
    assert set(ids(dataset.search("cyclosporine", **filters))) == expected


def test_a_retracted_paper_takes_no_place_within_a_limit(dataset):
    assert ids(dataset.search("cyclosporine", include_retracted=True))[1] == "300003"
    assert ids(dataset.search("cyclosporine", limit=2)) == ["100001", "200002"]


def test_reading_in_small_groups_and_pages_changes_nothing(dataset, monkeypatch):
    def answers():
        return [hit.to_dict() for hit in dataset.search("human")], dataset.related("human", limit=None)

    whole = answers()
    monkeypatch.setattr(index, "GROUP_DOCUMENTS", 1)
    monkeypatch.setattr(search, "_FIRST_PAGE", 1)
    monkeypatch.setattr(search, "_LARGEST_PAGE", 2)
    assert len(whole[0]) > 3
    assert answers() == whole


def test_related_entities(dataset, sql):
    expected = sql(
        "SELECT type, entity, count(*) FROM doc_entities WHERE doc_id IN ('100001', '200002') "
        "AND entity != ? GROUP BY ALL",
        DRUG,
    )
    rows = dataset.related("cyclosporine").select(["type", "entity", "documents"]).to_pylist()
    assert sorted(tuple(row.values()) for row in rows) == sorted(expected)


@pytest.mark.parametrize(
    "text", ["2024-03-05", "2024/3/5", "20240305", "5 March 2024", "Mar 5, 2024", "2024 Mar 5"]
)
def test_dates_as_people_type_them(text):
    assert parse_date(text) == date(2024, 3, 5)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_date, "03/05/2024"),
        (parse_date, "2023-02-29"),
        (parse_years, "2020-2010"),
        (parse_years, "last"),
    ],
)
def test_unclear_dates_are_refused(parse, text):
    with pytest.raises(UsageError):
        parse(text)


def test_the_command_says_what_it_chose_and_what_it_left_out(run, papers):
    result = run("search", papers, "ciclosporin", "--json")
    assert [json.loads(line)["doc_id"] for line in result.stdout.splitlines()] == ["100001", "200002"]
    assert f"ciclosporin: chemical Cyclosporine ({DRUG})" in result.stderr
    assert "2 documents; 1 retracted left out" in result.stderr
    assert run("search", papers, "ciclosporin", "--ids").stdout == "100001\n200002\n"
    assert "The best 1 of 3" in run("search", papers, "ciclosporin", "-n", 1).stderr
    assert "Stroke" in run("search", papers, "ciclosporin", "--related").stdout


def test_the_command_suggests_near_names(run, papers):
    result = run("search", papers, "cyclosprine", "stroke")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "No document mentions cyclosprine. Did you mean: Cyclosporine" in result.stderr
    assert "mentions stroke" not in result.stderr


@pytest.mark.parametrize(
    "arguments", [["a", "--type", "plant"], [" "], ["a", "--year", "soon"], ["a", "--ids", "--json"]]
)
def test_wrong_usage_gets_one_line(run, papers, arguments):
    result = run("search", papers, *arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
