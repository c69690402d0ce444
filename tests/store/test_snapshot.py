"""Reading a dataset: look-ups, the frozen example of format 1, and what `verify` finds."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from medlode.errors import MedlodeError
from medlode.pipelines.annotate import annotate
from medlode.pipelines.update import update
from medlode.store import Snapshot, journal, parquet
from medlode.store.folders import open_folder
from medlode.store.verify import problems
from medlode.store.writer import open_writer
from tests.store.support import Record, abstracts, numbered

FORMAT_1 = Path(__file__).with_name("format-1")


def test_a_lookup_reads_only_the_row_groups_that_can_match(source, dataset, monkeypatch):
    monkeypatch.setattr(parquet, "_rows_in_group", lambda *_: 10)
    annotate(numbered(source, 1, [Record(n, f"GENE{n % 40} Zinc") for n in range(1, 200)]), dataset)
    snapshot = Snapshot(dataset)
    index = snapshot.read("entity_index", "pmid-000")
    file = pq.ParquetFile(dataset / "entity_index/pmid-000.parquet")
    for wanted in (
        ["a"],
        ["first:gene17"],
        ["first:gene170"],
        ["first:gene0", "first:gene3", "first:zinc", "z"],
    ):
        matches = pc.is_in(index["entity"], pa.array(wanted))
        assert snapshot.lookup("entity_index", wanted).to_pylist() == index.filter(matches).to_pylist()
        groups = {row // 10 for row in pc.indices_nonzero(matches).to_pylist()}
        assert len(parquet.groups_with(file, "entity_index", wanted)) <= len(groups) + len(wanted)
    assert snapshot.lookup("documents", ["8", "7"], ["doc_id"]).to_pydict() == {"doc_id": ["7", "8"]}
    assert len(snapshot.lookup("documents", ["7"], buckets=["pmid-001"])) == 0
    assert snapshot.lookup("mentions", ["7", "nowhere"], ["text"])["text"].to_pylist() == ["GENE7", "Zinc"]


def test_a_lookup_finds_values_too_long_for_statistics(source, dataset):
    annotate(numbered(source, 1, [Record(1, "Z" * 5000 + " Aspirin")]), dataset)
    assert len(Snapshot(dataset).lookup("entity_index", ["first:" + "z" * 5000, "first:aspirin"])) == 2


def test_format_1_still_opens_verifies_and_updates(source, dataset):
    """The example is frozen: never write it again. Its first file has a deletion of 2, and 3 at version 2."""
    shutil.copytree(FORMAT_1, dataset)
    assert list(problems(Snapshot(dataset))) == []
    assert abstracts(dataset) == {"1": "Zinc binds TP53.", "3": "Aspirin.", "10.1000/made-up": "BRCA1"}
    assert annotate(numbered(source, 1, [Record(2), Record(3), Record(4, "New")]), dataset).commit == 3
    assert list(abstracts(dataset)) == ["1", "10.1000/made-up", "3", "4"]
    assert abstracts(dataset)["3"] == "Aspirin."
    assert list(problems(Snapshot(dataset))) == []


def test_a_newer_format_is_refused_by_readers_and_writers(source, dataset):
    shutil.copytree(FORMAT_1, dataset)
    (dataset / "_state/format.json").write_text('{"format_version": 2}')
    numbered(source, 4, [Record(9)])
    for use in (Snapshot, lambda path: annotate(source, path), lambda path: update(path, source)):
        with pytest.raises(MedlodeError, match=r"format version 2.*upgrade Medlode"):
            use(dataset)


@pytest.mark.parametrize("edit", [{"model": "../elsewhere"}, {"history": None}, {"inputs": [{}]}])
def test_a_damaged_journal_is_named(dataset, edit):
    entry = shutil.copytree(FORMAT_1, dataset) / "_state/journal/00000002.json"
    entry.write_text(json.dumps(json.loads(entry.read_text()) | edit))
    with pytest.raises(MedlodeError, match=r"00000002\.json .* is damaged"):
        Snapshot(dataset)


@pytest.mark.parametrize(
    ("path", "contents", "message"),
    [
        ("mentions/pmid-000.parquet", None, "is missing"),
        ("documents/pmid-000.parquet", b"PAR1", "does not match its checksum"),
        ("_state/ledger/pmid-000.parquet", b"", "does not match its checksum"),
        ("mentions/copy.parquet", b"", "belongs to no commit"),
        ("_state/model/*/bundle/weights.txt", b"", "does not match its checksum"),
    ],
)
def test_verify_names_a_damaged_file(dataset, path, contents, message):
    shutil.copytree(FORMAT_1, dataset)
    path = next(dataset.glob(path), dataset / path)
    path.unlink() if contents is None else path.write_bytes(contents)
    (problem,) = problems(Snapshot(dataset))
    assert problem.startswith(path.relative_to(dataset).as_posix())
    assert message in problem


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("mentions", lambda rows: rows.take([0, 0, 1]), "duplicate rows"),
        ("mentions", lambda rows: rows.take([2, 0]), "not sorted"),
        ("documents", lambda rows: rows.slice(1), "orphan rows"),
        ("documents", lambda rows: rows.slice(1), "exactly the citations that are live"),
        ("entity_index", lambda rows: rows.slice(1), "does not index exactly"),
    ],
)
def test_verify_finds_wrong_rows_under_right_checksums(dataset, table, change, message):
    snapshot, key = Snapshot(shutil.copytree(FORMAT_1, dataset)), f"{table}/pmid-000.parquet"
    folder, state = open_folder(dataset), snapshot.state
    state.files[key] = parquet.prepare(folder, state.commit, key, [change(snapshot.read(table, "pmid-000"))])
    folder.write("_state/journal/00000002.json", state.to_json())
    assert "not fully published" in next(problems(Snapshot(dataset)))
    with open_writer(dataset, print, create=False):
        assert not journal.waiting_files(folder, state)
    assert any(message in problem for problem in problems(Snapshot(dataset)))
