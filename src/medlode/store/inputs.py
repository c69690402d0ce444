"""Finding input files, and opening them with their checksums checked."""

import fnmatch
import glob
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import pyarrow as pa

from medlode.errors import InputError, UsageError
from medlode.store import fetch
from medlode.store.addresses import SERVERS, Address, base_name, resolve, scheme_of, shown
from medlode.store.folders import Entry
from medlode.store.folders.local import entry_of
from medlode.store.layout import FORMAT
from medlode.store.order import release_of
from medlode.store.state import digest_of

# What lies beside the data in NLM's folders, and in those that Spark, Office, Windows or macOS have touched.
_SIDECAR = re.compile(r".*\.(md5|sha256|dtd)|.*_stats\.html|readme|.*readme.*\.(txt|md)", re.IGNORECASE)
_LITTER = re.compile(
    r"\..*|~\$.*|_SUCCESS|.*\.(html?|md)|licen[cs]e(\.txt)?|thumbs\.db|desktop\.ini", re.IGNORECASE
)
_MD5 = re.compile(rb"(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])")


@dataclass(frozen=True)
class Input:
    address: str
    size: int = 0  # 0 where a server does not tell
    fingerprint: str | None = None  # the same for as long as the file is; None where that cannot be known
    md5: str | None = None  # the address of its checksum file

    @property
    def name(self) -> str:
        return base_name(self.address)


def _local_files(folder: str) -> Iterator[str]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_unreadable):
        real = os.path.realpath(parent)
        if real in seen or os.path.exists(os.path.join(parent, FORMAT)):  # a loop of links, or a dataset
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        yield from (os.path.join(parent, name) for name in names)


def _unreadable(error: OSError) -> None:
    raise InputError(f"Cannot list {error.filename} ({error.strerror}); check its permissions.")


def _local_entry(path: str) -> Entry:
    return entry_of(path) if os.path.isfile(path) else Entry(0, "", 0)


def _remote_files(folder: str) -> dict[str, Entry]:
    listing = fetch.list_remote(folder)
    datasets = tuple(found.removesuffix(FORMAT) for found in listing if found.endswith(f"/{FORMAT}"))
    return {found: entry for found, entry in listing.items() if not found.startswith(datasets)}


def _glob_remote(pattern: str) -> dict[str, Entry]:
    fixed = re.split(r"[*\[]", pattern)[0].rpartition("/")[0]
    parts = pattern.split("/")

    def matches(address: str) -> bool:
        if "**" in pattern:
            return fnmatch.fnmatchcase(address, pattern.replace("**/", "*"))
        names = address.split("/")
        return len(names) == len(parts) and all(map(fnmatch.fnmatchcase, names, parts))

    listing = _remote_files(fixed)
    return {found: entry for found, entry in listing.items() if matches(found.removesuffix(".md5"))}


def _expand(address: str) -> tuple[dict[str, Entry], bool]:
    """The files that an address stands for, and whether it names just one."""
    if scheme_of(address):
        if re.search(r"[*\[]", shown(address).split("/", 3)[-1]):
            return _glob_remote(address), False
        entry = fetch.probe(address)
        return ({address: entry}, True) if entry else (_remote_files(address), False)
    if os.path.exists(address) and not os.path.isdir(address):
        return {address: _local_entry(address)}, True
    matches = [address] if os.path.isdir(address) else glob.glob(address, recursive=True)
    paths = [path for match in matches for path in (_local_files(match) if os.path.isdir(match) else [match])]
    return {path: _local_entry(path) for path in paths}, False


def _has_md5(address: str, listing: dict[str, Entry], single: bool) -> bool:
    if not scheme_of(address):
        return os.path.isfile(f"{address}.md5")
    if single and release_of(base_name(address)) and "?" not in address:
        with suppress(InputError):
            return fetch.probe(f"{address}.md5") is not None
    return f"{address}.md5" in listing


def list_inputs(address: Address) -> list[Input]:
    """The data files at one address, in sorted order."""
    listing, single = _expand(resolve(address))
    return [
        Input(
            found,
            entry.size,
            digest_of(found, entry[:2]) if entry.version and scheme_of(found) not in SERVERS else None,
            f"{found}.md5" if _has_md5(found, listing, single) else None,
        )
        for found, entry in sorted(listing.items())
        if single or not (_SIDECAR.fullmatch(base_name(found)) or _LITTER.fullmatch(base_name(found)))
    ]


def find_inputs(addresses: Address | Iterable[Address]) -> list[Input]:
    """The files that paths, folders, globs and URLs stand for, each once, in the order given."""
    found: dict[str, Input] = {}
    for address in [addresses] if isinstance(addresses, str | os.PathLike) else addresses:
        if not os.fspath(address) or not (inputs := list_inputs(address)):
            raise UsageError(f"There is no input file at '{shown(os.fspath(address))}'; check the address.")
        for item in inputs:
            found.setdefault(item.address, item)
    # A shell expands `folder/*` before we see it, and so names the files beside the data one by one.
    data = [item for item in found.values() if not _SIDECAR.fullmatch(item.name)]
    return data or list(found.values())


def _expected_md5(item: Input) -> str:
    found = _MD5.search(fetch.read_bytes(str(item.md5)).lower().replace(b"\0", b""))  # it may be UTF-16
    if not found:
        raise InputError(f"{item.name}.md5 holds no MD5 checksum; download it again.")
    return found[0].decode()


def _digest(file: Any, name: str) -> str:
    file.seek(0)
    digest = hashlib.file_digest(file, lambda: hashlib.new(name, usedforsecurity=False))
    file.seek(0)
    return digest.hexdigest()


def _check_md5(item: Input, file: BinaryIO, expected: str | None) -> None:
    file.seek(0)
    if expected and _digest(file, "md5") != expected:
        kind = fetch.Transient if scheme_of(item.address) in SERVERS else InputError
        raise kind(f"{item.name} does not match the checksum in its .md5 file; download both again.")


@contextmanager
def open_input(item: Input) -> Iterator[BinaryIO]:
    """The input as a local, seekable file. A download is complete and checked before anything reads it."""
    if not scheme_of(item.address) and not os.access(item.address, os.R_OK):
        raise InputError(f"Cannot open {item.address}; check that it exists there and may be read.")
    expected = _expected_md5(item) if item.md5 else None
    if not scheme_of(item.address) and os.path.isfile(item.address):
        with open(item.address, "rb") as file:
            _check_md5(item, file, expected)
            yield file
        return
    with tempfile.TemporaryFile() as copy:

        def attempt() -> None:
            fetch.download_once(item.address, copy)
            _check_md5(item, copy, expected)

        fetch.with_retries(attempt)
        yield copy


def checksum(file: BinaryIO) -> str:
    """The SHA-256 of a seekable file, which is left at its start."""
    return _digest(file, "sha256")


def read_input(item: Input) -> Iterator[pa.Table]:
    """An input's records, in batches of `schemas.RECORDS`."""
    from medlode.formats import read_records

    with open_input(item) as file:
        yield from read_records(file, item.name)


def with_fingerprint(item: Input) -> Input:
    """A file on a server is known by its `.md5`, which spares downloading one that is already held."""
    if item.fingerprint or item.md5 is None:
        return item
    try:
        return replace(item, fingerprint=digest_of(item.name, _expected_md5(item)))
    except InputError:
        return item  # reading the file will report it
