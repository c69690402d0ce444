"""A consistent read of a dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from medlode.errors import MedlodeError
from medlode.store import journal, parquet
from medlode.store.addresses import Address, join
from medlode.store.bundles import BUNDLE, local_bundle, read_names
from medlode.store.folders import Folder, in_threads, open_folder
from medlode.store.layout import (
    BUCKETED,
    bucket_name,
    bucket_number,
    bucket_order,
    file_key,
    ready_key,
    sort_column,
    split_key,
)


class DatasetChanged(MedlodeError):
    """A later commit has replaced a file of the snapshot."""


def no_dataset(folder: Folder) -> MedlodeError:
    return MedlodeError(f"There is no dataset at {folder.address}; create one with `medlode annotate`.")


class Snapshot:
    """The tables as of the last commit, even while that is being published or was left half published."""

    def __init__(self, address: Address) -> None:
        self.folder = open_folder(address)
        if not journal.is_dataset(self.folder):
            raise no_dataset(self.folder)
        state = journal.read_latest(self.folder)
        if state is None:
            raise MedlodeError(
                f"The first load of {self.folder.address} has not finished; wait for it, or run it again."
            )
        self.state = state

    @cached_property
    def buckets(self) -> list[str]:
        """The buckets that hold a document, in ascending order."""
        return [split_key(key)[1] for key in self.keys("documents")]

    def bucket_of(self, doc_id: str) -> str:
        return bucket_name(bucket_number(doc_id, self.state.hash_buckets))

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in sorted(self.state.files, key=lambda key: bucket_order(split_key(key)[1])):
            if self.state.files[key].rows:
                found[split_key(key)[0]].append(key)
        return found

    def keys(self, table: str) -> list[str]:
        """The table's files that have rows."""
        return list(self._keys.get(table, ()))

    def rows(self, table: str) -> int:
        return self.state.rows(table)

    def bundle_path(self) -> Path:
        """The dataset's own model, as a local folder."""
        return local_bundle(join(self.folder.address, f"{self.state.model}/{BUNDLE}"))

    def names(self) -> bytes | None:
        """The user's names file that the dataset was tagged with."""
        return read_names(self.folder, self.state)

    def read(self, table: str, bucket: str, columns: Sequence[str] | None = None) -> pa.Table:
        key = file_key(table, bucket)
        if key not in self.state.files:
            return parquet.empty(table, columns)
        return self.use(key, lambda file: parquet.decode(file, columns))

    def scan(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """All of a table, one file at a time."""
        for key in self.keys(table):
            yield self.read(*split_key(key), columns)

    def lookup(
        self,
        table: str,
        values: Iterable[str],
        columns: Sequence[str] | None = None,
        buckets: Iterable[str] | None = None,
    ) -> pa.Table:
        """The rows whose sort column (`entity` in entity_index, else `doc_id`) is one of `values`."""
        wanted = sorted(set(values))
        if sort_column(table) == "doc_id" and table in BUCKETED:
            by_bucket: dict[str, list[str]] = defaultdict(list)
            for doc_id in wanted:
                by_bucket[self.bucket_of(doc_id)].append(doc_id)
        else:
            by_bucket = defaultdict(lambda: wanted)
        chosen = None if buckets is None else set(buckets)
        asked = {
            key: by_bucket[name]
            for key in self.keys(table)
            if by_bucket[name := split_key(key)[1]] and (chosen is None or name in chosen)
        }

        def search(key: str) -> pa.Table | None:
            return self.use(key, lambda file: parquet.find(file, table, asked[key], columns))

        # The index's reads are so small that threads would only wait for the interpreter.
        cores = 1 if table == "entity_index" else pa.cpu_count()
        parts = in_threads(search, asked, max(cores, self.folder.threads))
        return pa.concat_tables([parquet.empty(table, columns), *filter(None, parts)])

    def use(self, key: str, reader: Callable[[Any], Any]) -> Any:
        """Call `reader` on this commit's version of a file, which may be moving into place right now."""
        stored = self.state.files[key]
        for place in (key, ready_key(stored.commit, key, stored.sha256), key):
            try:
                with self.folder.open(place) as file:
                    if parquet.is_version(file, stored):
                        return reader(file)
            except FileNotFoundError:
                continue
            except (pa.ArrowInvalid, OSError) as error:
                raise MedlodeError(
                    f"Cannot read {key} in {self.folder.address} ({str(error).strip()}); "
                    "run `medlode verify`."
                ) from None
        if journal.commits(self.folder)[-1] != self.state.commit:
            raise DatasetChanged(f"{self.folder.address} was updated while it was being read; try again.")
        raise MedlodeError(
            f"{key} in {self.folder.address} is missing or was changed by another program; "
            "restore it from a copy, then run `medlode verify`."
        )
