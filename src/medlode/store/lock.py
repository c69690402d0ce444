"""One writer at a time: the system's own lock on a disk, and a renewed lease on an object store.

The lease only keeps writers from wasting work. The journal and the conditional publish keep the dataset
right even if a writer goes on after its lease has run out.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from medlode.errors import MedlodeError
from medlode.store.folders import Conflict, Folder
from medlode.store.folders.remote import ObjectFolder
from medlode.store.layout import LEASE, LOCK

LEASE_SECONDS = 30.0
_RENEWALS = 6  # in one lease

_held_here: set[str] = set()  # the system's lock does not keep out other threads of its holder


def _busy(folder: Folder) -> MedlodeError:
    return MedlodeError(f"Another run is writing to {folder.address}; try again when it has finished.")


def writer_lock(folder: Folder, notify: Callable[[str], None]) -> AbstractContextManager[None]:
    return _lease(folder, notify) if isinstance(folder, ObjectFolder) else _file_lock(folder)


@contextmanager
def _file_lock(folder: Folder) -> Iterator[None]:
    import fasteners

    path = os.path.realpath(os.path.join(folder.address, LOCK))
    lock = fasteners.InterProcessLock(path)
    if path in _held_here or not lock.acquire(blocking=False):
        raise _busy(folder)
    _held_here.add(path)
    try:
        yield
    finally:
        _held_here.discard(path)
        lock.release()


def _claim() -> bytes:
    """Never the same bytes twice, since S3 derives an object's version from its content."""
    claim = {"host": socket.gethostname(), "process": os.getpid(), "token": os.urandom(8).hex()}
    return json.dumps(claim).encode()


def _acquire(folder: ObjectFolder, notify: Callable[[str], None]) -> str:
    """Take a free lease, or one that its holder has stopped renewing, and return its version."""
    found = folder.entry(LEASE)
    if found:
        remaining = min(found.modified + LEASE_SECONDS - time.time(), LEASE_SECONDS)
        if remaining > 0:
            notify(f"Waiting up to {remaining:.0f} s to see whether the last writer is still running.")
        deadline = time.monotonic() + remaining
        while found and time.monotonic() < deadline:
            time.sleep(LEASE_SECONDS / 30)
            before, found = found, folder.entry(LEASE)
            if found and found.version != before.version:
                raise _busy(folder)
    try:
        return folder.swap(LEASE, _claim(), found.version if found else None)
    except Conflict:
        raise _busy(folder) from None


@contextmanager
def _lease(folder: ObjectFolder, notify: Callable[[str], None]) -> Iterator[None]:
    version = _acquire(folder, notify)
    finished = threading.Event()

    def renew() -> None:
        nonlocal version
        with suppress(Conflict):  # another writer has taken over
            while not finished.wait(LEASE_SECONDS / _RENEWALS):
                with suppress(OSError):  # the next renewal may get through
                    version = folder.swap(LEASE, _claim(), version)

    renewing = threading.Thread(target=renew, name="lease", daemon=True)
    renewing.start()
    try:
        yield
    finally:
        finished.set()
        renewing.join()
        with suppress(OSError):  # a lease that stays behind expires
            found = folder.entry(LEASE)
            if found and found.version == version:
                folder.delete([LEASE])
