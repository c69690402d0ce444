"""A record from the named values of a table's row or a JSON object, however they are spelled and typed."""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from medlode.formats import limits
from medlode.formats.records import Columns, Notify, Record, as_columns

HEADINGS = {
    "pmid": ("PubMed ID", "EntrezUID"),
    "doc_id": ("document id",),
    "id": (),
    "title": ("article title",),
    "abstract": ("abstract text", "abstract note"),
    "text": (),
    "version": (),
    "sections": (),
    "year": ("publication year", "pub year"),
    "entrez_date": ("create date",),
    "journal": ("journal/book", "source title", "journal title"),
    "doi": (),
    "pmcid": ("pmc",),
    "languages": ("language",),
    "publication_types": ("publication type",),
    "mesh": ("mesh terms",),
    "keywords": (),
    "retracted": (),
}
IDS = ("pmid", "doc_id", "id")
TEXTS = ("title", "abstract", "text")
YEAR = r"(?:^|\D)(?P<value>[12]\d{3})(?:\D|$)"

_PLACEHOLDERS = {
    "",
    "-",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "<na>",
    "\\n",
    "#n/a",
    "#ref!",
    "#value!",
    "#div/0!",
}
_PMID = re.compile(r"(?:PMID\W*|')?0*([1-9]\d{0,17}|[1-9]\d{0,2}(?:[,.'’\s]\d{3}){1,5})(?:[.,]00?)?", re.I)
_OTHER_ID = re.compile(r"(?=\D*\d)(?:[A-Za-z]|10\.\d+/)\S+")  # a PMCID, DOI or the like among the PMIDs
_NAMED_MONTHS = ("%Y %b %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")


def is_missing(value: Any) -> bool:
    """Whether a value is null, or one of the ways in which tables write null."""
    if isinstance(value, str):
        return len(value) < 20 and value.strip().lower() in _PLACEHOLDERS
    return value is None or value != value


def columns_of(rows: Iterable[Mapping[str, Any]], notify: Notify) -> Iterator[Columns]:
    """Rows have the fields of `HEADINGS`, and a `reason` if their reader could not make sense of them."""
    reported = set()

    def unreadable(field: str, value: Any) -> None:
        if field not in reported:
            reported.add(field)
            hint = "; write dates as YYYY-MM-DD" if field == "entrez_date" else ""
            notify(f"{field} is left empty where it is unclear, as in {reprlib.repr(value)}{hint}.")

    return as_columns(_record(row, unreadable) for row in rows)


def _record(values: Mapping[str, Any], unreadable: Callable[[str, Any], None]) -> Record:
    """A citation, or a reject. A value that is not needed and cannot be read is left out and reported."""
    record: Record = {}
    try:
        record["doc_id"], record["pmid"] = _identity(values)
        if values.get("reason"):
            raise ValueError
        record |= _texts(values)
    except ValueError as error:
        return record | {"reason": values.get("reason") or str(error)}
    for field, value in values.items():
        if field in _READERS and not is_missing(value):
            try:
                record[field] = _READERS[field](value)
            except (ValueError, TypeError, LookupError, AttributeError):
                unreadable(field, value)
    if record["pmid"] is None:
        record.pop("version", None)  # it is a PMID's version, and means something else in other tables
    if record.get("sections") and record["sections"][-1]["end_char"] > len(record["abstract"]):
        unreadable("sections", record.pop("sections"))
    return record


def _identity(values: Mapping[str, Any]) -> tuple[str, int | None]:
    given = {field: values[field] for field in IDS if not is_missing(values.get(field))}
    if "pmid" in given:
        written = _scalar(given.pop("pmid"), "pmid")
        if pmid := _pmid(written):
            return str(pmid), pmid
        if not given and not _OTHER_ID.fullmatch(written):
            raise ValueError(f"its pmid, {written!r}, is not a whole number written in full")
        if not given:
            return written, None
    if not given:
        raise ValueError("it has no pmid, doc_id or id")
    return _scalar(next(iter(given.values())), "id"), None


def _pmid(written: str) -> int | None:
    """A PMID as spreadsheets and people write it, unless digits were lost, as in 1.23E+07."""
    written = unicodedata.normalize("NFKC", written)
    if match := _PMID.fullmatch(written):
        return int(re.sub(r"\D", "", match[1]))
    match = re.fullmatch(r"([1-9])[.,](\d{1,17})E\+?0?(\d\d?)", written, re.I)
    return int(match[1] + match[2]) if match and len(match[2]) == int(match[3]) else None


def _scalar(value: Any, field: str) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # a column of integers with gaps, as pandas saves it
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise ValueError(f"its {field} is neither text nor a number")
    text = _unicode(str(value).strip(), field)
    if not 0 < len(text) <= limits.ID_CHARACTERS or re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError(
            f"its {field} is blank, over {limits.ID_CHARACTERS} characters or has a control character"
        )
    return text


def _texts(values: Mapping[str, Any]) -> Record:
    texts = {field: value for field in TEXTS if (value := values.get(field)) is not None and value == value}
    if not texts:
        raise ValueError("it has no title, abstract or text")
    title, abstract = texts.get("title", ""), texts.get("abstract") or texts.get("text", "")
    return {"title": _unicode(title, "title"), "abstract": _unicode(abstract, "abstract")}


def _unicode(value: Any, field: str = "value") -> str:
    try:
        if isinstance(value, bytes):
            return value.decode()
        if not isinstance(value, str):
            raise ValueError(f"its {field} is not text")
        if not value.isascii():
            value.encode()
    except UnicodeError:
        raise ValueError(f"its {field} is not valid UTF-8") from None
    return value


def _name(value: Any) -> str:
    return _unicode(value).strip()


def _names(value: Any) -> list[str]:
    names = value if isinstance(value, list) else value.split(";")
    return list(filter(None, map(_name, names)))


def _version(value: Any) -> int:
    if not 0 < (version := int(_scalar(value, "version"))) < 2**31:
        raise ValueError
    return version


def _year(value: Any) -> int:
    if not (match := re.search(YEAR, re.sub(r"^([12])[,.'’\s](?=\d{3}\b)", r"\1", str(value).strip()))):
        raise ValueError
    return int(match["value"])


def _date(value: Any) -> date:
    """Only a date that has one reading: 03/04/2020 has two."""
    text = str(value).strip()
    if match := re.match(r"(\d{4})[-/. ]?(\d\d?)[-/. ]?(\d\d?)(?![\d])", text):
        return date(*map(int, match.groups()))
    if match := re.match(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})\b", text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second:
            return date(year, second, first)
        if second > 12:
            return date(year, first, second)
    for spelling in _NAMED_MONTHS:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-,. ]+", " ", text), spelling).date()
    raise ValueError


def _pmcid(value: Any) -> str:
    return "PMC" + _scalar(value, "pmcid").upper().removeprefix("PMC")


def _flag(value: Any) -> bool:
    words = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
    return words[str(value).strip().lower()]


def _mesh(value: Any) -> list[Record]:
    """Our own structures, or headings as MEDLINE writes them: "Asthma/*drug therapy"."""
    return [
        {
            "id": item.get("id") and _name(item["id"]),
            "name": _name(item["name"]),
            "major": bool(item.get("major")),
        }
        if isinstance(item, dict)
        else {"id": None, "name": _name(item.partition("/")[0]).lstrip("*"), "major": "*" in item}
        for item in (value if isinstance(value, list) else _names(value))
    ]


def _sections(value: Any) -> list[Record]:
    sections, reached = [], 0
    for section in value:
        label, start, end = section.get("label"), section["start_char"], section["end_char"]
        if not (type(start) is type(end) is int and reached <= start < end):
            raise ValueError
        sections.append(
            {"label": None if label is None else _name(label), "start_char": start, "end_char": end}
        )
        reached = end
    return sections


_READERS: dict[str, Callable[[Any], Any]] = {
    "version": _version,
    "sections": _sections,
    "year": _year,
    "entrez_date": _date,
    "journal": _name,
    "doi": _name,
    "pmcid": _pmcid,
    "languages": _names,
    "publication_types": _names,
    "mesh": _mesh,
    "keywords": _names,
    "retracted": _flag,
}


def sectioned(parts: list[tuple[str | None, str]]) -> Record:
    """`abstract` and `sections`, from labelled texts: `columns.joined_sections` for a single record."""
    parts = [part for part in parts if part[1]]
    sections, start = [], 0
    for label, text in parts:
        sections.append({"label": label, "start_char": start, "end_char": start + len(text)})
        start += len(text) + 1
    is_structured = len(parts) > 1 or any(label for label, _ in parts)
    return {"abstract": " ".join(text for _, text in parts), "sections": sections if is_structured else []}


def id_values(doc_id: Any) -> Record:
    """The id of a format that is made for PubMed, where a number is a PMID."""
    return {"pmid" if re.fullmatch(r"\s*[1-9][0-9]{0,8}\s*", str(doc_id)) else "doc_id": doc_id}
