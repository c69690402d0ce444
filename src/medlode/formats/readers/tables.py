"""Tables with a row for each citation: CSV, TSV, PubMed's own CSV, and Parquet."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from medlode.errors import InputError
from medlode.formats import limits, tabular
from medlode.formats.readers.fields import HEADINGS, IDS, TEXTS
from medlode.formats.records import BATCH_ROWS, Record

REQUIRED = (IDS, TEXTS)
NEEDED = "an id (pmid, doc_id or id) and text (title, abstract or text)"

# Until 2020 PubMed's CSV packed these fields into other columns.
_PACKED = {
    "Details": re.compile(r"\bdoi: (?P<doi>\S+?)\.?(?:\s|$)"),
    "ShortDetails": re.compile(r"^(?P<journal>.+?)\.?  (?P<year>\d{4})"),
    "Identifiers": re.compile(r"PMCID:(?P<pmcid>\w+)"),
    "Properties": re.compile(r"create date:(?P<entrez_date>\S+)"),
}


def lacks_abstracts(fields: Collection[str]) -> bool:
    return "abstract" not in fields and "text" not in fields


def delimited_rows(lines: Iterator[str], layout: tabular.Layout) -> Iterator[Record]:
    is_old_pubmed = bool(tabular.match_headings(layout.header, {"EntrezUID": ()}))
    packed = tabular.match_headings(layout.header, dict.fromkeys(_PACKED, ())) if is_old_pubmed else {}
    for row in tabular.split_rows(lines, layout._replace(places=layout.places | packed)):
        values = {field: cell for field, cell in row.cells.items() if cell}
        for column in packed:
            if match := _PACKED[column].search(row.cells[column][:2000]):
                values |= match.groupdict()
        yield values | {"reason": row.problem and f"line {row.line}: {row.problem}"}


@contextmanager
def open_parquet(stream: BinaryIO) -> Iterator[tuple[Collection[str], Iterator[Record]]]:
    """The fields that the file has, and its rows. It is copied to disk, because its index is at its end."""
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        allowed_bytes = limits.GROWTH_ALLOWANCE + limits.GROWTH * copy.tell()
        try:
            file = pq.ParquetFile(copy)
            names = file.schema_arrow.names
            columns = {field: names[at] for field, at in tabular.match_headings(names, HEADINGS).items()}
            if not tabular.has_all(columns, REQUIRED):
                raise InputError(f"its columns do not include {NEEDED}; rename them.")
            yield columns, _parquet_rows(file, columns, allowed_bytes)
        except (pa.ArrowException, OSError, OverflowError, LookupError, ValueError) as error:
            raise InputError(
                f"it is truncated or corrupt Parquet ({str(error)[:100]!r}); write the file again."
            ) from None


def _parquet_rows(file: pq.ParquetFile, columns: dict[str, str], allowed_bytes: int) -> Iterator[Record]:
    for group in range(file.num_row_groups):
        stored_bytes = file.metadata.row_group(group).total_byte_size
        if stored_bytes > allowed_bytes:
            raise limits.grows_too_much()
        # A dictionary can repeat one value of that size in every row, so read large groups in small steps.
        rows = min(max(4 * limits.RECORD_BYTES // max(stored_bytes, 1), 16), BATCH_ROWS)
        for batch in file.iter_batches(rows, [group], list(columns.values()), use_threads=False):
            if (allowed_bytes := allowed_bytes - batch.nbytes) < 0:
                raise limits.grows_too_much()
            yield from batch.select(list(columns.values())).rename_columns(list(columns)).to_pylist()
