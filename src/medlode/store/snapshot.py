"""A consistent read of a dataset."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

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

    def keys(self, table: str) -> list[str]:
        """The table's files that have rows."""
        keys = [key for key, file in self.state.files.items() if file.rows and split_key(key)[0] == table]
        return sorted(keys, key=lambda key: bucket_order(split_key(key)[1]))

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
        column, wanted = sort_column(table), sorted(set(values))
        needed = None if columns is None else list(dict.fromkeys([*columns, column]))
        if buckets is None and column == "doc_id" and table in BUCKETED:
            buckets = map(self.bucket_of, wanted)
        chosen = None if buckets is None else set(buckets)
        keys = [key for key in self.keys(table) if chosen is None or split_key(key)[1] in chosen]
        among = pc.SetLookupOptions(pa.array(wanted, pa.string()))

        def search(source: Any) -> pa.Table:
            file = parquet.open_parquet(source)
            if not (groups := parquet.groups_with(file, table, wanted)):
                return parquet.empty(table, needed)
            rows = file.read_row_groups(groups, needed, use_threads=False)
            return rows.filter(pc.is_in(rows[column], options=among))

        threads = max(pa.cpu_count(), self.folder.threads)
        parts = in_threads(lambda key: self.use(key, search), keys if wanted else [], threads)
        rows = pa.concat_tables([parquet.empty(table, needed), *filter(len, parts)])
        return rows if columns is None else rows.select(columns)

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
