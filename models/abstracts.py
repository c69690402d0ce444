"""Unlabelled abstracts for training, in any format that `annotate` reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats import read_records


def read_abstracts(paths: Sequence[Path], excluded: Iterable[str] = ()) -> Iterator[pa.Table]:
    """Batches of the citations in files or folders, each document once."""
    seen = set(excluded)
    files = [sorted(path.glob("[!._]*")) if path.is_dir() else [path] for path in paths]
    for path in chain.from_iterable(files):
        with path.open("rb") as file:
            for records in read_records(file, path.name):
                records = records.filter(pc.and_not(records["reason"].is_null(), records["deleted"]))
                fresh = {
                    doc_id: row
                    for row, doc_id in enumerate(records["doc_id"].to_pylist())
                    if doc_id not in seen
                }
                seen.update(fresh)
                if fresh:
                    yield records.select(["doc_id", "title", "abstract", "sections"]).take(
                        sorted(fresh.values())
                    )
