"""Whether the rate stays flat and memory bounded over one long run: `python -m benchmarks.scale`.

There are not two million distinct abstracts at hand, so the real ones repeat under new PMIDs.
"""

import argparse
import contextlib
import itertools
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpus
from benchmarks.update import ALL_OF_MEDLINE
from medlode.cli.startup import without_pandas
from medlode.pipelines.annotate import annotate
from medlode.pipelines.runners import LaunchOptions, Watcher
from medlode.store import Snapshot

PER_FILE = 30_000


class Recorder(Watcher):
    def __init__(self) -> None:
        self.tagged: list[tuple[float, int]] = []  # when, and how many
        self.peaks = {"driver": 0.0, "worker": 0.0}
        self.sampled = 0.0

    def count(self, name: str, amount: int) -> None:
        if name == "documents_tagged" or (name == "records_spooled" and not self.tagged):
            self.tagged.append((time.perf_counter(), amount if self.tagged else 0))

    def tick(self) -> None:
        if time.perf_counter() - self.sampled > 0.2:
            self.sampled, driver = time.perf_counter(), psutil.Process()
            for process in (driver, *driver.children()):
                with contextlib.suppress(psutil.Error):
                    role = "driver" if process is driver else "worker"
                    self.peaks[role] = max(self.peaks[role], process.memory_info().rss / 1e6)


def input_files(citations: int) -> list[Path]:
    count = -(-citations // PER_FILE)
    texts = itertools.chain.from_iterable(corpus.real_abstracts() for _ in itertools.count())
    return corpus.write_files(f"scale-{citations}", texts, count, -(-citations // count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--citations", type=int, default=2_000_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    without_pandas()
    with ProcessPoolExecutor(1) as elsewhere:  # so that making them does not count as the driver's memory
        files = elsewhere.submit(input_files, options.citations).result()

    dataset, recorder = corpus.WORK / "scale-dataset", Recorder()
    shutil.rmtree(dataset, ignore_errors=True)
    started = time.perf_counter()
    annotate(files, dataset, options=LaunchOptions(options.workers, watcher=recorder, own_process=True))
    ended = time.perf_counter()

    times, amounts = np.array(recorder.tagged).T
    total = amounts.sum()
    tenths = np.diff(np.interp(np.linspace(0, total, 11), np.cumsum(amounts), times))
    print(
        "Citations read and tagged a second, in each tenth:",
        *(f"{total / 10 / span:,.0f}" for span in tenths),
    )
    print(
        f"{total:,.0f} citations in {ended - started:.0f} s ({total / (ended - started):,.0f} a second), "
        f"of which {ended - times[-1]:.0f} s to merge and commit."
    )
    print(
        "Peak resident memory: {driver:,.0f} MB in the driver, {worker:,.0f} MB in a worker.".format(
            **recorder.peaks
        )
    )
    files_by_key = Snapshot(dataset).state.files
    each = sum(file.size for key, file in files_by_key.items() if not key.startswith("concepts/")) / total
    print(f"Stored: {each:,.0f} bytes a citation; projected to all, {each * ALL_OF_MEDLINE / 1e9:.0f} GB.")


if __name__ == "__main__":
    main()
