"""The interactive commands, the exports and the Python API, small and large: `python -m benchmarks.commands`.

A command is timed as a whole process: the median of some runs, after one that warms the caches.
"""

import argparse
import itertools
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import medlode
from benchmarks import corpus
from benchmarks.update import MEDLODE, large_dataset, seed_dataset
from medlode.cli.export import FORMATS
from medlode.store.layout import PMIDS_PER_BUCKET

SENTENCE = "Cisplatin induced nephrotoxicity in rats, and MDM2 binds p53 in the nucleus."
SEARCHES = (
    "aspirin",
    "insulin diabetes",
    "cancer",
    "human",
    "cancer --year 2015-",
    "insulin --related",
    "asprin",
)


# A child's peak memory starts from its parent's, so a small process does the launching.
LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
sys.exit(status != 0)
"""


def once(*arguments: object) -> list[float]:
    """Seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", LAUNCHER, *MEDLODE, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    return [float(value) for value in result.stdout.split()]


def timed(label: str, runs: int, *arguments: object, before: Callable[[], object] = lambda: None) -> None:
    """With `runs` of 0, the first run is the one that counts."""
    results = [(before(), once(*arguments))[1] for _ in range(runs + 1)]
    seconds, cpu, megabytes = map(statistics.median, zip(*results[-max(runs, 1) :], strict=True))
    print(f"| {label} | {seconds:.2f} | {cpu:.2f} | {megabytes:,.0f} |", flush=True)


def read_commands(dataset: Path, runs: int, searches: tuple[str, ...]) -> None:
    for search in searches:
        timed(f"`search {search}`", runs, "search", dataset, *search.split())
    timed("`show`", runs, "show", dataset, medlode.Dataset(dataset).search("human", limit=1)[0].doc_id)
    timed("`relations`", 0, "relations", dataset)
    timed("`report`", 0, "report", dataset, "-o", corpus.WORK / "report.html")


def heading(title: str) -> None:
    print(f"\n| {title} | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")


def rate(label: str, count: int, work: Callable[[], object]) -> None:
    started, cpu = time.perf_counter(), time.process_time()
    work()
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"| {label} | {count / seconds:,.0f} | {count / cpu:,.0f} |")


def python_api(count: int) -> None:
    """Each call gets abstracts of its own, so that none finds its words already cached by another."""
    texts = ({"title": title, "abstract": abstract} for title, abstract in corpus.real_abstracts())
    few, objects, tables = (list(itertools.islice(texts, size)) for size in (count // 20, count, count))
    tagger = medlode.load()
    tagger(SENTENCE)
    print("\n| Python API, one thread | Abstracts a second | A CPU second |\n|---|---|---|")
    rate("`tagger(text)` in a loop", len(few), lambda: list(map(tagger, few)))
    rate("`tagger(texts)`", count, lambda: tagger(objects))
    rate("`tagger.tables(texts)`", count, lambda: tagger.tables(tables))


def exports(dataset: Path) -> None:
    count = len(medlode.Dataset(dataset))
    print(f"\n| `export` of {count:,} citations | A second | A CPU second | Peak MB |\n|---|---|---|---|")
    for name in FORMATS:
        seconds, cpu, megabytes = once("export", dataset, "--format", name)
        print(f"| {name} | {count / seconds:,.0f} | {count / cpu:,.0f} | {megabytes:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--citations", type=int, default=1_000_000)
    parser.add_argument("--buckets", type=int, default=420)
    parser.add_argument(
        "--seed", type=int, default=10_000, help="really tagged abstracts, which the rest repeat"
    )
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    small = corpus.WORK / "citations"
    export = corpus.data_folder() / "formats/medline_text/citations.nbib"
    heading("200 citations")
    timed("`--help`", options.runs, "--help")
    timed("`tag` on a sentence", options.runs, "tag", SENTENCE)
    timed(
        "`annotate`",
        1,
        "annotate",
        export,
        "-o",
        small,
        before=lambda: shutil.rmtree(small, ignore_errors=True),
    )
    read_commands(small, options.runs, SEARCHES[2:3])

    seed = seed_dataset(options.seed)
    for buckets in (options.buckets, -(-options.citations // PMIDS_PER_BUCKET)):
        dataset = large_dataset(seed, buckets, -(-options.citations // buckets))
        heading(f"{len(medlode.Dataset(dataset)):,} citations in {buckets + 1} buckets")
        read_commands(dataset, options.runs, SEARCHES)
    exports(large_dataset(seed, 1, min(PMIDS_PER_BUCKET, options.citations // 10)))
    python_api(options.seed)


if __name__ == "__main__":
    main()
