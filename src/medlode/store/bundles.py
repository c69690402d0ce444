"""Model bundles as files: the dataset's own copy, and a local cache of those at other addresses."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from medlode.errors import MedlodeError
from medlode.store.addresses import Address, join, resolve, scheme_of, shown
from medlode.store.folders import Folder, in_threads
from medlode.store.layout import MODELS
from medlode.store.state import Settings, State, digest_of

BUNDLE = "bundle"
NAMES = "names.tsv"
MANIFEST = "bundle.json"


def model_key(commit: int, settings: Settings) -> str:
    return f"{MODELS}/{commit:08}-{digest_of(settings)}"


def keep_model(folder: Folder, key: str, bundle: Path, files: Iterable[str], names: bytes | None) -> None:
    """Copy a bundle and the user's names into the dataset, where workers and later runs find them."""
    in_threads(
        lambda name: folder.write(f"{key}/{BUNDLE}/{name}", (bundle / name).read_bytes()),
        [*files, MANIFEST],
        folder.threads,
    )
    if names is not None:
        folder.write(f"{key}/{NAMES}", names)


def read_names(folder: Folder, state: State) -> bytes | None:
    if state.settings.names_digest is None:
        return None
    with suppress(FileNotFoundError):
        names = folder.read(f"{state.model}/{NAMES}")
        if hashlib.sha256(names).hexdigest() == state.settings.names_digest:
            return names
    raise MedlodeError(
        f"{state.model}/{NAMES} in {folder.address} is missing or changed; "
        "restore it, or give the list again with `medlode retag --names`."
    )


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "medlode", "bundles")


def local_bundle(address: Address) -> Path:
    """The bundle as a local folder. One at a URL is downloaded once for each content."""
    address = resolve(address)
    if not scheme_of(address):
        return Path(address)
    from medlode.store.fetch import download, read_bytes

    manifest = read_bytes(join(address, MANIFEST))
    target = _cache() / hashlib.sha256(manifest).hexdigest()
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, BUNDLE).resolve()
        try:
            checksums = dict(json.loads(manifest)["files"])
            if not all(draft in (draft / name).resolve().parents for name in checksums):
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError):
            raise MedlodeError(f"The {MANIFEST} of {shown(address)} is damaged; copy it again.") from None

        def fetch(name: str) -> None:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with (draft / name).open("w+b") as file:
                download(join(address, name), file)
                file.seek(0)
                if hashlib.file_digest(file, "sha256").hexdigest() != checksums[name]:
                    raise MedlodeError(f"{name} in the bundle {shown(address)} is changed; copy it again.")

        draft.mkdir()
        in_threads(fetch, checksums)
        (draft / MANIFEST).write_bytes(manifest)
        with suppress(OSError):  # another worker was first
            draft.rename(target)
    return target
