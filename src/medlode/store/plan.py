"""Between tagging and merging: which inputs are admitted, and what each bucket must merge."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from medlode.errors import MedlodeError
from medlode.store.folders import in_threads
from medlode.store.inputs import Input
from medlode.store.layout import BUCKETED, file_key
from medlode.store.order import file_rank
from medlode.store.spool import Report, content_id, read_report
from medlode.store.staging import Job
from medlode.store.state import State


class Piece(NamedTuple):
    """One batch of a slice, and of its fragment."""

    slice_key: str
    batch: int
    rows: int
    rank: int


@dataclass(frozen=True)
class Merge:
    bucket: str
    pieces: tuple[Piece, ...]
    live: dict[str, str]  # the SHA-256 of the bucket's present file, for each table that has one


class Admitted(NamedTuple):
    item: Input
    report: Report
    arrival: int

    @property
    def rank(self) -> int:
        return file_rank(self.report.name, self.arrival, self.report.titles_only)


@dataclass
class Plan:
    admitted: list[Admitted] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # already held
    failed: dict[str, str] = field(default_factory=dict)  # why, by name
    postponed: list[str] = field(default_factory=list)  # they come after a failure, in a job that keeps order
    merges: list[Merge] = field(default_factory=list)  # the largest first


def make_plan(job: Job, base: State | None) -> Plan:
    """The same for any process that reads the same reports: a worker to merge, the launcher to commit."""
    plan, seen = Plan(), set(job.held)
    reports = in_threads(lambda item: read_report(job, item), job.inputs, job.folder.threads)
    for item, report in zip(job.inputs, reports, strict=True):
        if report is None:
            raise MedlodeError(f"The job ended before it had read {item.name}; run the command again.")
        if plan.failed and job.in_order:
            plan.postponed.append(item.name)
        elif report.error:
            plan.failed[item.name] = report.error
        elif (identity := content_id(report.name, report.sha256)) in seen:
            plan.skipped.append(item.name)
        else:
            seen.add(identity)
            plan.admitted.append(Admitted(item, report, len(seen)))

    pieces = defaultdict(list)
    for admitted in plan.admitted:
        for key, batches in admitted.report.slices.items():
            for number, (bucket, size) in enumerate(batches):
                pieces[bucket].append(Piece(key, number, size, admitted.rank))
    files = base.files if base else {}
    work = {}
    for bucket, parts in pieces.items():
        live = {table: files[key] for table in BUCKETED if (key := file_key(table, bucket)) in files}
        plan.merges.append(Merge(bucket, tuple(parts), {table: file.sha256 for table, file in live.items()}))
        work[bucket] = sum(part.rows for part in parts) + (
            live["documents"].rows if "documents" in live else 0
        )
    plan.merges.sort(key=lambda merge: -work[merge.bucket])
    return plan
