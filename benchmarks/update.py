"""A nightly update into a large dataset, and the rewrite of one full bucket: `python -m benchmarks.update`.

The large datasets are made from one small, really tagged one, whose rows are copied under other PMIDs.
"""

import argparse
import itertools
import os
import re
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip

from benchmarks import corpus
from benchmarks.processes import run
from medlode.models.bundle import open_bundle
from medlode.pipelines.runners import LaunchOptions, Watcher
from medlode.pipelines.update import update
from medlode.store import Snapshot, journal, parquet, rows
from medlode.store.folders import open_folder
from medlode.store.layout import BUCKETED, PMIDS_PER_BUCKET, bucket_name, file_key
from medlode.store.merge import by_entity

WORK = corpus.WORK / "update"
MEDLODE = (sys.executable, "-m", "medlode")
ALL_OF_MEDLINE = 41_000_000
UPDATE_NAME = "pubmed26n0002.xml.gz"


def seed_dataset(size: int) -> Path:
    dataset = WORK / f"seed-{size}"
    if dataset.exists() and Snapshot(dataset).state.settings.model_digest != open_bundle().digest:
        shutil.rmtree(dataset)
    run(
        [
            *MEDLODE,
            "annotate",
            *corpus.write_files(f"seed-{size}", corpus.real_abstracts(), 1, size),
            "-o",
            dataset,
        ]
    )
    return dataset


def pmids_in(bucket: int, count: int) -> np.ndarray:
    return bucket * PMIDS_PER_BUCKET + np.arange(count) * (PMIDS_PER_BUCKET // count)


def renumbered(table: pa.Table, owners: np.ndarray, first: int, pmids: np.ndarray) -> pa.Table:
    """The rows of the seed's documents from `first` on, under these PMIDs."""
    start, end = np.searchsorted(owners, [first, first + len(pmids)])
    table, numbers = table.slice(start, end - start), pa.array(pmids[owners[start:end] - first])
    table = table.set_column(0, "doc_id", numbers.cast(pa.string()))
    return table.set_column(1, "pmid", numbers) if "pmid" in table.column_names else table


def large_dataset(seed: Path, buckets: int, each: int) -> Path:
    """The seed with buckets 1 to `buckets` added, of `each` citations. It is kept for the next run."""
    dataset = WORK / f"{seed.name}-{buckets}x{each}"
    if dataset.exists() and Snapshot(dataset).state.settings == Snapshot(seed).state.settings:
        return dataset
    shutil.rmtree(dataset, ignore_errors=True)
    snapshot = Snapshot(seed)
    tables = {name: snapshot.read(name, "pmid-000") for name in BUCKETED if name != "entity_index"}
    owners = {
        name: rows.positions(table["doc_id"], tables["documents"]["doc_id"]) for name, table in tables.items()
    }
    size, state = len(tables["documents"]), snapshot.state
    draft = fresh_copy(seed)
    folder, commit = open_folder(draft), state.commit + 1
    for bucket in range(1, buckets + 1):
        blocks = np.array_split(pmids_in(bucket, each), -(-each // size))
        first = bucket * each % (size - len(blocks[0]) + 1)
        made = {
            name: pa.concat_tables(renumbered(table, owners[name], first, block) for block in blocks)
            for name, table in tables.items()
        }
        made["entity_index"] = by_entity(
            made["doc_entities"].select(parquet.empty("entity_index").column_names)
        )
        for name, table in made.items():
            key = file_key(name, bucket_name(bucket))
            state.files[key] = parquet.prepare(folder, commit, key, [table])
    state = replace(state, history=(*state.history, replace(state.history[-1], commit=commit)))
    journal.append(folder, state)
    journal.publish(folder, state)
    return draft.rename(dataset)


def fresh_copy(dataset: Path) -> Path:
    """Links will do, since a writer replaces files and never edits one."""
    shutil.rmtree(WORK / "copy", ignore_errors=True)
    return shutil.copytree(dataset, WORK / "copy", copy_function=os.link)


def update_source(pmids: list[int]) -> Path:
    """A folder with one update file: new text for each of these PMIDs."""
    texts = itertools.islice(corpus.real_abstracts(), 30_000, None)
    (plain,) = corpus.write_files(f"revisions-{len(pmids)}", texts, 1, len(pmids))
    data = re.sub(
        rb'(?<=<PMID Version="1">)\d+',
        lambda found: b"%d" % pmids[(int(found[0]) - 1) % len(pmids)],
        igzip.decompress(plain.read_bytes()),
    )
    (WORK / "source").mkdir(exist_ok=True)
    (WORK / "source" / UPDATE_NAME).write_bytes(igzip.compress(data, 1))
    return WORK / "source"


def nightly_pmids(records: int, buckets: int, each: int) -> list[int]:
    """A third are revisions, spread over all buckets; the rest are new, and in a row."""
    held = np.concatenate([pmids_in(bucket, each) for bucket in range(1, buckets + 1)])
    revised = np.random.default_rng(0).choice(held, records // 3, replace=False)
    return [*revised.tolist(), *range(top := (buckets + 1) * PMIDS_PER_BUCKET, top + records - len(revised))]


def timed_update(label: str, dataset: Path | str, source: Path) -> int:
    """Prints a row of the table, and returns the bytes written."""
    result = run([*MEDLODE, "update", dataset, "--source", source])
    state = Snapshot(dataset).state
    written = {key: file for key, file in state.files.items() if file.commit == state.commit}
    size = sum(file.size for file in written.values())
    print(
        f"| {label} | {result.seconds:.1f} | {len(written):,} | {size / 1e6:,.1f} "
        f"| {result.driver_mb:,.0f} | {result.worker_mb:,.0f} |",
        flush=True,
    )
    return size


class Stopwatch(Watcher):
    def count(self, name: str, amount: int) -> None:
        if name == "buckets_planned":
            self.started = time.perf_counter()


def rewrite_seconds(dataset: Path | str, source: Path) -> float:
    """From the start of an update's merge to the end of its publish."""
    stopwatch = Stopwatch()
    update(dataset, source, LaunchOptions(workers=1, watcher=stopwatch))
    return time.perf_counter() - stopwatch.started


def rewrite_seconds_on_s3(dataset: Path, source: Path) -> float:
    from tests.servers import BUCKET, s3_running

    with s3_running():
        folder = open_folder(f"s3://{BUCKET}/dataset")
        for key in open_folder(dataset).list(""):
            folder.write(key, (dataset / key).read_bytes())
        return rewrite_seconds(folder.address, source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--citations", type=int, default=1_000_000)
    parser.add_argument("--buckets", type=int, default=420)
    parser.add_argument("--records", type=int, default=30_000, help="in the update")
    parser.add_argument("--full-bucket", type=int, default=PMIDS_PER_BUCKET, help="its citations")
    options = parser.parse_args()
    seed = seed_dataset(min(10_000, options.records))

    print(
        "| Update | Seconds | Files written | MB written | Driver MB | Worker MB |\n|---|---|---|---|---|---|"
    )
    for citations in (options.citations // 10, options.citations):
        each = -(-citations // options.buckets)
        dataset = fresh_copy(large_dataset(seed, options.buckets, each))
        source = update_source(nightly_pmids(options.records, options.buckets, each))
        timed_update(f"{options.records:,} records into {citations:,} citations", dataset, source)
    print(
        f"| Nothing new | {run([*MEDLODE, 'update', dataset, '--source', source]).seconds:.1f} | 0 | 0 | | |"
    )

    full = large_dataset(seed, 1, options.full_bucket)
    source = update_source([PMIDS_PER_BUCKET])
    size = timed_update(f"One revision in a bucket of {options.full_bucket:,}", fresh_copy(full), source)
    seconds, remote = rewrite_seconds(fresh_copy(full), source), rewrite_seconds_on_s3(full, source)
    buckets = ALL_OF_MEDLINE / options.full_bucket
    print(f"\nOne full bucket: {seconds:.1f} s locally, {remote:.1f} s on moto, {size / 1e6:.0f} MB.")
    print(
        f"Projection to {ALL_OF_MEDLINE:,} citations, all with abstracts, if a night touches every bucket: "
        f"{buckets * size / 1e9:.0f} GB rewritten, in {buckets * seconds / 60:.0f} worker-minutes locally."
    )


if __name__ == "__main__":
    main()
