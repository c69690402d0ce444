"""Learn Brown clusters and word vectors: Beam splits and counts the text, and the launcher does the rest."""

import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa

from medlode.errors import MedlodeError, UsageError
from medlode.models.words.counts import unpack_pairs
from medlode.models.words.induction import (
    InduceSpec,
    Job,
    check_vocabulary,
    clusters_job,
    run_jobs,
    vectors_job,
)
from medlode.models.words.vectors import write_shuffled
from medlode.pipelines.runners import LaunchOptions, launch
from medlode.pipelines.runners.local_startup import available_cores
from medlode.store.addresses import Address, join, resolve
from medlode.store.folders import open_folder


class Induced(NamedTuple):
    files: list[Path]
    words: int
    tokens: int  # the occurrences of those words


def _jobs(spec: InduceSpec, scratch: str, local: Path) -> tuple[pa.Table, list[Job]]:
    """The vocabulary that the pipeline left in `scratch`, and a job for each file, the longest first."""
    from medlode.transforms.count import LINES, PAIRS, VOCABULARY, load, load_lines

    folder = open_folder(scratch)
    if not folder.entry(VOCABULARY):
        raise MedlodeError(
            "The job left no counts; give as --scratch a folder that its workers can reach too."
        )
    vocabulary, jobs = load(scratch, VOCABULARY), []
    check_vocabulary(spec, len(vocabulary))
    if spec.dimensions:
        text = write_shuffled(
            (load_lines(scratch, key) for key in folder.list(LINES)), local / "sentences.txt"
        )
        jobs += [
            vectors_job(vocabulary, text, size, spec.seed) for size in sorted(set(spec.dimensions))[::-1]
        ]
    if spec.clusters:
        pairs = unpack_pairs(pa.concat_tables(load(scratch, key) for key in folder.list(PAIRS)))
        jobs += [clusters_job(vocabulary, pairs, size) for size in sorted(set(spec.clusters))[::-1]]
    return vocabulary, jobs


def induce(
    inputs: Iterable[Address],
    output: Path,
    spec: InduceSpec,
    corpora: Sequence[Address] = (),
    model: Address | None = None,
    scratch: Address | None = None,
    options: LaunchOptions | None = None,
) -> Induced:
    """Write `paths-N.txt` and `vectors-N.txt` to `output`. A cluster needs a `scratch` that all can reach."""
    options = options or LaunchOptions()
    if scratch is None and not options.is_local:
        raise UsageError("This runner's workers need somewhere to leave the counts; give --scratch ADDRESS.")
    watcher, shown = options.watcher, ""

    def show(status: str) -> None:
        nonlocal shown
        if status != shown:
            watcher.stage(shown := status)
        watcher.tick()

    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".induce-", dir=output) as local:
        parent, run = resolve(scratch or local), f"induce-{uuid.uuid4().hex}"

        def build(pipeline: Any) -> None:
            from medlode.transforms.count import CountWords
            from medlode.transforms.model import Model
            from medlode.transforms.text import ReadText

            pipeline | ReadText(inputs, corpora) | CountWords(Model.open(model), join(parent, run), spec)

        try:
            show("Counting")
            launch(build, options)
            vocabulary, jobs = _jobs(spec, join(parent, run), Path(local))
        finally:
            open_folder(parent).clear(run)
        run_jobs(jobs, Path(local), output, options.workers or available_cores(), show)
    return Induced([output / job.name for job in jobs], len(vocabulary), sum(vocabulary["count"].to_pylist()))
