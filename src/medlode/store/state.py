"""What a dataset is at one commit. Each journal entry holds all of it."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from medlode.store.layout import HASH_BUCKETS, split_key


def digest_of(*parts: Any) -> str:
    """A short name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Settings:
    """All of the user's choices that shape the annotations."""

    model_name: str
    model_digest: str
    types: tuple[str, ...] | None = None  # None: all that the model knows
    names_digest: str | None = None  # SHA-256 of the user's names file


@dataclass(frozen=True)
class StoredFile:
    sha256: str
    size: int
    rows: int
    commit: int  # the one that wrote it
    tail: int  # CRC-32 of the file's end, which tells versions apart without reading them


@dataclass(frozen=True)
class HeldInput:
    """An input file that the dataset has taken in. `read = stored + superseded + rejected`."""

    name: str
    size: int
    sha256: str
    fingerprint: str | None  # recognises the same file without reading it
    arrival: int
    commit: int
    time: str
    read: int
    stored: int
    superseded: int
    rejected: int
    deletions: int


@dataclass(frozen=True)
class Commit:
    commit: int
    time: str  # ISO 8601, UTC
    command: str
    software: str
    settings: Settings


@dataclass(frozen=True)
class State:
    """Commit 0 is a dataset that holds no input yet."""

    settings: Settings
    model: str  # the key of the folder with the dataset's own copy of the bundle and names file
    hash_buckets: int = HASH_BUCKETS
    history: tuple[Commit, ...] = ()
    mentions: dict[str, int] = field(default_factory=dict)  # by type
    inputs: tuple[HeldInput, ...] = ()
    files: dict[str, StoredFile] = field(default_factory=dict)

    @property
    def commit(self) -> int:
        return self.history[-1].commit if self.history else 0

    @property
    def time(self) -> str:
        return self.history[-1].time

    def tagged_by(self) -> set[str]:
        """The releases of Medlode whose annotations the dataset holds."""
        last = max((at for at, commit in enumerate(self.history) if commit.command == "retag"), default=0)
        return {commit.software for commit in self.history[last:]}

    def rows(self, table: str) -> int:
        return sum(file.rows for key, file in self.files.items() if split_key(key)[0] == table)

    def to_json(self) -> bytes:
        return json.dumps(self, default=vars, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "State":
        def settings(fields: dict[str, Any]) -> Settings:
            return Settings(**{**fields, "types": fields["types"] and tuple(fields["types"])})

        raw = json.loads(data)
        return cls(
            settings(raw["settings"]),
            raw["model"],
            raw["hash_buckets"],
            tuple(Commit(**{**item, "settings": settings(item["settings"])}) for item in raw["history"]),
            raw["mentions"],
            tuple(HeldInput(**item) for item in raw["inputs"]),
            {key: StoredFile(**item) for key, item in raw["files"].items()},
        )
