"""The first step of a job: cut an input into slices in staging, so that any worker can tag any slice."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.errors import InputError
from medlode.store import parquet, rows, staging
from medlode.store.fragments import fragment_key
from medlode.store.inputs import Input, checksum, open_input
from medlode.store.layout import bucket_name, bucket_number, file_key
from medlode.store.order import release_of
from medlode.store.staging import Count, Job
from medlode.store.state import StoredFile, digest_of

SLICE_ROWS = 2000
SLICE_BYTES = 6 << 20
# Records are sorted by bucket within a window, so that scattered input does not put a few rows of every
# bucket in every slice. The window starts small, to give the other workers something to do at once.
WINDOW_BYTES = (1 << 20, 64 << 20)

SLICE = schemas.RECORDS.remove(schemas.RECORDS.get_field_index("reason"))


@dataclass
class Report:
    """What came of reading one input. It is written last: only its slices count, and none if it failed."""

    name: str
    error: str | None = None
    size: int = 0
    sha256: str = ""
    titles_only: bool = False
    citations: int = 0
    deletions: int = 0
    rejects: StoredFile | None = None
    notes: list[str] = field(default_factory=list)
    slices: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # each batch's bucket and rows

    @property
    def rejects_key(self) -> str:
        return file_key("rejects", content_id(self.name, self.sha256))


def content_id(name: str, sha256: str) -> str:
    """A renamed copy is the same input, unless its name gives it a place among NLM's files."""
    return digest_of(sha256, release_of(name))


def _report_key(job: Job, item: Input) -> str:
    return job.key("reports", item.name, item.fingerprint or (item.address, job.run))


def read_report(job: Job, item: Input) -> Report | None:
    try:
        fields = json.loads(job.folder.read(_report_key(job, item)))
    except (FileNotFoundError, ValueError):
        return None
    return Report(**{**fields, "rejects": fields["rejects"] and StoredFile(**fields["rejects"])})


def discard(job: Job, item: Input) -> None:
    """Remove what was staged for an input."""
    report = read_report(job, item)
    slices = report.slices if report else ()
    job.folder.delete([_report_key(job, item), *slices, *map(fragment_key, slices)])


def _is_reusable(job: Job, report: Report) -> bool:
    if report.error or not all(staging.is_staged(job.folder, key) for key in report.slices):
        return False
    return report.rejects is None or parquet.is_prepared(job.folder, report.rejects_key, report.rejects)


def spool(job: Job, item: Input, count: Count) -> Iterator[tuple[str, int]]:
    """Stage an input's records, yielding each slice's key and number of rows as soon as it is written."""
    report = read_report(job, item)
    if report and _is_reusable(job, report):
        count("bytes_read", item.size)
        sizes = {key: sum(size for _, size in batches) for key, batches in report.slices.items()}
        count("records_spooled", sum(sizes.values()))
        yield from sizes.items()
    else:
        report = Report(item.name)
        try:
            batches = (_stored if job.retag else _read)(job, item, report, count)
            for window in _windows(batches):
                yield from _write_slices(job, window, report, count)
        except InputError as error:
            report = Report(item.name, str(error), slices=report.slices)
        job.folder.write(_report_key(job, item), staging.to_json(report))
    count("files_read", 1)


def _read(job: Job, item: Input, report: Report, count: Count) -> Iterator[pa.Table]:
    """The input's citations and deletions. Fills in the report, and stages the rejects."""
    from medlode.formats import read_records

    rejects, done = [], 0
    with open_input(item) as file:
        report.size = file.seek(0, 2)
        report.sha256 = checksum(file)
        if content_id(item.name, report.sha256) not in job.held:
            for batch in read_records(file, item.name, report.notes.append):
                report.titles_only = b"titles_only" in (batch.schema.metadata or {})
                if batch["reason"].null_count < len(batch):
                    rejects.append(batch.select(schemas.REJECTS.names).filter(batch["reason"].is_valid()))
                    batch = batch.filter(batch["reason"].is_null())
                deletions = pc.sum(batch["deleted"]).as_py() or 0
                report.deletions += deletions
                report.citations += len(batch) - deletions
                count("bytes_read", min(file.tell(), item.size) - done)
                done = min(file.tell(), item.size)
                yield batch.select(SLICE.names).replace_schema_metadata()
        if file.seek(0, 2) != report.size:
            raise InputError(f"{item.name} changed while it was read; try again once it is complete.")
    count("bytes_read", item.size - done)
    if rejects:
        table = pa.concat_tables(rejects).replace_schema_metadata()
        report.rejects = parquet.prepare(job.folder, job.commit, report.rejects_key, [table])


def _stored(job: Job, item: Input, report: Report, count: Count) -> Iterator[pa.Table]:
    """The documents of one bucket, as records to tag again. Their fingerprint is the file's SHA-256."""
    documents = parquet.read_checked(job.folder, f"documents/{item.name}", str(item.fingerprint))
    report.sha256, report.citations = str(item.fingerprint), len(documents)
    count("bytes_read", item.size)
    documents = documents.append_column("position", pa.array(np.arange(len(documents))))
    documents = documents.append_column("deleted", pa.array(np.zeros(len(documents), bool)))
    for start in range(0, len(documents), SLICE_ROWS):
        yield documents.slice(start, SLICE_ROWS)


def _windows(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    limit, held, size = WINDOW_BYTES[0], [], 0
    for batch in filter(len, batches):
        held.append(batch)
        size += batch.nbytes
        if size >= limit:
            yield pa.concat_tables(held)
            limit, held, size = min(2 * limit, WINDOW_BYTES[1]), [], 0
    if held:
        yield pa.concat_tables(held)


def _write_slices(job: Job, window: pa.Table, report: Report, count: Count) -> Iterator[tuple[str, int]]:
    """Each slice holds a doc_id once, and has one batch for each of its buckets, sorted by doc_id."""
    best = rows.winners(window)
    ids = window["doc_id"].take(best).to_pylist()
    buckets = np.fromiter((bucket_number(doc_id, job.hash_buckets) for doc_id in ids), np.int32, len(ids))
    by_bucket = np.argsort(buckets, kind="stable")
    records, buckets = rows.take(window, best[by_bucket]), buckets[by_bucket]
    for chosen in np.array_split(np.arange(len(records)), _slice_count(records)):
        start, end = int(chosen[0]), int(chosen[-1]) + 1
        numbers, starts, sizes = np.unique(buckets[start:end], return_index=True, return_counts=True)
        (whole,) = records.slice(start, end - start).combine_chunks().to_batches()
        data = staging.pack(SLICE, map(whole.slice, starts.tolist(), sizes.tolist()), job.compress)
        key = job.key("slices", report.name, report.sha256, len(report.slices), len(data))
        job.folder.write(key, data)
        report.slices[key] = list(zip(map(bucket_name, numbers.tolist()), sizes.tolist(), strict=True))
        count("records_spooled", len(whole))
        yield key, len(whole)


def _slice_count(records: pa.Table) -> int:
    return min(len(records), max(-(-len(records) // SLICE_ROWS), -(-records.nbytes // SLICE_BYTES)))
