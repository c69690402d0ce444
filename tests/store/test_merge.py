"""Which record wins, and what is rewritten."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medlode import schemas
from medlode.pipelines.annotate import annotate
from medlode.store import Snapshot, merge, rows, spool
from medlode.store.verify import problems
from tests.store.support import Record, abstracts, changes, contents, deletion, numbered, read, write_xml

records = st.builds(
    Record,
    pmid=st.sampled_from([7, 8, 10, 99_999, 100_000, 34_000_001, 123_456_789]),
    text=st.sampled_from([None, "", "plain", "Aspirin binds TP53.", "TP53 and TP53 or Zinc"]),
    version=st.sampled_from([1, 1, 1, 2]),
    year=st.sampled_from([2019, 2020]),
)


@st.composite
def histories(draw):
    """Files, and the runs in which they arrive: in any order, some more than once."""
    files = draw(st.lists(st.lists(records, min_size=1, max_size=6), min_size=1, max_size=5))
    names = [draw(st.sampled_from([f"pubmed26n{n + 2:04}.xml", f"own-{n}.xml"])) for n in range(len(files))]
    arrivals = draw(st.permutations([*names, *draw(st.lists(st.sampled_from(names), max_size=2))]))
    runs = [[]]
    for name in arrivals:
        runs[-1].append(name)
        runs += [[]] * draw(st.booleans())
    # A record of its own keeps each file from being a mere copy of another.
    files = [[*file, deletion(500 + n)] for n, file in enumerate(files)]
    return dict(zip(names, files, strict=True)), [run for run in runs if run]


def expected(files, seen):
    """The contract, in a few lines: the highest (version, rank of the file, position) wins."""
    best = {}
    for name in seen:
        rank = (1, int(name[9:13])) if name.startswith("pubmed") else (0, seen.index(name))
        for position, record in enumerate(files[name]):
            entry = ((record.version, rank, position), name, record)
            best[str(record.pmid)] = max(entry, best.get(str(record.pmid), entry))
    return {doc_id: (name, record) for doc_id, (_, name, record) in best.items() if record.text is not None}


@settings(max_examples=50)
@given(history=histories(), slice_rows=st.sampled_from([1, 3, 2000]))
def test_any_history_equals_the_contract_and_a_rebuild(history, slice_rows):
    files, runs = history
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        root, seen, before, log = Path(scratch), [], {}, []
        for name, file in files.items():
            write_xml(root / name, file)
        patch.setattr(spool, "SLICE_ROWS", slice_rows)
        patch.setattr(merge, "_DOCUMENTS_AT_ONCE", slice_rows + 1)
        for run in runs:
            summary = annotate([root / name for name in run], root / "grown")
            new = [name for name in dict.fromkeys(run) if name not in seen]
            seen += new
            after = expected(files, seen)
            assert {
                row["doc_id"]: (
                    row["source"],
                    Record(row["pmid"], row["abstract"], row["version"], row["year"]),
                )
                for row in read(root / "grown", "documents")
            } == after
            assert [(item.name, item.stored) for item in summary.inputs] == [
                (name, sum(source == name for source, _ in after.values())) for name in new
            ]
            assert all(item.read == item.stored + item.superseded + item.rejected for item in summary.inputs)
            log += [
                (summary.commit, id, "deleted" if id not in after else "revised" if id in before else "added")
                for id in before.keys() | after.keys()
                if summary.commit != 1 and before.get(id) != after.get(id)
            ]
            before = after
        patch.undo()
        annotate([root / name for name in seen], root / "rebuilt")
        assert contents(root / "grown") == contents(root / "rebuilt")
        assert changes(root / "grown") == sorted(log)
        snapshot = Snapshot(root / "grown")
        assert list(problems(snapshot)) == []
        assert snapshot.state.mentions == Snapshot(root / "rebuilt").state.mentions


@given(st.lists(st.tuples(st.integers(0, 2999), st.sampled_from([1, 2, 700])), max_size=5))
def test_take_gives_what_arrow_does(runs):
    table = pa.table({"n": pa.chunked_array(np.array_split(np.arange(3700), 7))})
    indices = np.array(
        list(dict.fromkeys(n for start, size in runs for n in range(start, start + size))), int
    )
    assert rows.take(table, indices) == table.take(indices)


def rewritten(summary):
    return {key.rpartition("/")[0] for key in summary.written} - {"changes", "_state/ledger"}


@pytest.mark.parametrize(
    ("revision", "tables"),
    [
        (Record(5, year=2024), {"documents"}),
        (Record(5, "so Aspirin binds TP53."), {"documents", "mentions"}),
        (Record(5, "Aspirin binds TP53 or Zinc."), {"documents", "mentions", "doc_entities", "entity_index"}),
        (deletion(5), {"documents", "mentions", "doc_entities", "entity_index", "relations"}),
        (deletion(6), set()),
    ],
)
def test_only_files_whose_rows_change_are_rewritten(source, dataset, revision, tables):
    annotate(numbered(source, 1, [Record(4), Record(5), Record(700_000)]), dataset)
    before = {path: path.stat().st_ino for path in dataset.glob("*/pmid-*.parquet")}
    assert rewritten(annotate(numbered(source, 2, [revision]), dataset)) == tables
    replaced = {path for path, inode in before.items() if path.stat().st_ino != inode}
    assert replaced == {dataset / table / "pmid-000.parquet" for table in tables}


def test_long_runs_of_rows_are_spliced_in_order(source, dataset, tmp_path):
    numbered(source, 1, [Record(n, f"Aspirin binds GENE{n % 50}") for n in range(1, 3000)])
    annotate(source, dataset)
    numbered(source, 2, [Record(1500, "Zinc"), deletion(2), Record(5000)])
    annotate(source, dataset)
    annotate(source, tmp_path / "rebuilt")
    for table in ("documents", "mentions", "entity_index"):
        assert Snapshot(dataset).read(table, "pmid-000") == Snapshot(tmp_path / "rebuilt").read(
            table, "pmid-000"
        )


def test_an_edited_file_changes_only_its_edited_documents(source, dataset):
    annotate(write_xml(source / "mine.xml", [Record(1), Record(2)]), dataset)
    annotate(write_xml(source / "mine.xml", [Record(1), Record(2, "Zinc")]), dataset)
    assert changes(dataset) == [(2, "2", "revised")]


def test_a_format_without_abstracts_ranks_lowest(source, dataset):
    annotate(write_xml(source / "full.xml", [Record(1)]), dataset)
    (source / "titles.csv").write_text("PMID,Title,Authors,Citation\n1,One,A,B\n2,Two,A,B\n")
    annotate(source, dataset)
    assert abstracts(dataset) == {"1": Record(1).text, "2": ""}


def test_ids_that_are_no_pmids_go_to_hashed_buckets(source, dataset):
    ids = ["10.1000/x", "007", "7", "100000000", "99999999", "PMC1"]
    (source / "own.jsonl").write_text("".join(json.dumps({"id": id, "text": "Zinc"}) + "\n" for id in ids))
    annotate(source, dataset)
    kinds = {id: Snapshot(dataset).bucket_of(id) for id in ids}
    assert {id: kind for id, kind in kinds.items() if "pmid" in kind} == {
        "7": "pmid-000",
        "99999999": "pmid-999",
    }
    assert sorted(Snapshot(dataset).lookup("documents", ids)["doc_id"].to_pylist()) == sorted(ids)


def test_every_table_has_its_schema_without_rows(source, dataset):
    annotate(write_xml(source / "none.xml", [deletion(1)]), dataset)
    for table, schema in schemas.TABLES.items():
        assert pq.read_table(dataset / table) == schema.empty_table()
