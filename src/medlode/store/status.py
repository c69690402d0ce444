"""What a dataset holds, and how current it is."""

import json
from datetime import UTC, datetime
from typing import Any

from medlode import schemas
from medlode.store import journal
from medlode.store.folders import Folder
from medlode.store.layout import FAILURES
from medlode.store.order import holes, release_of
from medlode.store.snapshot import Snapshot


def read_failures(folder: Folder) -> dict[str, str]:
    """Why each input failed that has not been read since, by its name."""
    try:
        return dict(json.loads(folder.read(FAILURES)))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        return {FAILURES: "The list of failed inputs is damaged; delete it."}


def write_failures(folder: Folder, failures: dict[str, str]) -> None:
    if failures:
        folder.write(FAILURES, json.dumps(failures, indent=1).encode())
        folder.flush([FAILURES])
    else:
        folder.delete([FAILURES])


def describe(snapshot: Snapshot) -> dict[str, Any]:
    """The status as JSON-like values. It reads the journal and no table."""
    state, settings = snapshot.state, snapshot.state.settings
    # The last file is NLM's highest, if there is any: filling a hole makes a dataset no more current.
    last = max(state.inputs, key=lambda item: (release_of(item.name) or (), item.arrival), default=None)
    missing = holes(item.name for item in state.inputs)
    failed = read_failures(snapshot.folder)
    published = not journal.waiting_files(snapshot.folder, state)
    return {
        "dataset": snapshot.folder.address,
        "format_version": journal.FORMAT_VERSION,
        "commit": state.commit,
        "committed_at": state.time,
        "complete": published and not missing and not failed,
        "published": published,
        "last_file": last and last.name,
        "last_file_applied_at": last and last.time,
        "age_seconds": last and int((datetime.now(UTC) - datetime.fromisoformat(last.time)).total_seconds()),
        "holes": [
            {"first": str(first), "last": str(end), "files": end.number - first.number + 1}
            for first, end in missing
        ],
        "failed": [{"name": name, "reason": reason} for name, reason in sorted(failed.items())],
        "counts": {table: state.rows(table) for table in schemas.TABLES},
        "mentions_by_type": state.mentions,
        "bytes": sum(file.size for file in state.files.values()),
        "buckets": len(snapshot.buckets),
        "model": {
            "name": settings.model_name,
            "sha256": settings.model_digest,
            "types": settings.types,
            "names_sha256": settings.names_digest,
        },
        "software": state.history[-1].software,
        "inputs": [
            {name: value for name, value in vars(item).items() if name not in ("fingerprint", "arrival")}
            for item in state.inputs
        ],
    }
