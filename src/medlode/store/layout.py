"""Where things are in a dataset, and which bucket a document belongs to."""

import re
import zlib

import pyarrow as pa

from medlode import schemas

STATE = "_state"
FORMAT = f"{STATE}/format.json"
JOURNAL = f"{STATE}/journal"
FAILURES = f"{STATE}/failures.json"
MODELS = f"{STATE}/model"
STAGING = f"{STATE}/staging"
LOCK = f"{STATE}/lock"
LEASE = f"{STATE}/lease.json"

# The winning record of every doc_id ever seen, deletions included. It is bucketed like a table.
LEDGER = f"{STATE}/ledger"
LEDGER_SCHEMA = pa.schema(
    [
        ("doc_id", pa.string()),
        ("version", pa.int32()),
        ("rank", pa.int64()),
        ("position", pa.int64()),
        ("deleted", pa.bool_()),
    ]
)
SCHEMAS = {**schemas.TABLES, LEDGER: LEDGER_SCHEMA}
ANNOTATIONS = ("mentions", "doc_entities", "relations")
BUCKETED = ("documents", *ANNOTATIONS, "entity_index", LEDGER)

PMIDS_PER_BUCKET = 100_000
HASH_BUCKETS = 64  # for a new dataset; each dataset stores its own count
EMPTY = "empty"  # the file without rows that gives a table its schema

_CANONICAL_INTEGER = re.compile(r"0|[1-9][0-9]{0,7}")
_PMID_BUCKETS = 10**8 // PMIDS_PER_BUCKET


def bucket_number(doc_id: str, hash_buckets: int) -> int:
    if _CANONICAL_INTEGER.fullmatch(doc_id):
        return int(doc_id) // PMIDS_PER_BUCKET
    return _PMID_BUCKETS + zlib.crc32(doc_id.encode(errors="replace")) % hash_buckets


def bucket_name(number: int) -> str:
    return f"pmid-{number:03}" if number < _PMID_BUCKETS else f"hash-{number - _PMID_BUCKETS:03}"


def bucket_order(name: str) -> tuple[bool, str]:
    """PMID ranges first, as `bucket_number` has them."""
    return name.startswith("hash-"), name


def sort_column(table: str) -> str:
    return "entity" if table == "entity_index" else "doc_id"


def file_key(table: str, name: str) -> str:
    return f"{table}/{name}.parquet"


def split_key(key: str) -> tuple[str, str]:
    """The inverse of `file_key`."""
    table, _, name = key.removesuffix(".parquet").rpartition("/")
    return table, name


def staging_key(commit: int) -> str:
    """The folder for all work towards one commit. Nothing in it is needed once that is published."""
    return f"{STAGING}/{commit:08}"


def ready_key(commit: int, key: str, sha256: str) -> str:
    """Where a finished file waits to be published. The checksum keeps rival writers' files apart."""
    return f"{staging_key(commit)}/ready/{key.replace('/', '.')}.{sha256[:16]}"
