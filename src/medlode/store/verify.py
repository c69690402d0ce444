"""Whether a dataset is whole: checksums, schemas, and the rules that tie its tables together."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.errors import MedlodeError
from medlode.store import journal, parquet, rows
from medlode.store.bundles import BUNDLE, MANIFEST
from medlode.store.layout import (
    BUCKETED,
    EMPTY,
    LEDGER,
    SCHEMAS,
    bucket_order,
    file_key,
    sort_column,
    split_key,
)
from medlode.store.snapshot import DatasetChanged, Snapshot

# The columns that no two rows of a table share.
_UNIQUE = {
    "documents": ["doc_id"],
    "mentions": ["doc_id", "passage", "start_char", "end_char", "type", "concept_id"],
    "doc_entities": ["doc_id", "type", "entity"],
    "entity_index": ["entity", "type", "doc_id"],
    "relations": schemas.RELATIONS.names,
    LEDGER: ["doc_id"],
}


def problems(snapshot: Snapshot) -> Iterator[str]:
    """One sentence for each fault. Memory is that of one bucket."""
    for problem in _problems(snapshot):
        if journal.commits(snapshot.folder)[-1] != snapshot.state.commit:  # no fault, but a writer at work
            raise DatasetChanged(f"{snapshot.folder.address} was updated while it was verified; try again.")
        yield problem


def _problems(snapshot: Snapshot) -> Iterator[str]:
    state, damaged = snapshot.state, set()
    waiting = journal.waiting_files(snapshot.folder, state)
    if waiting:
        yield f"Commit {state.commit} is not fully published; any annotate, update or retag finishes it."
    for key in state.files:
        if problem := _check_file(snapshot, key, waiting.get(key, key)):
            damaged.add(split_key(key)[1])
            yield f"{key} {problem}."
    for table in SCHEMAS:
        for key in sorted(snapshot.folder.list(table).keys() - state.files.keys()):
            if not key.rpartition("/")[2].startswith((".", "_")):  # readers of Parquet folders skip those
                yield f"{key} belongs to no commit, and adds rows to what readers see; remove it."
    yield from _check_model(snapshot)
    buckets = {name for table, name in map(split_key, state.files) if table in BUCKETED}
    for bucket in sorted(buckets - damaged - {EMPTY}, key=bucket_order):
        yield from _check_bucket(snapshot, bucket)


def _check_file(snapshot: Snapshot, key: str, place: str) -> str | None:
    stored = snapshot.state.files[key]
    try:
        data = snapshot.folder.read(place)
    except FileNotFoundError:
        return "is missing" if place == key else _check_file(snapshot, key, key)
    if hashlib.sha256(data).hexdigest() != stored.sha256:
        return "does not match its checksum"
    file = parquet.open_parquet(data)
    if not file.schema_arrow.equals(SCHEMAS[split_key(key)[0]]):
        return "does not have its table's schema"
    return None if file.metadata.num_rows == stored.rows else "has another number of rows than was committed"


def _check_model(snapshot: Snapshot) -> Iterator[str]:
    prefix = f"{snapshot.state.model}/{BUNDLE}"

    def read(name: str, sha256: str) -> bytes | None:
        data = snapshot.folder.read(f"{prefix}/{name}") if snapshot.folder.entry(f"{prefix}/{name}") else None
        return data if data is not None and hashlib.sha256(data).hexdigest() == sha256 else None

    manifest = read(MANIFEST, snapshot.state.settings.model_digest)
    files = json.loads(manifest)["files"] if manifest else {}
    for name in [name for name in files if read(name, files[name]) is None] if manifest else [MANIFEST]:
        yield f"{prefix}/{name} is missing or does not match its checksum."
    try:
        snapshot.names()
    except MedlodeError as error:
        yield str(error)


def _has_duplicates(table: pa.Table) -> bool:
    keys = [rows.string_order(column.cast(pa.string())) for column in table.columns]
    ordered = np.stack(keys)[:, np.lexsort(keys)]
    return bool((ordered[:, 1:] == ordered[:, :-1]).all(axis=0).any())


def _check_bucket(snapshot: Snapshot, bucket: str) -> Iterator[str]:
    doc_ids = snapshot.read("documents", bucket, ["doc_id"])["doc_id"]
    for name in BUCKETED:
        key, table = file_key(name, bucket), snapshot.read(name, bucket, _UNIQUE[name])
        if not len(table):
            continue
        order = table[sort_column(name)]
        if len(table) > 1 and pc.any(pc.less(order[1:], order[:-1])).as_py():
            yield f"{key} is not sorted by {sort_column(name)}."
        if _has_duplicates(table):
            yield f"{key} has duplicate rows."
        if name != LEDGER and (rows.positions(table["doc_id"], doc_ids) < 0).any():
            yield f"{key} has orphan rows, whose document is not in the dataset."
    ledger = snapshot.read(LEDGER, bucket, ["doc_id", "deleted"])
    if not ledger["doc_id"].filter(pc.invert(ledger["deleted"])).equals(doc_ids):
        yield f"{file_key('documents', bucket)} does not hold exactly the citations that are live."
    if any(snapshot.bucket_of(doc_id) != bucket for doc_id in doc_ids.to_pylist()):
        yield f"{file_key('documents', bucket)} holds a document of another bucket."
    if len(snapshot.read("entity_index", bucket, ["rank"])) != len(
        snapshot.read("doc_entities", bucket, ["rank"])
    ):
        yield f"{file_key('entity_index', bucket)} does not index exactly the rows of doc_entities."
