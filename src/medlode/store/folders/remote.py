"""What S3 and GCS share: buckets of objects that are read by range."""

import io
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

from medlode.errors import UsageError
from medlode.store.folders.base import Conflict, Folder

BLOCK = 1 << 20


class ObjectFolder(Folder):
    def __init__(self, address: str) -> None:
        super().__init__(address.rstrip("/"))
        self.bucket, _, path = self.address.partition("://")[2].partition("/")
        if not self.bucket:
            raise UsageError(f"{address} names no bucket; write it as {address[:2]}://BUCKET/FOLDER.")
        self.root = f"{path}/" if path else ""

    @abstractmethod
    def read_tail(self, key: str, size: int) -> tuple[bytes, int, str]:
        """The last `size` bytes, or all of a smaller object, with the object's size and version."""

    @abstractmethod
    def read_range(self, key: str, start: int, end: int, version: str) -> bytes:
        """Raises FileNotFoundError once that version has been replaced."""

    @abstractmethod
    def put_if(self, key: str, data: bytes, version: str | None) -> str:
        """One conditional write. Returns the new version, or raises Conflict."""

    def swap(self, key: str, data: bytes, version: str | None) -> str:
        """Replace that version of an object (None: it is absent) with data that no other writer sends.

        When the answer to a write is lost, the client's retry conflicts with the write itself. So a
        conflict counts only if the object holds something else.
        """
        try:
            return self.put_if(key, data, version)
        except Conflict:
            try:
                found, size, current = self.read_tail(key, len(data))
            except FileNotFoundError:
                raise Conflict(key) from None
            if (found, size) != (data, len(data)):
                raise
            return current

    def create(self, key: str, data: bytes) -> str:
        return self.swap(key, data, None)

    def open(self, key: str) -> io.RawIOBase:
        return _ObjectFile(self, key)

    def flush(self, keys: Iterable[str]) -> None:
        """An object is durable once its write has been answered."""


class _ObjectFile(io.RawIOBase):
    """Starts with the object's end, where Parquet and Arrow keep their index."""

    def __init__(self, folder: ObjectFolder, key: str) -> None:
        self._folder, self._key, self._at = folder, key, 0
        self._block, self._size, self._version = folder.read_tail(key, BLOCK // 4)
        self._start = self._size - len(self._block)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._size)
        if end <= self._at:
            return 0
        if self._at < self._start or end > self._start + len(self._block):
            ahead = min(max(end, self._at + BLOCK), self._size)
            self._block = self._folder.read_range(self._key, self._at, ahead, self._version)
            self._start = self._at
        count = end - self._at
        buffer[:count] = memoryview(self._block)[self._at - self._start : end - self._start]
        self._at = end
        return count
