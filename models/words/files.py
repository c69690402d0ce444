"""The usual files: `paths` for Brown clusters, and word2vec's text format for vectors."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medlode.errors import MedlodeError
from medlode.kernels import Array


class Paths(NamedTuple):
    words: pa.Array
    paths: pa.Array  # the way from the tree's root to the word's cluster, such as "01101"
    counts: Array  # int64


class Vectors(NamedTuple):
    words: pa.Array
    values: Array  # float32, a row per word


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """The number and fields of each line that is not blank."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MedlodeError(f"{path} is not UTF-8 text; save it as plain, uncompressed text.") from None
    # Only spaces and tabs separate fields: other programs' words may hold a no-break space.
    lines = (line.replace("\t", " ").strip(" ") for line in text.split("\n"))
    rows = [(number, list(filter(None, line.split(" ")))) for number, line in enumerate(lines, 1) if line]
    if not rows:
        raise MedlodeError(f"{path} is empty; give a file that `medlode induce` wrote.")
    return rows


def read_paths(path: Path) -> Paths:
    """Read lines of a bit string, a word and a count. The most frequent word comes first in the result."""
    entries = []
    for number, fields in _rows(path):
        if len(fields) != 3 or fields[0].strip("01") or not (fields[2].isdecimal() and len(fields[2]) < 19):
            raise MedlodeError(
                f"Line {number} of {path} is not a bit string, a word and a count; give a Brown `paths` file."
            )
        entries.append((fields[1], fields[0], int(fields[2])))
    words, paths, counts = zip(*sorted(entries, key=lambda entry: (-entry[2], entry[0])), strict=True)
    return Paths(pa.array(words), pa.array(paths), np.array(counts, np.int64))


def write_paths(path: Path, clusters: Paths) -> None:
    """Write each cluster's words together, the most frequent first."""
    entries = zip(clusters.paths.to_pylist(), clusters.words.to_pylist(), clusters.counts, strict=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for bits, word, count in sorted(entries, key=lambda entry: (entry[0], -entry[2], entry[1])):
            file.write(f"{bits}\t{word}\t{count}\n")


def read_vectors(path: Path) -> Vectors:
    """Read lines of a word and its numbers, in the file's order, after a line of the two sizes if any."""
    rows = _rows(path)
    first = rows[0][1]
    if len(first) == 2 and "".join(first).isdecimal():
        rows, dimensions = rows[1:], int(first[1])
        if len(rows) != int(first[0]):
            raise MedlodeError(f"{path} announces {first[0]} words but holds {len(rows)}; copy it again.")
    else:
        dimensions = len(first) - 1
    values = []
    for number, fields in rows:
        try:
            values.append(np.array(fields[1:], np.float32))
            if not 0 < len(values[-1]) == dimensions or not np.isfinite(values[-1]).all():
                raise ValueError
        except ValueError:
            raise MedlodeError(
                f"Line {number} of {path} is not a word and {dimensions or 'its'} numbers; "
                "give vectors in word2vec's text format."
            ) from None
    words = pa.array([fields[0] for _, fields in rows], pa.string())
    return Vectors(words, np.array(values, np.float32).reshape(len(rows), dimensions))


def write_vectors(path: Path, vectors: Vectors) -> None:
    count, dimensions = vectors.values.shape
    line = "%s" + " %.4f" * dimensions + "\n"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{count} {dimensions}\n")
        for word, row in zip(vectors.words.to_pylist(), vectors.values, strict=True):
            file.write(line % (word, *row.tolist()))
