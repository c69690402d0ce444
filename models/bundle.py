"""A model bundle: a folder of arrays and text, listed with checksums in its `bundle.json`."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from medlode.errors import MedlodeError, UsageError

if TYPE_CHECKING:
    from medlode.kernels import Array

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
DEFAULT = Path(__file__).with_name("default")


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: dict[str, Any]
    digest: str  # SHA-256 of the manifest, and so of every file

    @property
    def name(self) -> str:
        return self.manifest["name"]

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(self.manifest["types"])

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of each file but the manifest, by its path within the bundle."""
        return self.manifest["files"]

    def choose_types(self, asked: str | Iterable[str] | None) -> tuple[str, ...] | None:
        """The types in a list or in text such as "Chemical, genes", sorted. None means all."""
        if asked is None or asked == "all":
            return None
        words = re.findall(r"[^\s,;]+", (asked if isinstance(asked, str) else ",".join(asked)).lower())
        chosen = {word if word in self.types else word.removesuffix("s") for word in words}
        if unknown := sorted(chosen.difference(self.types)) if words else [""]:
            raise UsageError(f"The model has no type {unknown[0]!r}; choose from {', '.join(self.types)}.")
        return None if len(chosen) == len(self.types) else tuple(sorted(chosen))

    def has(self, part: str) -> bool:
        return any(name.startswith(f"{part}/") for name in self.files)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_manifest(data: bytes, where: object) -> dict[str, Any]:
    """Check a manifest before anything trusts the paths in it."""
    try:
        manifest = json.loads(data)
        if manifest["format_version"] > FORMAT_VERSION:
            raise MedlodeError(
                f"The bundle {where} has format version {manifest['format_version']}, and this Medlode reads "
                f"up to {FORMAT_VERSION}; upgrade Medlode."
            )
        texts = [manifest["name"], *manifest["types"], *manifest["files"].values()]
        paths = [PurePosixPath(name) for name in manifest["files"]]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("a name is not text")
        if any(path.is_absolute() or ".." in path.parts for path in paths):
            raise ValueError("it lists a file outside the bundle")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise MedlodeError(
            f"The {MANIFEST} of {where} is damaged ({error}); copy the bundle again."
        ) from None
    return manifest


def open_bundle(path: str | Path | None = None) -> Bundle:
    """Open a local bundle, by default the one in the package. Any other has its checksums verified."""
    folder = DEFAULT if path is None else Path(path)
    if not (folder / MANIFEST).is_file():
        raise MedlodeError(f"{folder} holds no {MANIFEST}; give a folder that `medlode train` wrote.")
    data = (folder / MANIFEST).read_bytes()
    bundle = Bundle(folder, parse_manifest(data, folder), hashlib.sha256(data).hexdigest())
    if folder != DEFAULT:
        for name, checksum in bundle.files.items():
            if not (folder / name).is_file() or _sha256(folder / name) != checksum:
                raise MedlodeError(
                    f"{name} in the bundle {folder} is missing or changed; copy the bundle again."
                )
    return bundle


def seal_bundle(folder: Path, description: Mapping[str, Any]) -> Bundle:
    """Write the manifest of the files in `folder`. The description has at least `name` and `types`."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    files = {path.relative_to(folder).as_posix(): _sha256(path) for path in paths}
    manifest = {**description, "format_version": FORMAT_VERSION, "files": files}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    return open_bundle(folder)


def save_arrays(folder: Path, arrays: "Mapping[str, Array]") -> None:
    import numpy as np

    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def load_arrays(folder: Path) -> "dict[str, Array]":
    """Every array in a folder, memory-mapped and read-only, so that workers share them."""
    import numpy as np

    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in sorted(folder.glob("*.npy"))}
