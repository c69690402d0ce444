"""The one writer of a dataset: it plans a job, and commits and publishes what the job has staged."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pyarrow as pa

from medlode import __version__, schemas
from medlode.errors import InputError, UsageError
from medlode.store import journal, parquet
from medlode.store.addresses import Address, join, scheme_of
from medlode.store.bundles import model_key
from medlode.store.folders import Folder, in_threads, open_folder
from medlode.store.inputs import Input, checksum, open_input, with_fingerprint
from medlode.store.layout import EMPTY, HASH_BUCKETS, file_key, ready_key, split_key
from medlode.store.lock import writer_lock
from medlode.store.merge import Merged, read_result
from medlode.store.plan import Admitted, Plan, make_plan
from medlode.store.snapshot import no_dataset
from medlode.store.spool import content_id, discard
from medlode.store.staging import Job
from medlode.store.state import Commit, HeldInput, Settings, State, StoredFile
from medlode.store.status import read_failures, write_failures

CONCEPTS = file_key("concepts", "concepts")
_COMPRESS_ABOVE = 1 << 30  # bytes of input
_CHANGES_PER_GROUP = 32768
_MERGES_AT_ONCE = 20


@dataclass
class Summary:
    """What one run did."""

    commit: int | None = None  # None: there was nothing to commit
    inputs: list[HeldInput] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    postponed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    changes: Counter[str] = field(default_factory=Counter)
    mentions: Counter[str] = field(default_factory=Counter)
    written: dict[str, StoredFile] = field(default_factory=dict)
    documents: int = 0  # in the dataset afterwards
    stopped: str | None = None  # why `update` could go no further

    @property
    def ok(self) -> bool:
        return not self.failed and not self.stopped


def is_new(address: Address) -> bool:
    return not journal.is_dataset(open_folder(address))


@contextmanager
def open_writer(address: Address, notify: Callable[[str], None], create: bool) -> Iterator["Writer"]:
    """Lock the dataset, and first finish whatever publish an earlier run left undone."""
    folder = open_folder(address)
    if not journal.is_dataset(folder):
        if not create:
            raise no_dataset(folder)
        if folder.is_local and os.path.isfile(folder.address):
            raise UsageError(f"{folder.address} is a file; give a folder for the dataset.")
        if taken := next((table for table in schemas.TABLES if folder.list(table)), None):
            raise UsageError(
                f"{folder.address} has files in {taken}/ but is no dataset; choose another folder."
            )
    with writer_lock(folder, notify):
        if not journal.is_dataset(folder):
            journal.mark_dataset(folder)
        state = journal.read_latest(folder)
        if state:
            journal.publish(folder, state)
        yield Writer(folder, state)


class Writer:
    def __init__(self, folder: Folder, state: State | None) -> None:
        self.folder, self.state = folder, state
        self.held = state.inputs if state else ()
        self._contents = frozenset(content_id(item.name, item.sha256) for item in self.held)

    @property
    def settings(self) -> Settings:
        assert self.state
        return self.state.settings

    @property
    def model(self) -> str:
        assert self.state
        return self.state.model

    def unread(self, inputs: Sequence[Input]) -> list[Input]:
        """Leave out the inputs that are cheaply seen to be held. A job recognises any others."""
        fingerprints = {item.fingerprint for item in self.held} - {None}
        sizes = {item.size for item in self.held}

        def is_held(item: Input) -> bool:
            if item.fingerprint in fingerprints:
                return True
            if item.size in sizes and item.fingerprint and not scheme_of(item.address):
                with suppress(InputError), open_input(item) as file:
                    return content_id(item.name, checksum(file)) in self._contents
            return False

        known = in_threads(with_fingerprint, inputs, threads=4)
        return [item for item, held in zip(known, in_threads(is_held, known, 4), strict=True) if not held]

    def job(self, settings: Settings, inputs: Sequence[Input], in_order: bool = False) -> Job:
        state = self.state
        commit = state.commit + 1 if state else 1
        return Job(
            self.folder.address,
            commit,
            settings,
            state.model if state and state.settings == settings else model_key(commit, settings),
            state.hash_buckets if state else HASH_BUCKETS,
            tuple(inputs),
            self._contents,
            run=os.urandom(8).hex(),
            in_order=in_order,
            compress=not self.folder.is_local
            or sum(item.size or 30 << 20 for item in inputs) > _COMPRESS_ABOVE,
        )

    def retag_job(self, settings: Settings) -> Job:
        files = self.state.files if self.state else {}
        inputs = [
            Input(join(self.folder.address, key), file.size, file.sha256)
            for key, file in sorted(files.items())
            if split_key(key)[0] == "documents" and file.rows
        ]
        job = self.job(settings, inputs)
        return replace(job, retag=True, held=frozenset(), model=model_key(job.commit, settings))

    def commit(self, job: Job, command: str, concepts: Callable[[], pa.Table | Path]) -> Summary:
        """Commit and publish a job that has run. `concepts` is asked for if the model is new."""
        plan = make_plan(job, self.state)
        notes = [note for admitted in plan.admitted for note in admitted.report.notes]
        summary = Summary(skipped=plan.skipped, failed=plan.failed, postponed=plan.postponed, notes=notes)
        if plan.admitted or job.retag or self.state is None:
            number = job.commit if plan.admitted or job.retag else 0
            state = self._next_state(job, number, plan, summary, command, concepts)
            ready = [ready_key(number, key, file.sha256) for key, file in summary.written.items()]
            new_model = self.state is None or self.state.model != job.model
            self.folder.flush([*ready, *(self.folder.list(job.model) if new_model else ())])
            journal.append(self.folder, state)
            self.state, summary.commit = state, number
            journal.publish(self.folder, state)
        if not plan.admitted:  # no commit will come to remove this job's files
            for item in job.inputs:
                if item.name not in plan.postponed:
                    discard(job, item)
        self.record_failures([*(item.report.name for item in plan.admitted), *plan.skipped], plan.failed)
        summary.documents = self.documents()
        return summary

    def documents(self) -> int:
        return self.state.rows("documents") if self.state else 0

    def record_failures(self, succeeded: Sequence[str], failed: dict[str, str]) -> None:
        before = read_failures(self.folder)
        after = {name: why for name, why in before.items() if name not in succeeded} | failed
        if after != before:
            write_failures(self.folder, after)

    def _next_state(
        self,
        job: Job,
        number: int,
        plan: Plan,
        summary: Summary,
        command: str,
        concepts: Callable[[], pa.Table | Path],
    ) -> State:
        base = self.state or State(job.settings, job.model, job.hash_buckets)
        files, now = summary.written, datetime.now(UTC).isoformat(timespec="seconds")
        merges = self._collect(job, plan, files)
        stored, mentions = Counter[str](), Counter(base.mentions)
        for merged in merges:
            files.update(merged.files)
            stored.update(merged.stored)
            summary.changes.update(merged.changes)
            summary.mentions.update(merged.mentions_added)
            mentions.subtract(merged.mentions_removed)
        if not job.retag:
            summary.inputs = [_held(item, stored[str(item.rank)], number, now) for item in plan.admitted]
            files.update(
                {
                    item.report.rejects_key: item.report.rejects
                    for item in plan.admitted
                    if item.report.rejects
                }
            )
        if self.state is None:
            for table in set(schemas.TABLES) - {"concepts"}:
                files[file_key(table, EMPTY)] = parquet.prepare(
                    self.folder, number, file_key(table, EMPTY), []
                )
        if self.state is None or base.model != job.model:
            files[CONCEPTS] = self._prepare_concepts(number, concepts())
        mentions.update(summary.mentions)
        return replace(
            base,
            settings=job.settings,
            model=job.model,
            history=(*base.history, Commit(number, now, command, __version__, job.settings)),
            mentions=dict(sorted((+mentions).items())),
            inputs=(*base.inputs, *summary.inputs),
            files=dict(sorted({**base.files, **files}.items())),
        )

    def _collect(self, job: Job, plan: Plan, files: dict[str, StoredFile]) -> list[Merged]:
        """The outcome of every merge. Their changes go to one file, a few buckets at a time."""
        merges, outcomes = sorted(plan.merges, key=lambda merge: merge.bucket), []

        def changes() -> Iterator[pa.Table]:
            waiting = []
            for start in range(0, len(merges), _MERGES_AT_ONCE):
                some = merges[start : start + _MERGES_AT_ONCE]
                for merged, changed in in_threads(partial(read_result, job), some, self.folder.threads):
                    outcomes.append(merged)
                    waiting.append(changed)
                if sum(map(len, waiting)) >= _CHANGES_PER_GROUP or len(outcomes) == len(merges):
                    rows, waiting = pa.concat_tables(waiting), []
                    yield rows.add_column(
                        0, "commit", pa.repeat(pa.scalar(job.commit, pa.int64()), len(rows))
                    )

        key = file_key("changes", f"commit-{job.commit:08}")
        file = parquet.prepare(self.folder, job.commit, key, (rows for rows in changes() if self.held))
        if file.rows:
            files[key] = file
        return outcomes

    def _prepare_concepts(self, number: int, concepts: pa.Table | Path) -> StoredFile:
        if isinstance(concepts, pa.Table):
            return parquet.prepare(self.folder, number, CONCEPTS, [concepts])
        data = concepts.read_bytes()
        rows = parquet.open_parquet(data).metadata.num_rows
        return parquet.prepare_encoded(self.folder, number, CONCEPTS, data, rows)


def _held(admitted: Admitted, stored: int, commit: int, time: str) -> HeldInput:
    item, report, arrival = admitted
    rejected = report.rejects.rows if report.rejects else 0
    return HeldInput(
        *(report.name, report.size, report.sha256, item.fingerprint, arrival, commit, time),
        read=report.citations + rejected,
        stored=stored,
        superseded=report.citations - stored,
        rejected=rejected,
        deletions=report.deletions,
    )
