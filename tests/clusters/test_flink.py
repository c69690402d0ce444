"""Jobs on a real Flink cluster: two TaskManagers of one slot each."""

import signal
import time
from contextlib import suppress

import psutil
import pytest

from deploy.flink.cluster import running
from tests.clusters import flink_reports
from tests.clusters.conftest import citations
from tests.store.support import changes, contents, numbered

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def flink(image, s3_server, tmp_path_factory):
    with running(tmp_path_factory.mktemp("flink"), python=image.python) as cluster:
        yield cluster


def test_a_load_and_an_update_on_s3_give_the_local_rows(flink, image, reference, s3):
    image.run("annotate", reference.baseline, "-o", s3, *flink.options)
    assert contents(s3) == reference.loaded

    for step in ("SpoolInputs/Read", "{Annotate, MergeBuckets}", "MergeBuckets/Merge"):
        shares = flink_reports.records_by_task_manager(flink, step)
        assert len(shares) == 2 and max(shares.values()) - min(shares.values()) <= 2, (step, shares)
        assert min(shares.values()) > 0
    assert set(flink_reports.records_by_task_manager(flink, "SpoolInputs/Read").values()) == {4}
    counters = flink_reports.counters(flink)
    assert counters["files_read"] == 8 and counters["buckets_merged"] == 3
    assert counters["documents_tagged"] == len(reference.loaded["documents"])
    assert all(counters[f"{stage}_microseconds"] for stage in ("read", "split", "tag", "merge"))

    image.run("update", s3, "--source", reference.updates, *flink.options)
    assert contents(s3) == reference.updated and changes(s3) == reference.changes
    image.run("retag", s3, "--types", "chemical", *flink.options)
    assert contents(s3) == reference.retagged
    image.run("verify", s3)


def test_shuffled_bytes_follow_the_files_and_not_the_text(flink, image, tmp_path):
    def shuffled(name, files, repeats):
        for number in range(1, files + 1):
            numbered(tmp_path / name, number, citations(number, repeats))
        image.run("annotate", tmp_path / name, "-o", tmp_path / f"{name}-dataset", *flink.options)
        return flink_reports.shuffled_bytes(flink)

    few, long, many = shuffled("few0", 4, 1), shuffled("long", 4, 100), shuffled("many", 16, 1)
    assert abs(long - few) < 100  # with 500 kB more text
    assert 12 * 100 < many - few < 12 * 3000


def test_a_launcher_that_dies_can_be_run_again_to_commit(flink, image, reference, s3, mid_job):
    command = ["annotate", reference.baseline, "-o", s3, *flink.options]
    with mid_job(lambda: launcher.kill()):
        launcher = image.start(*command)
        launcher.communicate()
    flink.wait_for(lambda: flink_reports.last_job(flink)["state"] == "FINISHED")
    image.run(*command)
    assert contents(s3) == reference.loaded
    counters = flink_reports.counters(flink)
    assert counters["documents_reused"] == len(reference.loaded["documents"])
    assert "documents_tagged" not in counters


def test_stopping_the_launcher_cancels_the_job(flink, image, reference, s3, mid_job):
    def stop():
        launcher.send_signal(signal.SIGTERM)
        flink.wait_for(lambda: flink_reports.last_job(flink)["state"] in ("CANCELLING", "CANCELED"))

    with mid_job(stop):
        launcher = image.start("annotate", reference.baseline, "-o", s3, *flink.options)
        output, _ = launcher.communicate()
    assert launcher.returncode == 1 and "run the command again" in output
    flink.wait_for(lambda: flink_reports.last_job(flink)["state"] == "CANCELED")


def test_a_failure_in_a_worker_comes_back_as_its_own_sentence(flink, image, reference, tmp_path):
    image.run("annotate", reference.baseline / "pubmed26n0001.xml.gz", "-o", tmp_path)
    next((tmp_path / "documents").glob("pmid-*")).write_bytes(b"damaged")
    command = ["retag", tmp_path, "--types", "gene"]
    there = image.run(*command, *flink.options, status=1)
    assert there.splitlines()[-1] == image.run(*command, status=1).splitlines()[-1]


def test_a_job_outlasts_a_task_manager_and_listens_only_on_loopback(flink, image, reference, s3, mid_job):
    hosts = set()

    def replace_one():
        for server in (psutil.Process(process.pid) for process in flink.running.values()):
            for process in (server, *server.children()):
                hosts.update(link.laddr.ip for link in process.net_connections() if link.status == "LISTEN")
        flink.kill("taskmanager-2")
        flink.start_task_manager("taskmanager-3")

    with mid_job(replace_one):
        image.run("annotate", reference.baseline, "-o", s3, *flink.options)
    assert contents(s3) == reference.loaded
    assert set(flink_reports.records_by_task_manager(flink, "MergeBuckets/Merge")) == {
        "taskmanager-1",
        "taskmanager-3",
    }
    assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}


def test_each_slot_of_a_task_manager_tags_in_a_process_of_its_own(flink, image, reference, tmp_path):
    for name in [name for name in flink.running if name.startswith("taskmanager")]:
        flink.kill(name)
    flink.start_task_manager("large", slots=3)
    flink.wait_for(lambda: flink.task_managers() == {"large"})
    pool, taggers = psutil.Process(flink.running["worker-pool"].pid), set()
    launcher = image.start("annotate", reference.baseline, "-o", tmp_path, *flink.options)
    while launcher.poll() is None:
        for worker in pool.children():
            with suppress(psutil.Error):
                if any("/lexicon/" in mapped.path for mapped in worker.memory_maps()):
                    taggers.add(worker.pid)
        time.sleep(1)
    assert launcher.returncode == 0, launcher.communicate()
    assert len(taggers) == 3 and contents(tmp_path) == reference.loaded


def test_after_the_job_server_is_lost_a_second_run_commits(flink, image, reference, s3, mid_job):
    command = ["annotate", reference.baseline, "-o", s3]
    with mid_job(lambda: flink.kill("job-server")):
        assert "connection to Flink is lost" in image.run(*command, *flink.options, status=1)
    flink.wait_for(lambda: flink_reports.last_job(flink)["state"] == "FINISHED")
    image.run(*command)
    assert contents(s3) == reference.loaded
