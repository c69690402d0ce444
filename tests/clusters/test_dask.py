"""Jobs on a real Dask scheduler with two workers."""

import re
import shlex

import pytest

from deploy.flink.cluster import HOST, Processes, free_ports
from tests.clusters.image import ROOT
from tests.store.support import changes, contents

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]


class Dask(Processes):
    def __init__(self, folder, python):
        super().__init__(folder)
        (port,) = free_ports(1)
        self.python, self.address = python, f"tcp://{HOST}:{port}"
        self.options = ["--runner=DaskRunner", f"--dask_client_address={self.address}"]
        self.serve("scheduler", "scheduler", f"--port={port}", "--scheduler-file=scheduler.json")

    def serve(self, name, *arguments):
        loopback = [f"--host={HOST}", "--no-dashboard", f"--dashboard-address={HOST}:0"]
        self.start(name, [self.python, "-m", "dask", *arguments, *loopback])

    def start_worker(self, name):
        alone = ["--nthreads=1", "--no-nanny", f"--local-directory={self.folder}"]
        self.serve(name, "worker", self.address, f"--name={name}", *alone)

    def ask(self, method, *arguments):
        from distributed import Client

        with Client(self.address, timeout=600, set_as_default=False) as client:
            return getattr(client, method)(*arguments)

    def counted_by_each_worker(self, name):
        """From Dask's own metrics."""

        def total(dask_worker):
            metrics = dask_worker.digests_total.items()
            return sum(value for key, value in metrics if f"medlode.{name}" in key)

        return list(self.ask("run", total).values())


@pytest.fixture(scope="module")
def dask(image, s3_server, tmp_path_factory):
    cluster = Dask(tmp_path_factory.mktemp("dask"), image.python)
    try:
        for name in ("first", "second"):
            cluster.start_worker(name)
        cluster.ask("wait_for_workers", 2)
        yield cluster
    finally:
        cluster.stop()


def test_a_load_an_update_and_a_retag_give_the_local_rows(dask, image, reference, tmp_path):
    image.run("annotate", reference.baseline, "-o", tmp_path, *dask.options)
    assert contents(tmp_path) == reference.loaded
    for name, total in (("files_read", 8), ("documents_tagged", len(reference.loaded["documents"]))):
        shares = dask.counted_by_each_worker(name)
        assert len(shares) == 2 and all(shares) and sum(shares) == total

    by_file = ["--runner", "DaskRunner", "--dask_scheduler_file", dask.folder / "scheduler.json"]
    image.run("update", tmp_path, "--source", reference.updates, *by_file)
    assert contents(tmp_path) == reference.updated and changes(tmp_path) == reference.changes
    image.run("retag", tmp_path, "--types", "chemical", *dask.options)
    assert contents(tmp_path) == reference.retagged


def test_a_job_on_s3_outlasts_a_worker(dask, image, reference, s3, mid_job):
    with mid_job(lambda: dask.kill("second")):
        image.run("annotate", reference.baseline, "-o", s3, *dask.options)
    assert contents(s3) == reference.loaded


def test_a_failure_in_a_worker_comes_back_as_its_own_sentence(dask, image, reference, tmp_path):
    image.run("annotate", reference.baseline / "pubmed26n0001.xml.gz", "-o", tmp_path)
    next((tmp_path / "documents").glob("pmid-*")).write_bytes(b"damaged")
    command = ["retag", tmp_path, "--types", "gene"]
    there = image.run(*command, *dask.options, status=1)
    assert there.splitlines()[-1] == image.run(*command, status=1).splitlines()[-1]


def test_a_graph_with_combiners_and_shared_steps_gives_the_local_files(dask, image, reference, tmp_path):
    def induced(name, *options):
        small = ["--clusters", "8", "--dimensions", "8", "--min-count", "1"]
        image.run("induce", reference.baseline, "-o", tmp_path / name, *small, *options)
        return (tmp_path / name / "paths-8.txt").read_text()

    assert induced("there", "--scratch", tmp_path, *dask.options) == induced("here")


def test_after_the_scheduler_is_lost_a_second_run_finishes(dask, image, reference, s3, mid_job):
    command = ["annotate", reference.baseline, "-o", s3]
    with mid_job(lambda: dask.kill("scheduler")):
        assert "scheduler is lost; run the command again" in image.run(*command, *dask.options, status=1)
    image.run(*command)
    assert contents(s3) == reference.loaded


def test_the_runbooks_batch_script_works_over_tls(image, reference, tmp_path):
    """Shell functions stand in for SLURM, and keep Dask on loopback."""
    (script,) = re.findall(
        r"```sh\n(#!/bin/sh.*?)```", (ROOT / "runbooks" / "slurm.md").read_text(), re.DOTALL
    )
    python = shlex.quote(str(image.python))
    stand_ins = f"""srun() {{ "$@"; }}
        dask() {{ exec {python} -m dask "$@" --host {HOST}; }}
        medlode() {{ {python} -m medlode "$@"; }}"""
    script = script.replace(". ~/medlode-env/bin/activate", stand_ins)
    script = script.replace("/scratch/pubmed/baseline", shlex.quote(str(reference.baseline)))
    batch = Processes(tmp_path)
    try:
        batch.start("batch", ["sh", "-c", script.replace("/scratch/", "")], HOME=str(tmp_path))
        status = batch.running["batch"].wait()
    finally:
        batch.stop()
    log = (tmp_path / "batch.log").read_text()
    assert status == 0 and f"tls://{HOST}" in log and "tcp://" not in log, log
    assert contents(tmp_path / "medline") == reference.loaded
