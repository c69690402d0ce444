"""Getting the launcher's own Medlode to the workers with no checkout, and checking that they have it."""

import base64
import hashlib
import os
import re
import socket
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import medlode
from medlode.errors import MedlodeError

_STORAGE_CLIENTS = ("boto3", "google-cloud-storage")


def check_worker(version: str, folders: Iterable[str]) -> None:
    """Called on a worker, with the launcher's version and the local folders that the job uses."""
    worker = f"The worker on {socket.gethostname()}"
    if version != medlode.__version__:
        raise MedlodeError(
            f"{worker} has Medlode {medlode.__version__} and the launcher {version}; install one on both."
        )
    for folder in folders:
        if not os.path.isdir(folder):
            raise MedlodeError(f"{worker} cannot see {folder}; mount it there too, or use s3:// or gs://.")


def _requirements() -> Iterator[str]:
    """At the launcher's versions, so that a cluster gives the same rows as this machine."""
    try:
        declared = metadata.requires("medlode") or []
    except metadata.PackageNotFoundError:
        raise MedlodeError("Workers can only be sent an installed Medlode; install it with pip.") from None
    needed = (re.match(r"([\w.-]+)(\[.*?\])?", line) for line in declared if "extra ==" not in line)
    for name, extras in [
        *(found.groups("") for found in needed if found),
        *((x, "") for x in _STORAGE_CLIENTS),
    ]:
        with suppress(metadata.PackageNotFoundError):
            yield f"{name}{extras}=={metadata.version(name).partition('+')[0]}"


def _package_files() -> Iterator[tuple[str, bytes]]:
    root = Path(medlode.__file__).parent
    for parent, folders, names in os.walk(root, followlinks=True):  # a checkout links some folders in
        folders[:] = sorted(name for name in folders if name != "__pycache__" and not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            yield path.relative_to(root.parent).as_posix(), path.read_bytes()


def build_wheel(folder: Path) -> Path:
    """The installed package, default model included, as a wheel again."""
    stem = f"medlode-{medlode.__version__}"
    about = ["Metadata-Version: 2.1", "Name: medlode", f"Version: {medlode.__version__}"]
    about += [f"Requires-Dist: {requirement}" for requirement in _requirements()]
    form = ["Wheel-Version: 1.0", "Generator: medlode", "Root-Is-Purelib: true", "Tag: py3-none-any"]
    files = dict(_package_files())
    for name, lines in (("METADATA", about), ("WHEEL", form)):
        files[f"{stem}.dist-info/{name}"] = "\n".join([*lines, ""]).encode()
    record = f"{stem}.dist-info/RECORD"
    listed = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()]
    files[record] = "\n".join([*listed, f"{record},,", ""]).encode()
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
    return path


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
