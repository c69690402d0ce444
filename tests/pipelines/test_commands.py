"""The commands from end to end: Beam, forked workers and the packaged model."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import duckdb
import psutil
import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.cli.progress import Progress
from medlode.pipelines import jobs
from medlode.pipelines.annotate import annotate
from medlode.pipelines.runners import LaunchOptions, Watcher, local_pool
from medlode.store import spool
from tests.servers import s3, s3_server  # noqa: F401
from tests.store.support import Record, changes, contents, deletion, numbered, read

TEXTS = ("Aspirin reduced asthma in mice.", "BRCA1 binds p53 in the nucleus.", "β-Carotene 𝛼 and zorblat.")


def citations(pmids):
    return [Record(pmid, f"{TEXTS[pmid % 3]} {TEXTS[pmid % 2]}") for pmid in pmids]


def medlode(*arguments, status=0):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def in_own_process(*arguments, **options):
    command = [sys.executable, "-m", "medlode", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my source")
    numbered(folder, 1, citations(range(99_900, 100_100)))
    numbered(folder, 2, [*citations([7]), Record(99_950, "Zinc."), deletion(100_050), Record("")])
    return folder


@pytest.fixture(scope="module")
def reference(source, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("reference")
    annotate(source, dataset, options=LaunchOptions(workers=1))
    return dataset


def test_a_default_run_prints_only_its_summary_and_gives_plain_parquet(source, reference, tmp_path):
    result = in_own_process(
        "annotate", source, "-o", "my data", "--runner", "DirectRunner", "-q", cwd=tmp_path
    )
    assert (result.returncode, result.stdout) == (0, "")
    lines = [line for line in result.stderr.splitlines() if not line.startswith(("Compiling", " "))]
    assert lines[0] == "Records:   203 read, 200 stored, 2 superseded, 1 rejected; 1 deletion, from 2 files"
    assert [line.split()[0] for line in lines[1:]] == ["Citations:", "Mentions:", "Commit"]
    dataset = tmp_path / "my data"
    assert contents_of(dataset) == contents_of(reference)
    right, total = duckdb.sql(
        "SELECT count(*) FILTER (text = abstract[start_char + 1 : end_char]), count(*) "
        f"FROM '{dataset}/mentions/*.parquet' JOIN '{dataset}/documents/*.parquet' USING (doc_id)"
    ).fetchall()[0]
    assert right == total > 600
    assert "is whole" in medlode("verify", dataset).stdout


def contents_of(dataset):
    return contents(dataset, but=("changes", "concepts"))


def test_update_on_s3_with_small_slices_and_a_head_start_equals_a_rebuild(source, reference, s3, monkeypatch):  # noqa: F811
    monkeypatch.setattr(spool, "SLICE_ROWS", 70)
    monkeypatch.setattr(jobs, "_HEAD_START_BYTES", 0)
    medlode("annotate", source / "pubmed26n0001.xml.gz", "-o", s3, "--workers", 2)
    assert "1 added, 1 revised, 1 deleted" in medlode("update", s3, "--source", source).stderr
    assert contents_of(s3) == contents_of(reference)


def test_update_with_nothing_new_imports_neither_beam_nor_numba(source, reference):
    result = in_own_process(
        "update", reference, "--source", source, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert (result.returncode, result.stderr.splitlines()[-1]) == (
        0,
        "Nothing new: the dataset is up to date.",
    )
    assert "pyarrow" in result.stderr
    assert "apache_beam" not in result.stderr and "numba" not in result.stderr


def test_names_and_types_stay_with_the_dataset_until_a_retag(source, reference, tmp_path):
    names, dataset = tmp_path / "names.tsv", tmp_path / "dataset"
    names.write_text("name\ttype\tid\nzorblat\tchemical\tLAB:1\n")
    medlode(
        "annotate", source / "pubmed26n0001.xml.gz", "-o", dataset, "--names", names, "--types", "chemical"
    )
    names.unlink()
    numbered(tmp_path / "new", 2, citations([5]))
    medlode("annotate", tmp_path / "new", "-o", dataset)
    mentions = read(dataset, "mentions")
    assert {row["type"] for row in mentions} == {"chemical"}
    assert ("5", "LAB:1") in {(row["doc_id"], row["concept_id"]) for row in mentions}
    assert "201 retagged" in medlode("retag", dataset, "--no-names", "--types", "all").stderr
    annotate([source / "pubmed26n0001.xml.gz", tmp_path / "new"], tmp_path / "rebuilt")
    assert contents_of(dataset) == contents_of(tmp_path / "rebuilt")
    assert (dataset / "concepts/concepts.parquet").read_bytes() == (
        reference / "concepts/concepts.parquet"
    ).read_bytes()
    assert len(changes(dataset)) == 202


class Killer(Watcher):
    """At the n-th sign of life from a worker, sends SIGKILL to the driver or to a worker."""

    def __init__(self, victim, moment):
        self.victim, self.left = victim, moment

    def count(self, name, amount):
        self.left -= 1
        if self.left == 0:
            driver = psutil.Process()
            (driver if self.victim == "driver" else driver.children()[0]).kill()


@pytest.mark.parametrize("victim", ["driver", "worker"])
def test_after_kill_9_at_random_moments_the_next_run_gives_the_same_rows(
    source, reference, tmp_path, victim, monkeypatch
):
    monkeypatch.setattr(spool, "SLICE_ROWS", 40)
    chance, interrupted = random.Random(victim), 0
    for attempt in range(3):
        dataset = tmp_path / str(attempt)
        options = LaunchOptions(
            workers=2, watcher=Killer(victim, chance.randint(25 * attempt + 1, 25 * attempt + 25))
        )
        driver = os.fork()
        if not driver:
            os.setsid()
            with suppress(BaseException):
                annotate(source, dataset, options=options)
                os._exit(0)
            os._exit(1)
        interrupted += os.waitpid(driver, 0)[1] != 0
        wait_until_no_process_runs_in(driver)
        annotate(source, dataset, options=LaunchOptions(workers=2))
        assert contents_of(dataset) == contents_of(reference)
        assert not list(dataset.glob("_state/staging/*"))
    assert interrupted >= 2


def wait_until_no_process_runs_in(session):
    def is_alive(process):
        with suppress(OSError, psutil.Error):
            return os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 30
    while any(map(is_alive, psutil.process_iter())):
        assert time.monotonic() < deadline, "a worker outlived its driver"
        time.sleep(0.05)


def test_a_disk_that_refuses_a_write_gets_one_sentence_and_the_next_run_resumes(
    source, reference, tmp_path, monkeypatch
):
    import resource

    fork = local_pool.Workers.fork

    def limited(workers, work):
        def limit_then_work():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
            return work()

        return fork(workers, limit_then_work)

    with monkeypatch.context() as patch:
        patch.setattr(local_pool.Workers, "fork", limited)
        (line,) = medlode("annotate", source, "-o", tmp_path, "-q", status=1).stderr.splitlines()
    assert "File too large" in line and "resume" in line
    medlode("annotate", source, "-o", tmp_path)
    assert contents_of(tmp_path) == contents_of(reference)


def test_a_bad_file_gives_status_1_and_shows_in_status(source, tmp_path):
    bad = tmp_path / "bad \x1b[31m.xml.gz"
    bad.write_bytes((source / "pubmed26n0001.xml.gz").read_bytes()[:300])
    result = medlode("annotate", bad, source / "pubmed26n0002.xml.gz", "-o", tmp_path / "dataset", status=1)
    assert "Error: bad \\x1b[31m.xml.gz" in result.stderr
    shown = medlode("status", tmp_path / "dataset").stdout
    assert "incomplete" in shown and "pubmed26n0001.xml.gz" in shown and "bad \\x1b" in shown
    medlode("status", tmp_path / "dataset", "--require-complete", status=1)


def test_status_reports_and_checks_age(reference):
    status = json.loads(
        medlode("status", reference, "--json", "--max-age", "2 Days", "--require-complete").stdout
    )
    assert (status["commit"], status["last_file"], status["stale"]) == (1, "pubmed26n0002.xml.gz", False)
    assert (
        status["counts"]["mentions"]
        == sum(status["mentions_by_type"].values())
        == len(read(reference, "mentions"))
    )
    time.sleep(1)
    assert "stale" in medlode("status", reference, "--max-age", "0.5s", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["annotate", "missing.xml", "-o", "out"], 2, "no input file"),
        (["annotate", "SOURCE", "-o", "out", "--wrokers", "2"], 2, "--workers"),
        (["annotate", "SOURCE", "-o", "out", "--workers", "0"], 2, "--workers"),
        (["annotate", "SOURCE", "-o", "out", "--runner"], 2, "requires an argument"),
        (["annotate", "SOURCE", "-o", "out", "--types", "drug"], 2, "no type 'drug'"),
        (["annotate", "SOURCE", "-o", "out", "--names", "missing.tsv"], 2, "missing.tsv"),
        (["annotate", "SOURCE", "-o", "out", "--names", "SOURCE/pubmed26n0001.xml.gz.md5"], 1, "names"),
        (["annotate", "SOURCE", "-o", "out", "--model", "missing"], 1, "bundle.json"),
        (["annotate", "SOURCE", "-o", "SOURCE/pubmed26n0001.xml.gz"], 2, "is a file"),
        (["retag", "out"], 1, "no dataset"),
        (["status", "out"], 1, "no dataset"),
        (["status", "out", "--max-age", "3"], 2, "such as 36h"),
        (["verify", "out"], 1, "no dataset"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_nothing(
    source, tmp_path, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    result = medlode(*(word.replace("SOURCE", str(source)) for word in arguments), status=status)
    assert message in result.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("input_bytes", [1000, 0])
def test_progress_estimates_the_time_left_before_all_is_read(monkeypatch, input_bytes):
    progress, now = Progress(), time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    progress.stage("Starting", input_bytes)
    progress.counts.update(files_planned=4, files_read=2)
    for name, amount in {"bytes_read": 500, "records_spooled": 4000, "documents_tagged": 2000}.items():
        progress.count(name, amount)
    monkeypatch.setattr(time, "monotonic", lambda: now + 10)
    assert progress.status() == (0.25, "2,000 of 4,000 read, 200/s, 0:00:30 left")


def test_nlms_two_complete_files_give_their_live_citations(data, nlm_files, tmp_path):
    summary = annotate(nlm_files, tmp_path)
    assert [(item.read, item.superseded, item.deletions) for item in summary.inputs] == [
        (30_000, 0, 0),
        (20_788, 5, 20),
    ]
    documents, wrong = duckdb.sql(
        "SELECT count(DISTINCT doc_id), count(*) FILTER (text <> "
        "if(passage = 'title', title, abstract)[start_char + 1 : end_char]) "
        f"FROM '{tmp_path}/documents/*.parquet' LEFT JOIN '{tmp_path}/mentions/*.parquet' USING (doc_id)"
    ).fetchall()[0]
    assert (documents, summary.documents, wrong) == (50_783, 50_783, 0)
