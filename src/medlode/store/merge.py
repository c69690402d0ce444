"""The third step of a job: merge a bucket's new records with its live files, into files ready to publish."""

import json
from dataclasses import dataclass, field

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

# Between these sizes, in documents, a bucket's tables are encoded side by side. Below, threads cost more
# than they save; above, holding several tables at once would take too much memory.
_THREADED = range(2_000, 50_000)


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


def _tally(column: pa.ChunkedArray) -> dict[str, int]:
    return {str(item["values"]): item["counts"] for item in pc.value_counts(column).to_pylist()}


class _Bucket:
    def __init__(self, job: Job, merge: Merge) -> None:
        self.job, self.merge, self.merged = job, merge, Merged()
        records, self.fragments = self._incoming()
        before = self._live(LEDGER)
        if job.retag:
            self.ledger, won = before, rows.winners(records)
        else:
            entries = pa.concat_tables([before, records.select(LEDGER_SCHEMA.names)])
            best = rows.winners(entries)
            self.ledger, won = rows.take(entries, best), best[best >= len(before)] - len(before)
        self.winners = rows.take(records.select(["doc_id", "rank", "deleted"]), won)
        living = ~self.winners["deleted"].to_numpy()
        self.chosen = won[living]  # the incoming rows that become documents
        self.doc_ids = rows.take(self.winners, np.flatnonzero(living))["doc_id"]
        self.records = records

        self.was_live = np.zeros(len(won), bool)
        if len(before):
            at = rows.positions(self.winners["doc_id"], before["doc_id"])
            self.was_live = (at >= 0) & ~before["deleted"].to_numpy()[at]
        self.unchanged: set[str] = set()  # revised to exactly what they were

    def _incoming(self) -> tuple[pa.Table, pa.Table]:
        folder, pieces = self.job.folder, self.merge.pieces
        places = [
            (key, piece.batch) for piece in pieces for key in (piece.slice_key, fragment_key(piece.slice_key))
        ]
        tables = in_threads(lambda place: staging.unpack(folder, *place), places, folder.threads)
        ranks = np.repeat([piece.rank for piece in pieces], [piece.rows for piece in pieces])
        return pa.concat_tables(tables[::2]).append_column("rank", [ranks]), pa.concat_tables(tables[1::2])

    def _live(self, table: str) -> pa.Table:
        if table not in self.merge.live:
            return parquet.empty(table)
        key = file_key(table, self.merge.bucket)
        return parquet.read_checked(self.job.folder, key, self.merge.live[table])

    def _write(self, table: str, contents: pa.Table) -> None:
        key = file_key(table, self.merge.bucket)
        self.merged.files[key] = parquet.prepare(self.job.folder, self.job.commit, key, [contents])

    def _splice(self, table: str, new: pa.Table) -> tuple[pa.Table | None, pa.Table]:
        """The table with the winners' rows replaced (None if that changes nothing), and their old rows."""
        if not self.was_live.any() and not len(new):
            return None, new
        old = self._live(table)
        if not len(old):
            return (new if len(new) else None), old
        places = rows.positions(
            pa.chunked_array([*old["doc_id"].chunks, *new["doc_id"].chunks]), self.ledger["doc_id"]
        )
        replaced = np.zeros(len(self.ledger), bool)
        replaced[rows.positions(self.winners["doc_id"], self.ledger["doc_id"])] = True
        stays = np.concatenate([~replaced[places[: len(old)]], np.ones(len(new), bool)])
        gone = rows.take(old, np.flatnonzero(~stays))
        if gone.equals(new):
            return None, gone
        kept = np.flatnonzero(stays)
        return rows.take(pa.concat_tables([old, new]), kept[np.argsort(places[kept], kind="stable")]), gone

    def _new_rows(self, table: str) -> pa.Table:
        nested = rows.take(self.fragments.select([table]), self.chosen)[table]
        return flatten(table, nested, self.doc_ids)

    def _documents(self) -> None:
        documents = self.records.select(schemas.DOCUMENTS.names)
        at = schemas.DOCUMENTS.get_field_index("sentences")
        new = rows.take(documents.set_column(at, "sentences", self.fragments["sentences"]), self.chosen)
        merged, gone = self._splice("documents", new)
        if merged is not None:
            self._write("documents", merged)
        if len(gone) and not self.job.retag:
            self.unchanged = _same_documents(gone, new)

    def _mentions(self) -> None:
        new = self._new_rows("mentions")
        merged, gone = self._splice("mentions", new)
        self.merged.mentions_added, self.merged.mentions_removed = _tally(new["type"]), _tally(gone["type"])
        if merged is not None:
            self._write("mentions", merged)

    def _entities(self) -> None:
        new = self._new_rows("doc_entities")
        merged, gone = self._splice("doc_entities", new)
        if merged is not None:
            self._write("doc_entities", merged)
            indexed = schemas.ENTITY_INDEX.names
            if not gone.select(indexed).equals(new.select(indexed)):
                self._write("entity_index", by_entity(merged.select(indexed)))

    def _relations(self) -> None:
        merged, _ = self._splice("relations", self._new_rows("relations"))
        if merged is not None:
            self._write("relations", merged)
        if not self.job.retag:
            self._write(LEDGER, self.ledger)

    def rewrite(self) -> pa.Table:
        """Prepare each file whose rows change, and return the changed documents."""
        if not len(self.winners):
            return pa.Table.from_batches([], CHANGES)
        steps = [self._documents, self._entities, self._mentions, self._relations]
        small = len(self.ledger) < _THREADED.start and not self.job.folder.is_local  # waits, not work
        threads = len(steps) if small else pa.cpu_count() if len(self.ledger) in _THREADED else 1
        in_threads(lambda step: step(), steps, threads)

        deleted = self.winners["deleted"].to_numpy()
        self.merged.stored = _tally(self.winners["rank"].filter(~deleted))
        again = "retagged" if self.job.retag else "revised"
        kinds = pa.array(["added", again, None, "deleted"]).take(2 * deleted + self.was_live)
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
