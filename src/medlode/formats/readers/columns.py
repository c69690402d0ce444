"""Turns columns of raw strings into the typed columns of a record."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.readers.fields import YEAR
from medlode.schemas import SECTIONS


def extracted(strings: pa.Array, pattern: str) -> pa.Array:
    """The pattern's one group, `(?P<value>...)`, where it matches, else null."""
    return pc.struct_field(pc.extract_regex(strings, pattern), "value")


def whole_numbers(strings: pa.Array, kind: pa.DataType) -> pa.Array:
    """Null for whatever is not a positive number that fits `kind`."""
    more_digits = 17 if kind == pa.int64() else 8
    return extracted(strings, rf"^0*(?P<value>[1-9]\d{{0,{more_digits}}})$").cast(kind)


def years(strings: pa.Array) -> pa.Array:
    """The first year in free text, such as "1998 Dec-1999 Jan"."""
    return extracted(strings, YEAR).cast(pa.int32())


def dates(years: pa.Array, months: pa.Array, days: pa.Array) -> pa.Array:
    """Null for a day that the calendar does not have."""
    year, month, day = (
        whole_numbers(part, pa.int32()).fill_null(0).to_numpy().astype(np.int64)
        for part in (years, months, days)
    )
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = first.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (year > 0) & (year < 10_000) & (month > 0) & (month <= 12) & (date.astype(first.dtype) == first)
    return pa.array(date.astype(np.int32), mask=~valid).cast(pa.date32())


def joined_sections(texts: pa.ListArray, labels: pa.Array) -> dict[str, pa.Array]:
    """`abstract` and `sections`, from each record's section texts and a label (or null) for every text.

    An abstract that is one section without a label is not structured, and has no sections.
    """
    offsets = texts.offsets.to_numpy()
    counts = np.diff(offsets)
    lengths = pc.utf8_length(texts.values).to_numpy()
    before = np.concatenate([[0], np.cumsum(lengths + 1)])
    starts = (before[:-1] - np.repeat(before[offsets[:-1]], counts)).astype(np.int32)
    sections = pa.StructArray.from_arrays(
        [labels, starts, starts + lengths], fields=list(SECTIONS.value_type)
    )
    keep = (np.repeat(counts, counts) > 1) | labels.is_valid().to_numpy(zero_copy_only=False)
    kept_offsets = np.concatenate([[0], np.cumsum(keep)])[offsets].astype(np.int32)
    return {
        "abstract": pc.binary_join(texts, " "),
        "sections": pa.ListArray.from_arrays(kept_offsets, sections.filter(keep)),
    }
