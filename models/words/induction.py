"""From counts and text to the files of clusters and vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import pyarrow as pa

from medlode.errors import UsageError
from medlode.models.words.brown import STEPS, brown_classes, class_paths
from medlode.models.words.counts import Pairs
from medlode.models.words.files import Paths, write_paths, write_vectors
from medlode.models.words.vectors import EPOCHS, Text, train_vectors


@dataclass(frozen=True)
class InduceSpec:
    clusters: tuple[int, ...]  # one file for each number of clusters, and one for each number of dimensions
    dimensions: tuple[int, ...]
    min_tokens: int
    min_count: int
    max_words: int
    seed: int


def check_vocabulary(spec: InduceSpec, words: int) -> None:
    if words < (needed := max((2, *spec.clusters))):
        raise UsageError(
            f"The text has {words:,} words that occur {spec.min_count} times or more in sentences of "
            f"{spec.min_tokens}+ tokens, and {needed:,} are needed; give more text, or lower --clusters or "
            "--min-count."
        )


@dataclass(frozen=True)
class Job:
    """Makes one file. `make` takes the path to write, and what to call after each of its steps."""

    name: str
    steps: int
    make: Callable[[Path, Callable[[], None]], None]


def clusters_job(vocabulary: pa.Table, pairs: Pairs, size: int) -> Job:
    def make(file: Path, on_step: Callable[[], None]) -> None:
        classes = brown_classes(pairs, len(vocabulary), size, on_step)
        paths = pa.array(class_paths(pairs, classes)).take(classes)
        write_paths(file, Paths(vocabulary["key"].combine_chunks(), paths, np.asarray(vocabulary["count"])))
        on_step()

    return Job(f"paths-{size}.txt", STEPS, make)


def vectors_job(vocabulary: pa.Table, text: Text, dimensions: int, seed: int) -> Job:
    def make(file: Path, on_step: Callable[[], None]) -> None:
        write_vectors(file, train_vectors(text, vocabulary, dimensions, seed, on_step))

    return Job(f"vectors-{dimensions}.txt", EPOCHS, make)


def run_jobs(
    jobs: Sequence[Job], scratch: Path, folder: Path, threads: int, show: Callable[[str], None]
) -> None:
    """Run the jobs side by side. A file moves from `scratch` to `folder` once it is whole."""
    done = dict.fromkeys((job.name for job in jobs), 0)

    def run(job: Job) -> None:
        def on_step() -> None:
            done[job.name] += 1

        job.make(scratch / job.name, on_step)
        (scratch / job.name).replace(folder / job.name)

    with ThreadPool(threads) as pool:  # unlike an executor's, these threads do not hold up an interrupt
        result = pool.map_async(run, jobs, chunksize=1)
        while not result.ready():
            show(", ".join(f"{job.name} {done[job.name] / job.steps:.0%}" for job in jobs))
            result.wait(0.5)
        result.get()
