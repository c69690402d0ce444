"""The whole job beside `pubmed_parser` and the plain way: `python -m benchmarks.annotate [CORPUS...]`."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import corpus
from benchmarks.processes import Run, run
from medlode.store import Snapshot

CORPORA = {
    "complete": corpus.complete_files,
    "distinct": corpus.distinct_files,
    "unseen": corpus.unseen_files,
}
DATASET = corpus.WORK / "dataset"


def annotate(files: list[Path], workers: int) -> Run:
    shutil.rmtree(DATASET, ignore_errors=True)
    return run([sys.executable, "-m", "medlode", "annotate", *files, "-o", DATASET, "--workers", workers])


def compare(files: list[Path], workers: int, repeats: int) -> None:
    """The runs alternate, so that a slow spell of the machine falls on both sides."""
    peer = [sys.executable, "-m", "benchmarks.peers"]
    ours, theirs, alone = [], [], []
    for _ in range(repeats):
        alone.append(annotate(files, 1).seconds)
        ours.append(annotate(files, workers))
        theirs.append(run([*peer, "parser", workers, *files]).seconds)
    citations = Snapshot(DATASET).rows("documents")
    plain_rate = float(subprocess.check_output([*peer, "plain", str(workers), *files]))
    seconds = statistics.median(result.seconds for result in ours)
    rows = {
        f"medlode, {workers} workers": seconds,
        "medlode, 1 worker": statistics.median(alone),
        "pubmed_parser, only reading": statistics.median(theirs),
        "the plain way, from a sample": citations / plain_rate,
    }
    for name, own in rows.items():
        print(f"  {name:30}{own:9.1f} s{citations / own:10,.0f} a second{own / seconds:8.2f} times as long")
    driver, worker = (max(result[at] for result in ours) for at in (1, 2))
    print(
        f"  {citations:,} citations; peak memory {driver:.0f} MB in the driver, {worker:.0f} MB in a worker"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora", nargs="*", help=f"of {', '.join(CORPORA)}; all but the first need MEDLODE_DATA"
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    annotate([Path("src/medlode/sample.jsonl"), corpus.complete_files()[0]], 1)  # the first run compiles
    for name in options.corpora or (CORPORA if "MEDLODE_DATA" in os.environ else ["complete"]):
        print(name, flush=True)
        compare(CORPORA[name](), options.workers, options.repeats)


if __name__ == "__main__":
    main()
