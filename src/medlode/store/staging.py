"""A job, and the Arrow files through which its steps hand work to each other.

Every staged file is named by all that shapes its content. So a step that a runner repeats writes the same
file again, and a run that follows a crash finds the work that is already done.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from isal import isal_zlib

from medlode import __version__
from medlode.errors import MedlodeError
from medlode.store.folders import Folder, open_folder
from medlode.store.inputs import Input
from medlode.store.layout import staging_key
from medlode.store.state import Settings, digest_of

Count = Callable[[str, int], None]  # adds to a named counter

_CHECKSUM = 4  # bytes of CRC-32 after the Arrow file


@dataclass(frozen=True)
class Job:
    """The work towards one commit: all that a worker needs to know."""

    dataset: str
    commit: int
    settings: Settings
    model: str  # the key of the dataset's copy of the model
    hash_buckets: int
    inputs: tuple[Input, ...]
    held: frozenset[str]  # the `content_id` of each input that the dataset has
    run: str  # tells this run's work from an earlier one's, where a file has no fingerprint
    in_order: bool = False  # take no input after one that failed
    retag: bool = False  # the inputs are the dataset's own `documents` files
    compress: bool = False  # trade time for staging space

    @property
    def folder(self) -> Folder:
        return open_folder(self.dataset)

    def for_workers(self) -> "Job":
        """Without the list of inputs, which only planning needs and every step would otherwise carry."""
        return replace(self, inputs=())

    def key(self, kind: str, *identity: Any) -> str:
        return f"{staging_key(self.commit)}/{kind}/{digest_of(__version__, self.settings, *identity)}"


def pack(schema: pa.Schema, batches: Iterable[pa.RecordBatch], compress: bool = False) -> pa.Buffer:
    """An Arrow file, then its checksum. Staged files are not flushed, so a power cut may damage them."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4" if compress else None, use_threads=False)
    with pa.ipc.new_file(sink, schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
    sink.write(bytes(_CHECKSUM))
    data = sink.getvalue()
    view = memoryview(data).cast("B")
    view[-_CHECKSUM:] = _checksum(view)
    return data


def _checksum(data: memoryview) -> bytes:
    return isal_zlib.crc32(data[:-_CHECKSUM]).to_bytes(_CHECKSUM, "little")


def is_staged(folder: Folder, key: str) -> bool:
    """Whether earlier work left this file, and left it whole."""
    if not (found := folder.entry(key)) or not folder.is_local:
        return found is not None
    data = memoryview(folder.read(key))
    return len(data) > _CHECKSUM and data[-_CHECKSUM:] == _checksum(data)


def unpack(folder: Folder, key: str, number: int | None = None) -> pa.Table:
    """A staged file, or only one of its batches."""
    try:
        with folder.open(key) if number is not None else pa.BufferReader(folder.read(key)) as file:
            reader = pa.ipc.open_file(
                file,
                footer_offset=file.seek(0, 2) - _CHECKSUM,
                options=pa.ipc.IpcReadOptions(use_threads=False),
            )
            return reader.read_all() if number is None else pa.Table.from_batches([reader.get_batch(number)])
    except FileNotFoundError:
        raise MedlodeError(
            f"This run's work in {folder.address} is gone, as when another run commits first; run it again."
        ) from None


def to_json(value: Any) -> bytes:
    return json.dumps(value, default=vars).encode()
