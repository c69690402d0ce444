"""Which documents a question is about, by their dates and whether they were retracted."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from medlode.errors import UsageError

_NUMERIC_DATE = re.compile(r"(\d{4})(?:[-/. ]?(\d\d?)(?:[-/. ]?(\d\d?))?)?(?:[T ]\d\d:.*)?")
_NAMED_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d")


def parse_years(value: int | str | tuple[int | None, int | None]) -> tuple[int | None, int | None]:
    """The first and last year of `2020`, `2015-2020`, `2015-` or `-2020`."""
    if isinstance(value, tuple):
        return value[0], value[1]
    match = re.fullmatch(r"(\d{4})?\s*(-|–|:|\.\.|to)?\s*(\d{4})?", str(value).strip())
    if not match or not (match[1] or match[3]) or (match[3] and not match[2]):
        raise UsageError(f"{value!r} is not a year or a range of years; write 2020, 2015-2020 or 2015-.")
    first, last = (int(year) if year else None for year in (match[1], match[3] if match[2] else match[1]))
    if first and last and first > last:
        raise UsageError(f"The years {value} run backwards; write {last}-{first}.")
    return first, last


def parse_date(value: date | str, last: bool = False) -> date:
    """A year or a month alone stands for its first day, or with `last` for its last."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    text = str(value).strip()
    if match := _NUMERIC_DATE.fullmatch(text):
        year, month = int(match[1]), int(match[2] or (12 if last else 1))
        try:
            return date(year, month, int(match[3] or (calendar.monthrange(year, month)[1] if last else 1)))
        except ValueError:
            raise UsageError(
                f"{text} is not a day of the calendar; write year, month, day: 2024-03-31."
            ) from None
    for layout in _NAMED_DATES:
        try:
            return datetime.strptime(re.sub(r"[-,./ ]+", " ", text), layout).date()
        except ValueError:
            continue
    raise UsageError(f"{text!r} is not a clear date; write the year first, as in 2024-03-31.")


@dataclass(frozen=True)
class Filters:
    """All bounds are inclusive. A document without the date that is asked about fails."""

    years: tuple[int | None, int | None] = (None, None)
    entered: tuple[date | None, date | None] = (None, None)
    retracted: bool = False  # whether retracted papers pass

    @classmethod
    def of(
        cls,
        year: int | str | tuple[int | None, int | None] | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        retracted: bool = False,
    ) -> "Filters":
        first = None if since is None else parse_date(since)
        last = None if until is None else parse_date(until, last=True)
        if first and last and first > last:
            raise UsageError(f"No date is both since {first} and until {last}; swap the two.")
        return cls((None, None) if year is None else parse_years(year), (first, last), retracted)

    @property
    def dated(self) -> bool:
        return bool(self._bounds)

    @property
    def _bounds(self) -> dict[str, tuple]:
        columns = {"year": self.years, "entrez_date": self.entered}
        return {column: bounds for column, bounds in columns.items() if bounds != (None, None)}

    @property
    def columns(self) -> list[str]:
        return ["doc_id", "retracted", *self._bounds]

    def apply(self, documents: pa.Table) -> pa.Table:
        if not self.retracted:
            documents = documents.filter(pc.invert(documents["retracted"].fill_null(False)))
        for column, bounds in self._bounds.items():
            for compare, bound in zip((pc.greater_equal, pc.less_equal), bounds, strict=True):
                if bound is not None:
                    documents = documents.filter(compare(documents[column], bound))
        return documents
