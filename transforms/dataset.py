"""The steps around `Annotate` that make a commit of a dataset. Only keys of staged files cross a shuffle."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import apache_beam as beam

from medlode.store import fragments, journal
from medlode.store.inputs import Input
from medlode.store.merge import merge_bucket
from medlode.store.plan import Merge, make_plan
from medlode.store.spool import spool
from medlode.store.staging import Count, Job
from medlode.transforms.batch import Batch
from medlode.transforms.counters import count, timed, timed_each
from medlode.transforms.read import Spread

# Inputs that a local run began to spool before its pipeline was built, by the job's run and their address.
begun: dict[tuple[str, str], Callable[[Count], Iterator[tuple[str, int]]]] = {}


def _spool(item: Input, job: Job) -> Iterator[tuple[str, int]]:
    task = begun.get((job.run, item.address)) or partial(spool, job, item)
    yield from timed_each("read", task(count))


def _load(piece: tuple[str, int], job: Job) -> Iterator[Batch]:
    key, size = piece
    with timed("load"):
        if fragments.is_tagged(job, key):
            count("documents_reused", size)
            return
        documents, sizes = fragments.load_slice(job, key)
    yield Batch(documents, origin=(key, sizes))


def _stage(batch: Batch, job: Job) -> int:
    key, sizes = batch.origin
    with timed("stage"):
        fragments.write_fragment(job, key, sizes, batch.tables)
    count("slices_staged", 1)
    return 1


def _plan(job: Job, staged: Iterable[int]) -> Iterator[Merge]:
    merges = make_plan(job, journal.read_latest(job.folder)).merges
    count("buckets_planned", len(merges))
    yield from merges


def _merge(merge: Merge, job: Job) -> str:
    with timed("merge"):
        merged = merge_bucket(job, merge)
    count("bytes_written", sum(file.size for file in merged.files.values()))
    count("buckets_merged", 1)
    return merge.bucket


class SpoolInputs(beam.PTransform):
    """A job's inputs -> the key and size of each of their slices."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        job = self.job.for_workers()
        return (
            begin
            | Spread(sorted(self.job.inputs, key=lambda item: -item.size))
            | "Read" >> beam.FlatMap(_spool, job)
            | "ShareSlices" >> beam.Reshuffle()
        )


def load_slices(job: Job) -> beam.PTransform:
    """Keys of slices -> `Batch`, one for each slice that no earlier attempt has tagged."""
    return "Load" >> beam.FlatMap(_load, job.for_workers())


class MergeBuckets(beam.PTransform):
    """Annotated batches -> each bucket's next files, in staging. The launcher then commits them."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        job = self.job.for_workers()
        staged = batches | "Stage" >> beam.Map(_stage, job)
        # A side input is ready only when all of it is, even if it is empty: here it is the barrier.
        return (
            batches.pipeline
            | "Job" >> beam.Create([self.job])
            | "Plan" >> beam.FlatMap(_plan, beam.pvalue.AsList(staged))
            | "ShareBuckets" >> beam.Reshuffle()
            | "Merge" >> beam.Map(_merge, job)
        )
