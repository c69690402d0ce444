"""Flink beside the local run, and the plan of a whole baseline: `python -m benchmarks.clusters [plan|flink]`.

It needs what `make test-clusters` installs, and `flink` needs MEDLODE_DATA.
"""

import argparse
import inspect
import logging
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import corpus
from benchmarks.processes import run
from deploy.flink.cluster import Flink, running
from medlode.store import Snapshot
from tests import servers
from tests.clusters import flink_reports
from tests.clusters.fake_dataflow import dataflow_running
from tests.store.support import Record, numbered

WORK = corpus.WORK.resolve() / "clusters"
ANNOTATE = [sys.executable, "-m", "medlode", "annotate"]
BASELINE_FILES, MEDLINE_CITATIONS = 1334, 41_000_000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    citations: int
    shuffled_bytes: int

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))


def plan() -> None:
    """From the command's start to its end, or to the moment that a fake Dataflow gets the job."""
    logging.getLogger("gcp_storage_emulator").setLevel(logging.CRITICAL)
    with (
        contextmanager(inspect.unwrap(servers.gcs_server))(),
        contextmanager(inspect.unwrap(servers.site))(WORK) as site,
        dataflow_running() as dataflow,
    ):
        for number in range(1, BASELINE_FILES + 1):
            (site.folder / f"pubmed26n{number:04}.xml.gz").touch()
        command = [*ANNOTATE, f"{site.url}/", "-o", f"gs://{servers.BUCKET}/dataset", *dataflow.options]
        command.append("--sdk_container_image=medlode")
        print(f"Dry plan of {BASELINE_FILES:,} files: {run([*command, '--dry_run=True']).seconds:.1f} s")
        started = time.perf_counter()

        def cancel(_: object) -> str:
            print(f"Submitted, with the model copied, after {time.perf_counter() - started:.1f} s")
            return "JOB_STATE_CANCELLED"

        dataflow.on_job = cancel
        with suppress(SystemExit):
            run(command)
        assert dataflow.jobs


def cpu_seconds(flink: Flink | None) -> float:
    """Of the commands that have ended, and of the cluster's JVMs and Python workers."""
    total = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for server in (psutil.Process(process.pid) for process in (flink.running.values() if flink else ())):
        total += sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))
    return total


def cost(files: Sequence[Path], options: Sequence[str], flink: Flink | None = None) -> Cost:
    dataset = WORK / "dataset"
    shutil.rmtree(dataset, ignore_errors=True)
    if flink:  # each job starts its own workers, as a local run does
        flink.wait_for(lambda: not psutil.Process(flink.running["worker-pool"].pid).children())
    before = cpu_seconds(flink)
    seconds = run([*ANNOTATE, *files, "-o", dataset, *options]).seconds
    shuffled = flink_reports.shuffled_bytes(flink) if flink else 0
    return Cost(seconds, cpu_seconds(flink) - before, Snapshot(dataset).rows("documents"), shuffled)


def start_up_and_work(measure: Callable[[Sequence[Path]], Cost], files: Sequence[Path]) -> tuple[Cost, Cost]:
    """Start-up is the cost of as many files with one citation each. A first run warms caches and JVMs."""
    tiny = [numbered(WORK / "tiny", number, [Record(number)]) for number in range(1, len(files) + 1)]
    measure(tiny)
    start_up = measure(tiny)
    return start_up, measure(files) - start_up


def throughput(files: Sequence[Path], cores: int) -> None:
    local = start_up_and_work(lambda some: cost(some, [f"--workers={cores}"]), files)
    with running(WORK / "flink", task_managers=cores) as flink:
        remote = start_up_and_work(lambda some: cost(some, flink.options, flink), files)
    print(f"{local[1].citations:,} citations in {len(files)} files, on {cores} cores, start-up aside:")
    for name, (start_up, work) in (("local", local), ("Flink", remote)):
        print(
            f"  {name}: {work.citations / work.seconds / cores:,.0f} a second for each core, "
            f"{work.cpu_seconds / work.citations * 1e6:.0f} us of CPU each; start-up {start_up.seconds:.1f} s"
        )
    start_up, work = remote
    print(
        f"  Flink has {local[1].seconds / work.seconds:.0%} of the local throughput by the clock, "
        f"{local[1].cpu_seconds / work.cpu_seconds:.0%} by CPU time"
    )
    print(
        f"Shuffled, the weights aside: {start_up.shuffled_bytes:,} bytes with one citation in each file, "
        f"{start_up.shuffled_bytes + work.shuffled_bytes:,} with all"
    )
    print(f"Projection for {MEDLINE_CITATIONS:,} such citations, from Flink's clock time and start-up:")
    for many in (2, 16, 256):
        hours = (start_up.seconds + work.seconds * cores / work.citations * MEDLINE_CITATIONS / many) / 3600
        print(f"  {many:3} cores: {hours * 60:6.1f} minutes, {hours * many / 4:.2f} hours of 4-core machines")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["plan", "flink"], help="by default, both")
    parser.add_argument("--each", type=int, default=30_000, help="citations in each of six files")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    if options.part != "flink":
        plan()
    if options.part != "plan":
        name = "distinct" if options.each == 30_000 else f"distinct-{options.each}"
        files = corpus.write_files(name, corpus.real_abstracts(), 6, options.each)
        throughput([path.resolve() for path in files], options.cores)


if __name__ == "__main__":
    main()
