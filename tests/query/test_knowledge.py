import json

import pyarrow as pa
import pytest

from medlode.errors import UsageError
from medlode.query import totals
from medlode.query.index import Term
from medlode.query.knowledge import Question


def test_scores_are_what_sql_gives_without_retracted_papers(dataset, sql):
    expected = sql(
        """SELECT relation, subject, object, sum(confidence),
        1 - product(1 - least(confidence, 0.999)), count(*)
        FROM relations JOIN documents USING (doc_id) WHERE NOT retracted GROUP BY ALL"""
    )
    facts = dataset.relations()
    found = {(f.relation, f.subject, f.object): (f.score, f.confidence, f.documents) for f in facts}
    assert len(facts) == len(expected) > 3
    for row in expected:
        assert found[row[:3]] == pytest.approx(row[3:], abs=1e-4)
    assert [fact.score for fact in facts] == sorted((fact.score for fact in facts), reverse=True)
    assert dataset.relations(limit=2) == facts[:2]


def test_a_tuple_has_its_documents_sentences_and_names(dataset):
    fact = dataset.relations("Chemical induces disease", subject="cisplatin", sentences=2, year="-2018")[0]
    assert (fact.subject_name, sorted(fact.doc_ids)) == ("Cisplatin", ["500005", "600006"])
    assert [row.sentence for row in fact.evidence] == ["Cisplatin induced nephrotoxicity in rats."] * 2
    assert [text for text, mention in fact.evidence[0].runs() if mention] == ["Cisplatin", "nephrotoxicity"]
    assert "700007" in dataset.relations(subject="cisplatin", include_retracted=True)[0].doc_ids
    assert dataset.relations(object="cisplatin") == []


def test_either_side_of_a_symmetric_relation_is_its_subject():
    rows = pa.table(
        {"relation": ["protein_interaction", "other"], "subject": ["a", "a"], "object": ["b", "b"]}
    )
    assert Question(subject=Term("b")).select(rows)["relation"].to_pylist() == ["protein_interaction"]
    assert len(Question(subject=Term("a"), object=Term("b")).select(rows)) == 2
    assert len(Question(subject=Term("a"), object=Term("a")).select(rows)) == 0


def test_an_unknown_relation_is_refused(dataset):
    with pytest.raises(UsageError, match="use one of subcellular_localization"):
        dataset.relations("cures")


def test_sums_that_spill_to_disk_are_the_same(monkeypatch):
    tables = [
        pa.table({"key": [f"k{n % 37}" for n in range(size)], "n": [1] * size}) for size in (50, 1, 9, 70, 3)
    ]
    [whole] = totals.totals(tables, ["key"])
    monkeypatch.setattr(totals, "HELD_ROWS", 20)
    parts = list(totals.totals(tables, ["key"]))
    assert len(parts) > 1
    assert pa.concat_tables(parts).sort_by("key") == whole.sort_by("key")


def test_the_command(run, papers, dataset):
    rows = [json.loads(line) for line in run("relations", papers, "--json").stdout.splitlines()]
    assert rows == [fact.to_dict() for fact in dataset.relations()]
    text = run("relations", papers, "--subject", "cisplatin", "--sentences", 9).stdout
    assert "Cisplatin induced nephrotoxicity in rats. [500005]" in text
    assert "700007" not in text
    assert "Did you mean: Cisplatin" in run("relations", papers, "--subject", "cisplatn").stderr
