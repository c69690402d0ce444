"""The numbered journal. Creating an entry is the commit; publishing then moves its files into place."""

import json
import re

from medlode.errors import MedlodeError
from medlode.store.folders import Conflict, Folder, in_threads
from medlode.store.folders.local import DRAFT
from medlode.store.layout import FORMAT, JOURNAL, MODELS, SCHEMAS, STAGING, ready_key, split_key, staging_key
from medlode.store.parquet import is_version
from medlode.store.state import State

FORMAT_VERSION = 1
KEPT_ENTRIES = 10

_ENTRY = re.compile(rf"{JOURNAL}/(\d{{8}})\.json")
_NUMBERED_FOLDER = re.compile(rf"(?:{STAGING}|{MODELS})/(\d{{8}})[^/]*")


class Overtaken(MedlodeError):
    def __init__(self, folder: Folder) -> None:
        super().__init__(
            f"Another run committed to {folder.address} while this one was paused or cut off; "
            "run the command again to add whatever is missing."
        )


def _entry_key(commit: int) -> str:
    return f"{JOURNAL}/{commit:08}.json"


def _damaged(folder: Folder, key: str) -> MedlodeError:
    return MedlodeError(f"{key} in {folder.address} is damaged; restore the dataset from a copy.")


def is_dataset(folder: Folder) -> bool:
    """Whether a dataset was begun here. Refuses one that only a later Medlode can read."""
    try:
        version = json.loads(folder.read(FORMAT))["format_version"]
        newer = version > FORMAT_VERSION
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder, FORMAT) from None
    if newer:
        raise MedlodeError(
            f"The dataset {folder.address} has format version {version}, and this Medlode reads up to "
            f"{FORMAT_VERSION}; upgrade Medlode."
        )
    return True


def mark_dataset(folder: Folder) -> None:
    folder.create(FORMAT, json.dumps({"format_version": FORMAT_VERSION}).encode() + b"\n")


def commits(folder: Folder) -> list[int]:
    return sorted(int(found[1]) for key in folder.list(JOURNAL) if (found := _ENTRY.fullmatch(key)))


def read_latest(folder: Folder) -> State | None:
    """The state at the last commit, if there has been one."""
    if not (numbers := commits(folder)):
        return None
    key = _entry_key(numbers[-1])
    try:
        state = State.from_json(folder.read(key))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _damaged(folder, key) from None
    # A dataset may come from anyone, and these keys decide which files a writer replaces.
    inside = all(split_key(name)[0] in SCHEMAS for name in state.files)
    if not inside or not _NUMBERED_FOLDER.fullmatch(state.model) or state.commit != numbers[-1]:
        raise _damaged(folder, key)
    return state


def append(folder: Folder, state: State) -> None:
    """Commit. All files that the state names must be durable by now."""
    try:
        folder.create(_entry_key(state.commit), state.to_json())
    except Conflict:
        raise Overtaken(folder) from None
    except OSError as error:
        raise MedlodeError(
            f"It is not known whether commit {state.commit} was written ({error}); "
            "run the command again, which is safe either way."
        ) from None


def waiting_files(folder: Folder, state: State) -> dict[str, str]:
    """The last commit's files that are still in staging: where each is, by where it belongs."""
    staged = folder.list(f"{staging_key(state.commit)}/ready")
    sources = {key: ready_key(file.commit, key, file.sha256) for key, file in state.files.items()}
    return {key: source for key, source in sources.items() if source in staged}


def publish(folder: Folder, state: State) -> None:
    """Move the last commit's files into place, and remove what it no longer needs. Safe to repeat.

    A writer that was paused may get here long after others have gone on. So it notes the versions that
    it means to replace, only then checks that its commit is still the last, and replaces no other version.
    """
    waiting = waiting_files(folder, state)
    tables = {split_key(key)[0] for key in waiting}
    live = {key: entry.version for table in tables for key, entry in folder.list(table).items()}
    numbers = commits(folder)
    if numbers[-1] != state.commit:
        raise Overtaken(folder)

    def promote(key: str) -> None:
        try:
            folder.promote(waiting[key], key, live.get(key))
        except (Conflict, FileNotFoundError):  # either this very file is there already, or a later one
            with folder.open(key) as file:
                if not is_version(file, state.files[key]):
                    raise Overtaken(folder) from None

    if waiting:
        in_threads(promote, waiting, folder.threads)
        folder.flush(tables)
        folder.delete(waiting.values())
    _tidy(folder, state, numbers)


def _tidy(folder: Folder, state: State, numbers: list[int]) -> None:
    """Remove only what belongs to this commit or an earlier one: the rest may be a later writer's."""
    keys = [*folder.list(STAGING), *folder.list(MODELS)]
    spent = {
        found[0] for key in keys if (found := _NUMBERED_FOLDER.match(key)) and int(found[1]) <= state.commit
    }
    for prefix in {*spent, staging_key(state.commit)} - {state.model}:
        folder.clear(prefix)
    drafts = [
        key for key in (*keys, *folder.list(JOURNAL)) if key.endswith(DRAFT)
    ]  # of a killed local writer
    folder.delete([*drafts, *map(_entry_key, numbers[:-KEPT_ENTRIES])])
