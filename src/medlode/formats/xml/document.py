"""Feeds an XML file to the scanner, a slice at a time. No DTD is loaded and no declared entity expanded."""

import codecs
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from medlode.errors import InputError
from medlode.formats import limits
from medlode.formats.streams import truncated
from medlode.formats.xml.elements import Elements, Slice
from medlode.formats.xml.prolog import Prolog
from medlode.formats.xml.scanner import Grammar, scan
from medlode.formats.xml.syntax import entity_table
from medlode.kernels import Array

SLICE_BYTES = 16 * limits.MEGABYTE


def read_elements(body: io.BufferedReader, prolog: Prolog, grammar: Grammar) -> Iterator[Elements]:
    """The records of each slice, which are valid until the next is asked for.

    Every slice is made the start of a document: it begins with the start tags that are still open, then the
    record that the last slice cut through. So the scanner keeps no state.
    """
    entities = entity_table(prolog.has_dtd)
    buffer = np.empty(limits.RECORD_BYTES + SLICE_BYTES + 1, np.uint8)  # takes memory only where written
    carried, records_read = b"", 0
    while added := body.readinto(buffer[len(carried) : len(carried) + SLICE_BYTES].data):
        buffer[: len(carried)] = np.frombuffer(carried, np.uint8)
        data = buffer[: len(carried) + added + 1]
        data[-1] = 0
        found, resume, open_tags, stop = scan(data, grammar, entities)
        records = Slice(data, found, grammar, entities).records()
        records_read += len(records)
        if stop < len(data) - 1:
            near = data[:-1][max(stop - 40, 0) : stop + 20].tobytes().decode(errors="replace")
            raise InputError(
                f"its XML is malformed in record {records_read + 1:,}, near {near!r}; "
                "repair it or fetch the file again."
            )
        _check_utf8(data[:resume])
        carried = b"".join(data[start:end].data for start, end in [*open_tags, (resume, -1)])
        if len(carried) > limits.RECORD_BYTES or (records.end - records.start > limits.RECORD_BYTES).any():
            raise limits.record_too_large()
        if len(records):
            yield records
    if carried.strip():
        raise truncated(f"the XML, after {records_read:,} whole records")


def _check_utf8(data: Array) -> None:
    offsets = np.array([0, len(data)], np.int32)
    try:
        pa.StringArray.from_buffers(1, pa.py_buffer(offsets), pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        codecs.decode(data.tobytes())  # slower, but its error says where
