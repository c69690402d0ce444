"""Documents a second of `medlode export`, whole process: `python -m benchmarks.export DATASET`."""

import argparse
import resource
import subprocess
import sys
import time

from medlode.cli.export import FORMATS
from medlode.store import Snapshot


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    dataset = parser.parse_args().dataset
    snapshot = Snapshot(dataset)
    documents = snapshot.rows("documents")
    print(f"{documents:,} documents, {snapshot.rows('mentions'):,} mentions")
    print(f"{'format':14}{'a second':>12}{'a CPU second':>14}")
    for name in FORMATS:
        started, cpu_before = time.perf_counter(), cpu_seconds()
        command = [sys.executable, "-m", "medlode", "export", dataset, "--format", name]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu_before
        print(f"{name:14}{documents / seconds:12,.0f}{documents / cpu:14,.0f}")


if __name__ == "__main__":
    main()
