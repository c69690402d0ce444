"""`update`, from each kind of source."""

import pytest

from medlode.errors import InputError, MedlodeError, UsageError
from medlode.pipelines.annotate import annotate
from medlode.pipelines.update import update
from medlode.store import Snapshot
from medlode.store.status import describe
from tests.store.support import Record, abstracts, changes, deletion, numbered, write_xml
from tests.store.test_writer import upload


@pytest.fixture
def loaded(dataset, tmp_path):
    annotate(numbered(tmp_path / "baseline", 1, [Record(1), Record(2)]), dataset)
    return dataset


def applied(dataset):
    return [int(item.name[9:13]) for item in Snapshot(dataset).state.inputs]


@pytest.mark.parametrize("kind", ["folder", "site", "ftp_site", "s3", "gs"])
def test_pending_files_are_applied_from_any_source(loaded, source, kind, request):
    served = None if kind == "folder" else request.getfixturevalue(kind)
    folder = served.folder / "update files" if kind.endswith("site") else source
    numbered(folder, 2, [Record(1, "Zinc"), Record(3)])
    numbered(folder, 3, [deletion(2)])
    (folder / "README.txt").write_text("Terms of use.")
    (folder / "pubmed26n0002_stats.html").write_text("<html></html>")
    address = (
        f"{served.url}/update%20files"
        if kind.endswith("site")
        else upload(folder, served)
        if served
        else folder
    )
    assert update(loaded, address).ok
    assert changes(loaded) == [(2, "1", "revised"), (2, "2", "deleted"), (2, "3", "added")]
    again = update(loaded, address)
    assert (again.ok, again.commit) == (True, None)
    assert annotate(address, loaded).skipped == ["pubmed26n0002.xml.gz", "pubmed26n0003.xml.gz"]


def test_it_stops_at_a_missing_number(loaded, source):
    for number in (2, 4):
        numbered(source, number, [Record(number * 10)])
    assert "pubmed26n0003.xml.gz is missing" in update(loaded, source).stopped
    assert applied(loaded) == [1, 2]
    numbered(source, 3, [Record(30)])
    assert update(loaded, source).ok
    assert applied(loaded) == [1, 2, 3, 4]


def test_it_stops_at_a_bad_checksum_and_keeps_the_order(loaded, source):
    for number in (2, 3, 4):
        numbered(source, number, [Record(number * 10)])
    write_xml(source / "pubmed26n0003.xml.gz", [Record(666)])
    summary = update(loaded, source)
    assert "does not match the checksum" in summary.failed["pubmed26n0003.xml.gz"]
    assert (summary.postponed, list(abstracts(loaded))) == (["pubmed26n0004.xml.gz"], ["1", "2", "20"])
    assert not describe(Snapshot(loaded))["complete"]
    numbered(source, 3, [Record(30)])
    assert update(loaded, source).ok
    assert describe(Snapshot(loaded))["complete"]


def test_it_waits_for_a_checksum_that_has_not_arrived(loaded, source):
    numbered(source, 2, [Record(20)])
    write_xml(source / "pubmed26n0003.xml.gz", [Record(30)])
    assert "has no .md5" in update(loaded, source).stopped
    assert applied(loaded) == [1, 2]


@pytest.mark.parametrize("spelling", ["{md5}  name", "MD5 (name) = {MD5}\r\n", "{md5}"])
@pytest.mark.parametrize("encoding", ["ascii", "utf-16"])
def test_checksum_files_may_come_from_any_tool(loaded, source, spelling, encoding):
    path = source / f"{numbered(source, 2, [Record(20)]).name}.md5"
    md5 = path.read_text().split()[1]
    path.write_text(spelling.format(md5=md5, MD5=md5.upper()), encoding)
    assert update(loaded, source).commit == 2


def test_it_stops_at_a_new_year(loaded, source):
    numbered(source, 1400, [Record(9)], year=27)
    assert "2027 baseline" in update(loaded, source).stopped
    assert applied(loaded) == [1]


@pytest.mark.parametrize("faults", [["drop"], ["garble", 503, "drop"], [429]])
def test_a_failed_download_is_retried(loaded, site, faults):
    name = numbered(site.folder, 2, [Record(20)]).name
    site.faults.update({name: list(faults), "": [502]})
    assert update(loaded, site.url).commit == 2
    assert site.requests.count(name) == len(faults) + 1


def test_a_download_that_keeps_dropping_fails_and_the_next_run_recovers(loaded, site):
    name = numbered(site.folder, 2, [Record(20)]).name
    site.faults[name] = ["drop"] * 5
    assert "connection" in update(loaded, site.url).failed[name]
    assert applied(loaded) == [1]
    assert update(loaded, site.url).ok
    assert list(abstracts(loaded)) == ["1", "2", "20"]


def test_a_password_in_the_source_is_neither_shown_nor_stored(loaded, site):
    name = numbered(site.folder, 2, [Record(20)]).name
    address = site.url.replace("//", "//me:hunter2@")
    site.faults[name] = [403]
    assert "hunter2" not in update(loaded, address).failed[name]
    assert b"hunter2" not in (loaded / "_state/failures.json").read_bytes()
    assert update(loaded, address).commit == 2
    assert not [path for path in loaded.rglob("*.json") if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("load", [annotate, lambda source, dataset: update(dataset, source)])
def test_a_baseline_loads_straight_from_a_server_with_the_same_checks(dataset, site, load):
    numbered(site.folder, 1, [Record(1)])
    numbered(site.folder, 2, [Record(2)])
    write_xml(site.folder / "pubmed26n0002.xml.gz", [Record(666)])
    assert list(load(f"{site.url}/", dataset).failed) == ["pubmed26n0002.xml.gz"]
    site.requests.clear()
    numbered(site.folder, 2, [Record(2)])
    assert load(f"{site.url}/", dataset).ok
    assert "pubmed26n0001.xml.gz" not in site.requests
    assert list(abstracts(dataset)) == ["1", "2"]


def test_a_wrong_address_is_not_nothing_new(loaded, source, site, s3, tmp_path):
    assert update(loaded, source).ok
    write_xml(source / "export.xml", [Record(1)])
    for wrong in (tmp_path / "typo", source, f"{s3}/typo"):
        with pytest.raises(UsageError, match="check --source"):
            update(loaded, wrong)
    with pytest.raises(InputError, match="404"):
        update(loaded, f"{site.url}/typo/")
    numbered(source, 2, [Record(2)])
    with pytest.raises(MedlodeError, match="no dataset"):
        update(tmp_path / "typo", source)
    assert not (tmp_path / "typo").exists()
