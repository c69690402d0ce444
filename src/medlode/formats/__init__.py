"""Readers and writers of the file formats that citations and annotations travel in."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa


def read_records(
    stream: BinaryIO, name: str, notify: Callable[[str], None] | None = None
) -> Iterator[pa.Table]:
    """A file's citations, deletions and rejects, in batches of `schemas.RECORDS`.

    The stream is read once, to its end. `InputError` says that the whole file is unusable, and may come after
    some batches. Batches from a file without abstracts carry the schema metadata `records.TITLES_ONLY`.
    """
    from medlode.formats.recognise import read_any  # so that what only queries a dataset starts quickly

    return read_any(stream, name, notify)
