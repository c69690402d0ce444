"""Committing from a worker, for a job whose launcher is gone by the time it runs: a Dataflow template."""

from collections.abc import Iterable
from dataclasses import dataclass

import apache_beam as beam

from medlode.errors import MedlodeError
from medlode.store.staging import Job
from medlode.store.writer import open_writer
from medlode.transforms.model import Model


def commit(job: Job, command: str, model: Model, merged: Iterable[str] = ()) -> None:
    """An input that could not be read fails the job, after the others are committed. Safe to repeat."""
    with open_writer(job.dataset, lambda message: None, create=False) as writer:
        if not writer.state or writer.state.commit < job.commit:
            summary = writer.commit(job, command, model.concepts)
            if summary.failed:
                raise MedlodeError(" ".join(summary.failed.values()))
        elif writer.settings != job.settings or (not job.retag and writer.unread(job.inputs)):
            raise MedlodeError(
                f"{job.dataset} has changed, and lacks some of this job's work; see `medlode status`, "
                "and launch the job again."
            )


@dataclass
class Commit(beam.PTransform):
    """Waits for every merged bucket, then commits and publishes them."""

    job: Job
    command: str
    model: Model

    def expand(self, merged: beam.PCollection) -> beam.PCollection:
        jobs = merged.pipeline | beam.Create([self.job])
        return jobs | beam.Map(commit, self.command, self.model, beam.pvalue.AsList(merged))
