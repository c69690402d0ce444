"""A folder on a local or mounted disk."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa

from medlode.store.folders.base import Conflict, Data, Entry, Folder, in_threads

DRAFT = ".draft"  # ends the name of a file that is still being written


def entry_of(path: str) -> Entry:
    stat = os.stat(path)
    version = f"{stat.st_ino}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
    return Entry(stat.st_size, version, stat.st_mtime)


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class LocalFolder(Folder):
    is_local = True
    threads = 1

    def path(self, key: str) -> str:
        return os.path.join(self.address, key)

    def read(self, key: str) -> bytes:
        with open(self.path(key), "rb") as file:
            return file.read()

    def open(self, key: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(self.path(key)))

    def download(self, key: str, file: BinaryIO) -> None:
        with open(self.path(key), "rb") as source:
            shutil.copyfileobj(source, file)

    def entry(self, key: str) -> Entry | None:
        try:
            return entry_of(self.path(key))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def list(self, prefix: str) -> dict[str, Entry]:
        start = len(self.path(""))
        keys = [
            f"{parent}/{name}"[start:] for parent, _, names in os.walk(self.path(prefix)) for name in names
        ]
        return {key: entry for key in keys if (entry := self.entry(key))}

    def write(self, key: str, data: Data) -> None:
        self._place(key, data, only_new=False)

    def create(self, key: str, data: bytes) -> str:
        """Check, then rename: safe under the writer's lock, which a living process cannot lose."""
        self._place(key, data, only_new=True)
        self.flush([key])
        return entry_of(self.path(key)).version

    def _place(self, key: str, data: Data, only_new: bool) -> None:
        """Write under a hidden name beside the file's place, then rename."""
        parent, name = os.path.split(self.path(key))
        draft = os.path.join(parent, f".{name}.{os.urandom(6).hex()}{DRAFT}")
        if not os.path.isdir(parent):
            os.makedirs(parent, exist_ok=True)
        try:
            with open(draft, "wb") as file:
                file.write(data)
            if only_new:
                _sync(draft)
                if self.entry(key):
                    raise Conflict(key)
            os.replace(draft, self.path(key))
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise

    def promote(self, source: str, target: str, version: str | None) -> None:
        found = self.entry(target)
        if (found.version if found else None) != version:
            raise Conflict(target)
        if not found:
            os.makedirs(os.path.dirname(self.path(target)), exist_ok=True)
        os.replace(self.path(source), self.path(target))

    def delete(self, keys: Iterable[str]) -> None:
        paths = [self.path(key) for key in keys]
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
        for parent in {os.path.dirname(path) for path in paths}:  # as on an object store, no empty folders
            with contextlib.suppress(OSError):
                while parent != self.address:
                    os.rmdir(parent)
                    parent = os.path.dirname(parent)

    def flush(self, keys: Iterable[str]) -> None:
        files = set(keys)
        parents = {key[:at] for key in files for at in range(len(key)) if key[at] == "/"}
        in_threads(_sync, [self.path(key) for key in (*files, *parents, "")])

    def clear(self, prefix: str) -> None:
        shutil.rmtree(self.path(prefix), ignore_errors=True)
