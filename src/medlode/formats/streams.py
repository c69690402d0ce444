"""From a file's raw bytes to UTF-8 bytes or lines, in one pass and in bounded memory."""

import codecs
import gzip
import io
import json
import lzma
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from isal import igzip, igzip_lib

from medlode.errors import InputError
from medlode.formats import limits

HEAD_BYTES = limits.MEGABYTE  # how much `peek` shows of a fresh reader
_CHUNK_BYTES = 1 << 18
_COMPRESSED_CHUNK_BYTES = 1 << 15  # small, so that growth is measured against what was really used
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": igzip.open, b"\xfd7zXZ\x00": lzma.open}


class _Joined(io.RawIOBase):
    """Chunks as a stream that never reads short before its end."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        target, filled = memoryview(buffer), 0
        while filled < len(target):
            if not self._rest:
                if (chunk := next(self._chunks, None)) is None:
                    break
                self._rest = memoryview(chunk)
            size = min(len(self._rest), len(target) - filled)
            target[filled : filled + size] = self._rest[:size]
            self._rest = self._rest[size:]
            filled += size
        return filled


class _Metered:
    """Compressed bytes, which earn the right to expand as they are read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.credit = limits.GROWTH_ALLOWANCE

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(min(size, _COMPRESSED_CHUNK_BYTES))
        self.credit = min(self.credit + limits.GROWTH * len(chunk), limits.GROWTH_ALLOWANCE)
        return chunk

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


class RecordMeter:
    """Holds a library's parser to the limit on a record's size. Call `reset` after each record."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = 0

    def reset(self) -> None:
        self._size = 0

    def read(self, size: int) -> bytes:
        # Longer steps for a longer record: a parser may scan an unfinished value again after each.
        chunk = self._stream.read(size and max(size, self._size))
        self._size += len(chunk)
        if self._size > limits.RECORD_BYTES:
            raise limits.record_too_large()
        return chunk


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_CHUNK_BYTES), b"")


def joined(chunks: Iterable[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Joined(chunks), HEAD_BYTES)


def _decompressed(stream: BinaryIO, open_compressed: Any) -> Iterator[bytes]:
    """Data that expands suspiciously is held back, so that a bomb is refused before anyone parses it."""
    metered, held = _Metered(stream), []
    try:
        with open_compressed(metered) as plain:
            for chunk in chunks_of(plain):
                held.append(chunk)
                metered.credit -= len(chunk)
                if metered.credit < 0:
                    raise limits.grows_too_much()
                is_ordinary = limits.GROWTH_ALLOWANCE - metered.credit < limits.MEGABYTE
                if is_ordinary or len(held) * _CHUNK_BYTES > 2 * limits.GROWTH_ALLOWANCE:
                    yield from held
                    held.clear()
        yield from held
    except EOFError:
        raise truncated("its compressed data") from None
    except (gzip.BadGzipFile, igzip_lib.IsalError, lzma.LZMAError):  # type: ignore[misc]
        raise InputError("its compressed data is corrupt; fetch the file again.") from None


def recoded(stream: BinaryIO, encoding: str) -> io.BufferedReader:
    """The same text in UTF-8."""
    return joined(text.encode() for text in codecs.iterdecode(chunks_of(stream), encoding))


def open_bytes(stream: BinaryIO) -> io.BufferedReader:
    """The content, decompressed. What has a byte-order mark comes as UTF-8 without one."""
    reader = joined(chunks_of(stream))
    for _ in range(2):  # a web server may compress a compressed file
        head = reader.peek()
        for magic, open_compressed in _DECOMPRESSORS.items():
            if head.startswith(magic):
                reader = joined(_decompressed(reader, open_compressed))
    encoding = json.detect_encoding(reader.peek())
    return reader if encoding == "utf-8" else recoded(reader, encoding)


def text_lines(stream: BinaryIO, errors: str = "strict") -> Iterator[str]:
    """Lines with their endings, which may be LF, CRLF or CR."""
    text = io.TextIOWrapper(stream, "utf-8", errors, newline="")
    while line := text.readline(limits.RECORD_BYTES):
        if len(line) == limits.RECORD_BYTES:
            raise limits.record_too_large()
        yield line


def truncated(inside: str) -> InputError:
    return InputError(f"it is truncated, ending in the middle of {inside}; fetch or save the file again.")


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name in front of what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 10]
        raise InputError(
            f"{name}: it is not UTF-8 text near {repr(bytes(near))[1:]}; save it as UTF-8."
        ) from None
    except UnicodeError:
        raise InputError(f"{name}: it is not text in the encoding it names; save it as UTF-8.") from None
