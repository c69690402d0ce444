"""Inputs that are held, bad or refused, and the model that a dataset keeps."""

import shutil

import pytest

from medlode.errors import MedlodeError, UsageError
from medlode.models import bundle
from medlode.pipelines.annotate import annotate
from medlode.pipelines.retag import retag
from medlode.store import Snapshot, journal, local_bundle, spool
from medlode.store.folders import open_folder
from medlode.store.status import describe
from medlode.store.verify import problems
from tests.store.support import (
    Record,
    abstracts,
    changes,
    contents,
    deletion,
    numbered,
    read,
    stand_in_bundle,
    write_xml,
)


def upload(local, address):
    for path in local.rglob("*"):
        if path.is_file():
            open_folder(address).write(path.relative_to(local).as_posix(), path.read_bytes())
    return address


def test_inputs_dataset_and_model_may_be_on_any_storage(anywhere, source, dataset, tmp_path):
    numbered(source, 1, [Record(1), Record(200_000), Record("")])
    model = stand_in_bundle(tmp_path / "model", "other")
    remote = upload(source, f"{anywhere}/in"), f"{anywhere}/out", upload(model, f"{anywhere}/model")
    annotate(*remote)
    numbered(source, 2, [deletion(1), Record(3)])
    assert annotate(upload(source, remote[0]) + "/*2.xml.gz", remote[1]).commit == 2
    assert annotate(*remote).commit is None
    annotate(source, dataset, model)
    assert contents(remote[1]) == contents(dataset)
    snapshot = Snapshot(remote[1])
    assert list(problems(snapshot)) == []
    assert snapshot.lookup("entity_index", ["other:tp53"])["doc_id"].to_pylist() == ["3", "200000"]
    assert bundle.open_bundle(snapshot.bundle_path()).name == "other"
    assert not snapshot.folder.list("_state/staging")
    assert retag(remote[1]).changes == {"retagged": 2}


def test_a_held_input_is_skipped_even_when_copied_or_renamed(source, dataset, tagged):
    first = write_xml(source / "a.xml", [Record(1, "Old")])
    shutil.copy(first, source / "c.xml")
    write_xml(source / "b.xml", [Record(1, "New")])
    assert annotate(source, dataset).skipped == ["c.xml"]
    tagged.clear()
    summary = annotate([first, shutil.copy(first, source / "d.xml")], dataset)
    assert (summary.commit, summary.skipped, tagged) == (None, ["a.xml", "d.xml"], [])
    assert abstracts(dataset) == {"1": "New"}


def test_a_bad_file_adds_nothing_and_the_others_are_committed(source, dataset, monkeypatch, tagged):
    monkeypatch.setattr(spool, "WINDOW_BYTES", (1, 1))
    bad = numbered(source, 1, [Record(n, "word " * 900) for n in range(10, 5000)])
    whole = bad.read_bytes()
    bad.write_bytes(whole[:-20])
    (source / f"{bad.name}.md5").unlink()
    numbered(source, 2, [Record(1), Record("")])
    summary = annotate(source, dataset)
    assert len(tagged) > 1000, "the file should fail only after some of it was tagged"
    assert (list(summary.failed), list(abstracts(dataset))) == ([bad.name], ["1"])
    assert [(row["source"], row["position"]) for row in read(dataset, "rejects")] == [
        ("pubmed26n0002.xml.gz", 2)
    ]
    status = describe(Snapshot(dataset))
    assert (status["complete"], status["failed"][0]["name"], status["holes"][0]["first"]) == (
        False,
        *[bad.name] * 2,
    )
    numbered(source, 1, [Record(10)])
    assert annotate(source, dataset).ok
    assert describe(Snapshot(dataset))["complete"]


def test_when_every_first_input_fails_the_tables_exist_and_nothing_is_fixed(source, dataset):
    (source / "junk.xml").write_bytes(b"\x00\x01 junk")
    assert annotate(source, dataset, types="gene").commit == 0
    assert read(dataset, "documents") == []
    write_xml(source / "junk.xml", [Record(1)])
    assert annotate(source, dataset).commit == 1
    assert (len(read(dataset, "mentions")), changes(dataset), list(problems(Snapshot(dataset)))) == (
        2,
        [],
        [],
    )


def test_a_later_years_first_file_is_refused_but_other_mixes_are_not(source, dataset, tmp_path):
    old, first = numbered(source, 14, [Record(1)], year=25), numbered(source, 1, [Record(2)])
    with pytest.raises(MedlodeError, match="new dataset"):
        annotate([old, first], dataset)
    assert not dataset.exists()
    annotate(old, dataset)
    with pytest.raises(MedlodeError, match="new dataset"):
        annotate(first, dataset)
    assert annotate([numbered(source, 9, [Record(3)]), numbered(source, 1, [Record(4)], year=24)], dataset).ok


def test_a_folder_of_other_tables_is_not_taken_over(source, dataset):
    write_xml(dataset / "documents" / "thesis.xml", [])
    with pytest.raises(UsageError, match="is no dataset"):
        annotate(numbered(source, 1, [Record(1)]), dataset)
    assert [path.name for path in dataset.iterdir()] == ["documents"]


def test_a_dataset_keeps_its_model_when_the_package_changes(source, dataset, tmp_path, monkeypatch):
    annotate(numbered(source, 1, [Record(1)]), dataset, types="Genes")
    monkeypatch.setattr(bundle, "DEFAULT", stand_in_bundle(tmp_path / "upgraded", "second"))
    moved = shutil.move(dataset, tmp_path / "moved")
    annotate(numbered(source, 2, [Record(2)]), moved, types=["gene"])
    assert [row["entity"] for row in read(moved, "mentions")] == ["first:tp53"] * 2
    for other in (
        {"model": bundle.DEFAULT},
        {"types": "all"},
        {"names": source / "pubmed26n0001.xml.gz.md5"},
    ):
        with pytest.raises(UsageError, match=f"retag --{next(iter(other))}"):
            annotate(source, moved, **other)


def test_retag_equals_a_rebuild_and_keeps_the_order_of_records(source, dataset, tmp_path):
    numbered(source, 2, [Record(1), deletion(2), Record(300_000, "none"), Record("")])
    annotate(source, dataset)
    documents = (dataset / "documents/pmid-000.parquet").stat().st_ino
    model = stand_in_bundle(tmp_path / "model", "second")
    retag(dataset, model)
    assert changes(dataset) == [(2, "1", "retagged"), (2, "300000", "retagged")]
    assert (dataset / "documents/pmid-000.parquet").stat().st_ino == documents
    assert retag(dataset, model).commit is None
    annotate(numbered(source, 1, [Record(1, "Older"), Record(2), Record(3)]), dataset)
    annotate(source, tmp_path / "rebuilt", model)
    assert contents(dataset) == contents(tmp_path / "rebuilt")
    assert len(list((dataset / "_state/model").iterdir())) == 1


def test_retag_changes_only_what_it_is_given(source, dataset, tmp_path):
    names = tmp_path / "names.tsv"
    names.write_text("name\ttype\nfoo\tgene\n")
    annotate(numbered(source, 1, [Record(1)]), dataset, stand_in_bundle(tmp_path / "own", "own"), names=names)
    names.unlink()

    def after(**options):
        retag(dataset, **options)
        snapshot = Snapshot(dataset)
        return snapshot.state.settings.model_name, snapshot.state.mentions, snapshot.names() is not None

    assert after(types="chemical") == ("own", {"chemical": 1}, True)
    assert after() == ("first", {"chemical": 1}, True)
    assert after(types="all", drop_names=True) == ("first", {"chemical": 1, "gene": 1}, False)


@pytest.mark.parametrize("types", ["protein", "", "gene,nope"])
def test_an_unknown_type_is_refused_before_anything_is_created(source, dataset, types):
    with pytest.raises(UsageError, match="choose from chemical, gene"):
        annotate(numbered(source, 1, [Record(1)]), dataset, types=types)
    assert not dataset.exists()


def test_a_damaged_live_file_is_never_merged_into_a_new_one(source, dataset):
    annotate(numbered(source, 1, [Record(1)]), dataset)
    (dataset / "mentions/pmid-000.parquet").unlink()
    with pytest.raises(MedlodeError, match="restore it"):
        annotate(numbered(source, 2, [Record(2)]), dataset)


def test_the_journal_keeps_its_last_entries_and_the_whole_history(source, dataset, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_ENTRIES", 2)
    for number in range(1, 5):
        annotate(numbered(source, number, [Record(number)]), dataset)
    assert journal.commits(open_folder(dataset)) == [3, 4]
    assert [commit.commit for commit in Snapshot(dataset).state.history] == [1, 2, 3, 4]


def test_a_remote_bundle_is_checked_and_cached(site):
    stand_in_bundle(site.folder / "model", "served")
    site.faults["weights.txt"] = ["garble"]
    with pytest.raises(MedlodeError, match="is changed"):
        local_bundle(f"{site.url}/model")
    assert local_bundle(f"{site.url}/model") == local_bundle(f"{site.url}/model/")
    assert site.requests.count("weights.txt") == 2
    (site.folder / "model/bundle.json").write_text('{"files": {"../outside": ""}}')
    with pytest.raises(MedlodeError, match="damaged"):
        local_bundle(f"{site.url}/model")
