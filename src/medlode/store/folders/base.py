"""What the dataset needs of storage."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO, NamedTuple, TypeAlias, TypeVar

import pyarrow as pa

Data: TypeAlias = bytes | pa.Buffer
Item = TypeVar("Item")
Result = TypeVar("Result")

IO_THREADS = 10


class Conflict(Exception):
    """A conditional write found another version than the one it was given."""


class Entry(NamedTuple):
    size: int
    version: str  # changes whenever the content does
    modified: float  # seconds since 1970


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = IO_THREADS
) -> list[Result]:
    """`map` for work that waits on storage or releases the GIL."""
    items = list(items)
    if min(threads, len(items)) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


class Folder(ABC):
    """Files by key, a relative path with `/`. A reader sees each file wholly old or wholly new.

    A missing file raises FileNotFoundError, and any other failure another OSError.
    """

    is_local = False
    threads = IO_THREADS  # for many small requests

    def __init__(self, address: str) -> None:
        self.address = address

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def open(self, key: str) -> Any:
        """A seekable file that never shows a later version than the one that it opened."""

    @abstractmethod
    def download(self, key: str, file: BinaryIO) -> None: ...

    @abstractmethod
    def entry(self, key: str) -> Entry | None: ...

    @abstractmethod
    def list(self, prefix: str) -> dict[str, Entry]:
        """Every file at any depth under the folder `prefix`, by key."""

    @abstractmethod
    def write(self, key: str, data: Data) -> None:
        """Create or replace a file. Until `flush`, a power cut may damage it."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> str:
        """Durably write a file that must not exist yet, and return its version. Raises Conflict."""

    @abstractmethod
    def promote(self, source: str, target: str, version: str | None) -> None:
        """Put `source` in place of that version of `target` (None: it is absent). Raises Conflict."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Remove those of the files that exist."""

    @abstractmethod
    def flush(self, keys: Iterable[str]) -> None:
        """Make sure that these files survive a power cut."""

    def clear(self, prefix: str) -> None:
        """Remove the folder `prefix` and all that is in it."""
        self.delete(self.list(prefix))
