"""The third step of a job: merge a bucket's new records with its live files, into files ready to publish."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.store import parquet, rows, staging
from medlode.store.folders import in_threads
from medlode.store.fragments import flatten, fragment_key
from medlode.store.layout import LEDGER, LEDGER_SCHEMA, file_key
from medlode.store.plan import Merge
from medlode.store.staging import Job
from medlode.store.state import StoredFile

CHANGES = pa.schema([("doc_id", pa.string()), ("change", pa.string())])

# Input in PMID order fills a few large buckets, which would leave cores idle: so their tables are encoded
# side by side. Not where many documents are live already, whose tables would all be in memory at once.
_MANY_NEW, _MANY_LIVE = 5_000, 50_000
_DOCUMENTS_AT_ONCE = 8192


@dataclass
class Merged:
    """What a merge did."""

    files: dict[str, StoredFile] = field(default_factory=dict)
    stored: dict[str, int] = field(default_factory=dict)  # citations that won, by their file's rank
    changes: dict[str, int] = field(default_factory=dict)  # documents, by kind of change
    mentions_added: dict[str, int] = field(default_factory=dict)  # by type
    mentions_removed: dict[str, int] = field(default_factory=dict)


def _result_key(job: Job, merge: Merge) -> str:
    return job.key("merged", merge)


def read_result(job: Job, merge: Merge) -> tuple[Merged, pa.Table]:
    """The outcome of a merge, and the documents that it changed."""
    changes = staging.unpack(job.folder, _result_key(job, merge))
    fields = json.loads(changes.schema.metadata[b"merged"])
    files = {key: StoredFile(**file) for key, file in fields["files"].items()}
    return Merged(**{**fields, "files": files}), changes.replace_schema_metadata()


def merge_bucket(job: Job, merge: Merge) -> Merged:
    key = _result_key(job, merge)
    if staging.is_staged(job.folder, key):
        merged, _ = read_result(job, merge)
        if all(parquet.is_prepared(job.folder, *file) for file in merged.files.items()):
            return merged
    bucket = _Bucket(job, merge)
    changes = bucket.rewrite()
    schema = CHANGES.with_metadata({"merged": staging.to_json(bucket.merged)})
    job.folder.write(key, staging.pack(schema, changes.to_batches(), compress=len(changes) > 1000))
    return bucket.merged


def _tally(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({str(item["values"]): item["counts"] for item in pc.value_counts(column).to_pylist()})


class _Part(NamedTuple):
    """A table's rows for a range of the bucket's documents."""

    merged: pa.Table
    gone: pa.Table  # the winners' old rows
    new: pa.Table  # the rows that take their place
    changed: bool


class _Bucket:
    """A document's place is its row in the new ledger, which is sorted by doc_id as every table is."""

    def __init__(self, job: Job, merge: Merge) -> None:
        self.job, self.merge, self.merged = job, merge, Merged()
        self.records, self.fragments = self._incoming()
        before = self._live(LEDGER)
        if job.retag:
            self.ledger, won = before, rows.winners(self.records)
        else:
            entries = pa.concat_tables([before, self.records.select(LEDGER_SCHEMA.names)])
            best = rows.winners(entries)
            self.ledger, won = rows.take(entries, best), best[best >= len(before)] - len(before)
        self.winners = rows.take(self.records.select(["doc_id", "rank", "deleted"]), won)
        self.deleted = self.winners["deleted"].to_numpy()
        self.was_live = np.zeros(len(won), bool)
        if len(before):
            at = rows.positions(self.winners["doc_id"], before["doc_id"])
            self.was_live = (at >= 0) & ~before["deleted"].to_numpy()[at]

        places = rows.positions(self.winners["doc_id"], self.ledger["doc_id"])
        self.replaced = np.zeros(len(self.ledger), bool)
        self.replaced[places] = True
        # The incoming rows that become documents, and their places.
        self.chosen, self.places = won[~self.deleted], places[~self.deleted]
        self.unchanged: set[str] = set()  # revised to exactly what they were

    def _incoming(self) -> tuple[pa.Table, pa.Table]:
        folder, pieces = self.job.folder, self.merge.pieces
        batches = [
            (key, piece.batch) for piece in pieces for key in (piece.slice_key, fragment_key(piece.slice_key))
        ]
        tables = in_threads(lambda batch: staging.unpack(folder, *batch), batches, folder.threads)
        ranks = np.repeat([piece.rank for piece in pieces], [piece.rows for piece in pieces])
        return pa.concat_tables(tables[::2]).append_column("rank", [ranks]), pa.concat_tables(tables[1::2])

    def _live(self, table: str) -> pa.Table:
        if table not in self.merge.live:
            return parquet.empty(table)
        key = file_key(table, self.merge.bucket)
        return parquet.read_checked(self.job.folder, key, self.merge.live[table])

    def _new_rows(self, table: str, start: int, end: int) -> tuple[pa.Table, rows.Indices]:
        """A table's rows for some of the chosen documents, and the place of each."""
        chosen, places = self.chosen[start:end], self.places[start:end]
        if table == "documents":
            at = schemas.DOCUMENTS.get_field_index("sentences")
            documents = self.records.select(schemas.DOCUMENTS.names)
            return rows.take(
                documents.set_column(at, "sentences", self.fragments["sentences"]), chosen
            ), places
        nested = rows.take(self.fragments.select([table]), chosen)[table]
        places = np.repeat(places, pc.list_value_length(nested).to_numpy())
        return flatten(table, nested, self.ledger["doc_id"].take(places)), places

    def _parts(self, table: str) -> Iterator[_Part]:
        """The table with the winners' rows replaced, in parts, so that it is never copied whole."""
        old = self._live(table)
        old_places = rows.positions(old["doc_id"], self.ledger["doc_id"]) if len(old) else self.places[:0]
        for low in range(0, len(self.ledger), _DOCUMENTS_AT_ONCE):
            bounds = [low, low + _DOCUMENTS_AT_ONCE]
            new, new_places = self._new_rows(table, *np.searchsorted(self.places, bounds))
            start, end = np.searchsorted(old_places, bounds)
            some, places = old.slice(start, end - start), old_places[start:end]
            if not len(some):
                yield _Part(new, some, new, changed=len(new) > 0)
                continue
            goes = self.replaced[places]
            gone = rows.take(some, np.flatnonzero(goes))
            if gone.equals(new):
                yield _Part(some, gone, new, changed=False)
                continue
            kept = np.flatnonzero(np.concatenate([~goes, np.ones(len(new), bool)]))
            order = kept[np.argsort(np.concatenate([places, new_places])[kept], kind="stable")]
            yield _Part(rows.take(pa.concat_tables([some, new]), order), gone, new, changed=True)

    def _write(self, table: str, contents: Iterable[pa.Table]) -> None:
        key = file_key(table, self.merge.bucket)
        self.merged.files[key] = parquet.prepare(self.job.folder, self.job.commit, key, contents)

    def _rewrite(self, table: str, observe: Callable[[_Part], object] = lambda part: None) -> None:
        """Prepare the table's next file, if any part changes. `observe` sees every part either way."""

        def observed() -> Iterator[_Part]:
            for part in self._parts(table):
                observe(part)
                yield part

        parts, leading = observed(), []
        for part in parts:
            leading.append(part.merged)
            if part.changed:
                self._write(table, chain(leading, (later.merged for later in parts)))

    def _documents(self) -> None:
        def observe(part: _Part) -> None:
            if len(part.gone) and not self.job.retag:
                self.unchanged |= _same_documents(part.gone, part.new)

        self._rewrite("documents", observe)

    def _mentions(self) -> None:
        added, removed = Counter[str](), Counter[str]()

        def observe(part: _Part) -> None:
            added.update(_tally(part.new["type"]))
            removed.update(_tally(part.gone["type"]))

        self._rewrite("mentions", observe)
        self.merged.mentions_added, self.merged.mentions_removed = added, removed

    def _entities(self) -> None:
        parts: list[_Part] = []
        self._rewrite("doc_entities", parts.append)
        indexed = schemas.ENTITY_INDEX.names
        if not all(part.gone.select(indexed).equals(part.new.select(indexed)) for part in parts):
            self._write(
                "entity_index", [by_entity(pa.concat_tables(p.merged.select(indexed) for p in parts))]
            )

    def _relations_and_ledger(self) -> None:
        self._rewrite("relations")
        if not self.job.retag:
            self._write(LEDGER, [self.ledger])

    def _threads(self) -> int:
        if len(self.ledger) - len(self.winners) + self.was_live.sum() > _MANY_LIVE:
            return 1
        return pa.cpu_count() if len(self.winners) > _MANY_NEW else self.job.folder.threads

    def rewrite(self) -> pa.Table:
        """Prepare each file whose rows change, and return the changed documents."""
        if not len(self.winners):
            return pa.Table.from_batches([], CHANGES)
        steps = [self._documents, self._entities, self._mentions, self._relations_and_ledger]
        if not len(self.chosen) and not self.was_live.any():  # only deletions of what was not there
            steps = [lambda: self._write(LEDGER, [self.ledger])]
        in_threads(lambda step: step(), steps, self._threads())

        self.merged.stored = _tally(self.winners["rank"].filter(~self.deleted))
        again = "retagged" if self.job.retag else "revised"
        kinds = pa.array(["added", again, None, "deleted"]).take(2 * self.deleted + self.was_live)
        changes = pa.Table.from_arrays([self.winners["doc_id"], kinds], schema=CHANGES).drop_null()
        if self.unchanged:
            changes = changes.filter(pc.invert(pc.is_in(changes["doc_id"], pa.array(list(self.unchanged)))))
        self.merged.changes = _tally(changes["change"])
        return changes


def by_entity(index: pa.Table) -> pa.Table:
    """Rows in the order of doc_id, sorted by entity, type and doc_id."""
    if not len(index):
        return index
    types = rows.string_order(index["type"])
    key = rows.string_order(index["entity"]) * (types.max() + 1) + types
    return index.take(np.sort(key << 32 | np.arange(len(key))) & 0xFFFFFFFF)


def _same_documents(old: pa.Table, new: pa.Table) -> set[str]:
    """The documents whose row is the same in both, which takes a new file under an old file's name."""
    at = rows.positions(new["doc_id"], old["doc_id"])
    in_both = np.flatnonzero(at >= 0)
    same_name = pc.equal(new["source"].take(in_both), old["source"].take(at[in_both])).to_numpy()
    return {
        new["doc_id"][row].as_py()
        for row in in_both[same_name].tolist()
        if new.slice(row, 1).equals(old.slice(at[row], 1))
    }
