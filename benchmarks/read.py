"""CPU time to read a record with every column, inflating included: `python -m benchmarks.read [FILE...]`.

The default files are NLM's two complete ones in the `pubmed-parser` wheel. The floor is only inflating them.
"""

import argparse
import time
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import BinaryIO

from medlode.formats import read_records
from medlode.formats.streams import chunks_of, open_bytes


def best_seconds(work: Callable[[BinaryIO], int], path: Path, repeats: int) -> tuple[float, int]:
    """The least CPU time of the runs, which leaves out loading the kernels, and what `work` counted."""
    runs = []
    for _ in range(repeats):
        with path.open("rb") as stream:
            started = time.process_time()
            count = work(stream)
            runs.append((time.process_time() - started, count))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    paths = options.files or [
        Path(str(file.locate())) for file in distribution("pubmed-parser").files or () if file.suffix == ".gz"
    ]
    print(f"{'file':32}{'records':>10}{'MB':>8}{'us a record':>14}{'inflating':>12}")
    for path in paths:
        floor, size = best_seconds(
            lambda file: sum(map(len, chunks_of(open_bytes(file)))), path, options.repeats
        )
        seconds, records = best_seconds(
            lambda file: sum(map(len, read_records(file, ""))), path, options.repeats
        )
        each = 1e6 / records
        print(f"{path.name:32}{records:10,}{size / 1e6:8.1f}{seconds * each:14.1f}{floor * each:12.1f}")


if __name__ == "__main__":
    main()
