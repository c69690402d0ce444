"""Takes the wanted files out of a download, and checks that they are what the catalogue says."""

import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from isal import igzip

from medlode.downloads.catalogue import Download
from medlode.errors import InputError
from medlode.formats import limits
from medlode.formats.streams import chunks_of, open_bytes

_PLAIN_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)


def unpack(file: BinaryIO, download: Download, folder: Path) -> None:
    """Write the places of `download.keep` under `folder`.

    No path comes from the archive: a member lends at most its plain base name, and links are passed over.
    """
    if list(download.keep.values()) == [""]:
        _store(file, path := folder / next(iter(download.keep)), download.content)
        if download.excerpt:
            lines = dict.fromkeys(re.findall(download.excerpt, path.read_bytes(), re.MULTILINE))
            path.write_bytes(b"".join(line + b"\n" for line in lines))
        return
    try:
        for name, member in _members(file):
            base = PurePosixPath(name).name
            for place, pattern in download.keep.items():
                if fnmatchcase(f"/{name}", f"*/{pattern}") and _PLAIN_NAME.fullmatch(base):
                    _store(member, folder / place / (base if place.endswith("/") else ""), download.content)
                    break
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError):
        raise InputError("it is not a whole zip or tar archive; try again later, or use --mirror.") from None
    for place, pattern in download.keep.items():
        if not (folder / place).exists():
            raise InputError(f"the archive holds no {pattern}; put that file at {place} yourself.")


def _members(file: BinaryIO) -> Iterator[tuple[str, Any]]:
    """The regular files of an archive, each open until the next is asked for."""
    is_zip = file.read(4) == b"PK\x03\x04"
    allowed_bytes = limits.GROWTH_ALLOWANCE + limits.GROWTH * file.seek(0, 2)
    file.seek(0)
    if is_zip:
        with zipfile.ZipFile(file) as archive:
            if sum(info.file_size for info in archive.infolist()) > allowed_bytes:
                raise limits.grows_too_much()
            for info in archive.infolist():
                if not info.is_dir():
                    with archive.open(info) as member:
                        yield info.filename, member
        return
    plain = open_bytes(file)
    with tarfile.open(fileobj=plain, mode="r|") as tar:
        for entry in tar:
            if entry.isfile() and not entry.issparse():
                yield entry.name, tar.extractfile(entry)
    for _ in chunks_of(plain):  # gzip's checksum comes last
        pass


def _store(source: BinaryIO, path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)
    with path.open("rb") as file:
        is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
        if not re.search(content, open_bytes(file).peek(), re.MULTILINE):
            raise InputError(
                f"{path.name} does not hold what was expected; try again later, or use --mirror."
            )
        file.seek(0)
        for _ in chunks_of(open_bytes(file)):  # a damaged gzip file fails at its end
            pass
    if path.suffix == ".gz" and not is_gzipped:
        plain = path.rename(path.with_suffix(""))
        with plain.open("rb") as file, igzip.open(path, "wb") as packed:
            shutil.copyfileobj(file, packed)
        plain.unlink()
