"""Whatever interrupts a run, readers see one commit, and the next run ends as an undisturbed one would."""

import errno
import itertools
import json
import shutil
import threading
import time
from contextlib import contextmanager, nullcontext

import pytest

from medlode.errors import MedlodeError
from medlode.pipelines import jobs
from medlode.pipelines.annotate import annotate
from medlode.pipelines.retag import retag
from medlode.pipelines.update import update
from medlode.store import DatasetChanged, Snapshot, journal, lock, writer
from medlode.store.folders import open_folder
from medlode.store.layout import LEASE
from medlode.store.verify import problems
from tests.store.support import Record, changes, contents, deletion, numbered, stand_in_bundle
from tests.store.test_writer import upload

WRITES = ("write", "create", "promote", "delete", "flush", "clear")


class Crash(BaseException):
    pass


def full_disk():
    return OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def failing(address, step, error):
    """From the step-th write to storage onwards, every write fails, as it would for a dead process."""
    kind, steps, failed = type(open_folder(address)), itertools.count(), []

    def guarded(method):
        def call(*arguments):
            if next(steps) >= step:
                failed.append(True)
                raise error()
            return method(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in WRITES:
            patch.setattr(kind, name, guarded(getattr(kind, name)))
        try:
            yield failed
        except (Crash, OSError, MedlodeError):
            assert failed


def seen_by_snapshot(address):
    snapshot = Snapshot(address)
    return [
        [row for part in snapshot.scan(table) for row in part.to_pylist()]
        for table in ("documents", "mentions")
    ]


def first_file(source):
    return numbered(source, 1, [Record(1), Record(2), Record(100_001)])


def more_files(source):
    numbered(source, 2, [Record(1, "Zinc"), Record("")])
    numbered(source, 3, [deletion(100_001), Record(3)])


@pytest.mark.parametrize(
    ("job", "error"), [("first load", Crash), ("update", Crash), ("retag", Crash), ("update", full_disk)]
)
def test_a_failure_at_every_step(job, error, source, dataset, tmp_path, tagged):
    first_file(source)
    dataset.mkdir()
    if job != "first load":
        annotate(source, dataset)
    more_files(source)
    model = stand_in_bundle(tmp_path / "model", "second")
    run = {
        "first load": lambda address: annotate(source, address),
        "update": lambda address: update(address, source),
        "retag": lambda address: retag(address, model),
    }[job]
    undisturbed = shutil.copytree(dataset, tmp_path / "undisturbed")
    tagged.clear()
    run(undisturbed)
    work, result = len(tagged), (contents(undisturbed), changes(undisturbed))
    states = [seen_by_snapshot(undisturbed), *([seen_by_snapshot(dataset)] if job != "first load" else [])]
    for step in itertools.count():
        copy = shutil.copytree(dataset, tmp_path / f"step-{step}")
        tagged.clear()
        with failing(copy, step, error) as failed:
            run(copy)
        if journal.commits(open_folder(copy)):
            assert seen_by_snapshot(copy) in states
        assert run(copy).ok
        assert (contents(copy), changes(copy)) == result
        assert len(tagged) == work, "nothing is tagged twice"
        assert not list(copy.glob("_state/staging/*"))
        assert len(list(copy.glob("_state/model/*"))) == 1
        if not failed:
            break
    assert step > 15
    assert list(problems(Snapshot(copy))) == []


@pytest.mark.parametrize("storage", ["s3", "gs"])
def test_a_crash_at_every_fifth_step_on_an_object_store(storage, source, dataset, request, monkeypatch):
    monkeypatch.setattr(writer, "writer_lock", lambda *_: nullcontext())
    root = request.getfixturevalue(storage)
    annotate(numbered(source, 1, [Record(1), Record(2)]), dataset)
    before = shutil.copytree(dataset, source.parent / "before")
    numbered(source, 2, [Record(1, "Zinc")])
    update(dataset, source)
    for step in itertools.count(1, 5):
        copy = upload(before, f"{root}/{step}")
        with failing(copy, step, Crash) as failed:
            update(copy, source)
        assert seen_by_snapshot(copy) in (seen_by_snapshot(before), seen_by_snapshot(dataset))
        update(copy, source)
        assert contents(copy) == contents(dataset)
        assert not open_folder(copy).list("_state/staging")
        if not failed:
            break
    assert step > 15


def test_staged_files_that_a_power_cut_damaged_are_made_again(source, dataset, tmp_path):
    first_file(source)
    more_files(source)
    annotate(source, tmp_path / "undisturbed")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(journal, "append", lambda *_: 1 / 0)
        annotate(source, dataset)
    staged = sorted(path.relative_to(dataset) for path in dataset.glob("_state/staging/*/*/*"))
    for number, path in enumerate(staged):
        copy = shutil.copytree(dataset, tmp_path / str(number))
        data = (copy / path).read_bytes()
        (copy / path).write_bytes(data[:40] + bytes(len(data) // 2) + data[40 + len(data) // 2 :])
        annotate(source, copy)
        assert contents(copy) == contents(tmp_path / "undisturbed")


def test_a_second_writer_is_refused(anywhere, source, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 3.0)
    first_file(source)
    with writer.open_writer(anywhere, print, create=True), pytest.raises(MedlodeError, match="Another run"):
        annotate(source, anywhere)
    assert annotate(source, anywhere).commit == 1


@pytest.mark.parametrize("storage", ["s3", "gs"])
def test_a_dead_writers_lease_expires(storage, source, request, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.5)
    folder = open_folder(request.getfixturevalue(storage))
    started = time.time()
    folder.create(LEASE, json.dumps({"process": "killed"}).encode())
    assert annotate(first_file(source), folder.address).commit == 1
    assert time.time() - started > 0.5  # S3 rounds an object's time down to a second
    assert folder.entry(LEASE) is None


@pytest.mark.parametrize(
    ("storage", "pause"),
    [
        *(("s3", at) for at in ("job", "commit", "publish", "promote", "tidy")),
        ("gs", "commit"),
        ("gs", "promote"),
    ],
)
def test_a_writer_paused_past_its_lease_harms_nothing(storage, pause, source, dataset, request, monkeypatch):
    """It wakes after another writer has committed twice, and has staged a third commit."""
    address = request.getfixturevalue(storage)
    annotate(numbered(source, 1, [Record(1)]), address)
    numbered(source, 2, [Record(1, "Second")])
    asleep, wake, outcome = threading.Event(), threading.Event(), []
    owner, name = {
        "job": (jobs, "build"),
        "commit": (journal, "append"),
        "publish": (journal, "waiting_files"),
        "promote": (type(open_folder(address)), "promote"),
        "tidy": (journal, "_tidy"),
    }[pause]
    original, calls = getattr(owner, name), itertools.count()
    skipped = 1 if pause in ("publish", "tidy") else 0  # a writer first publishes the commit that it finds

    def pausing(*arguments):
        if next(calls) == skipped:
            asleep.set()
            wake.wait()
        return original(*arguments)

    def sleeper():
        try:
            outcome.append(update(address, source))
        except MedlodeError as error:
            outcome.append(error)

    monkeypatch.setattr(owner, name, pausing)
    monkeypatch.setattr(lock, "_RENEWALS", 1e-6)  # a paused process renews nothing
    thread = threading.Thread(target=sleeper)
    thread.start()
    asleep.wait()
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.01)
    for number in (3, 4):
        numbered(source, number, [Record(1, f"Number{number}"), Record(number)])
        update(address, source)
    numbered(source, 5, [Record(5)])
    append = journal.append

    def wake_then_append(folder, state):
        if threading.current_thread() is not thread:
            wake.set()
            thread.join()
        append(folder, state)

    monkeypatch.setattr(journal, "append", wake_then_append)
    assert update(address, source).ok
    assert pause == "tidy" or "nother run" in str(outcome[0])
    annotate(source, dataset)
    assert contents(address) == contents(dataset)
    assert list(problems(Snapshot(address))) == []


def test_a_snapshot_says_so_when_a_later_commit_replaces_its_file(source, dataset):
    annotate(first_file(source), dataset)
    snapshot = Snapshot(dataset)
    annotate(numbered(source, 2, [Record(1, "Zinc")]), dataset)
    assert len(snapshot.read("documents", "pmid-001")) == 1
    with pytest.raises(DatasetChanged):
        snapshot.read("documents", "pmid-000")
