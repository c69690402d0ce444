"""MEDLINE text, which PubMed saves as "PubMed format" and as `.nbib`."""

import re
from collections.abc import Iterable, Iterator

from medlode.formats import limits
from medlode.formats.readers.fields import sectioned
from medlode.formats.records import Record

_TAG = re.compile(r"\ufeff? {0,4}([A-Z][A-Z0-9]{1,3}|(?i:pmid))[ \t]*-(?: |\t|$)")

# This format writes a structured abstract's labels into its text, in capitals, at the start of a sentence.
_LABEL = re.compile(r"(?:^|(?<=[.?!)\]%\"'”]) )([A-Z][A-Z0-9 ,/&()'?-]{1,80}): ")
_HEADING_WORD = re.compile(
    r"\b(AIM|GOAL|CASE|DESIGN|RESULT|METHOD|PURPOSE|SETTING|CONTEXT|SUBJECT|PATIENT|FUNDING|SUMMARY|OUTCOME|ANIMAL"
    r"|SAMPLE|STUDY|DATA|LEVEL|KEY|TRIAL|REVIEW|FINDING|MEASURE|IMPACT|LESSON)S?\b|[A-Z]{8}"
)

Fields = dict[str, list[str]]


def rows(lines: Iterable[str]) -> Iterator[Record]:
    for fields in _records(lines):
        first = {tag: values[0] for tag, values in fields.items()}
        is_english = first.get("OABL", "eng") == "eng"
        yield {
            "pmid": first.get("PMID"),
            "version": first.get("VID"),
            "title": first.get("TI") or first.get("BTI", ""),
            **sectioned(_sections(first.get("AB") or (first.get("OAB", "") if is_english else ""))),
            "year": first.get("DP"),
            "entrez_date": _marked(fields, "PHST", "[entrez]") or first.get("CRDT") or first.get("EDAT"),
            "journal": first.get("JT") or first.get("TA"),
            "doi": _marked(fields, "AID", "[doi]") or _marked(fields, "LID", "[doi]"),
            "pmcid": first.get("PMC"),
            "languages": fields.get("LA"),
            "publication_types": fields.get("PT"),
            "mesh": fields.get("MH"),
            "keywords": fields.get("OT"),
            "retracted": "RIN" in fields,
        }


def _records(lines: Iterable[str]) -> Iterator[Fields]:
    """Each record's values by tag. A record starts at its PMID, so blank lines may be missing or stray."""
    record: list[tuple[str, list[str]]] = []
    size, after_blank, has_title = 0, False, False
    for line in lines:
        if (size := size + len(line)) > limits.RECORD_BYTES:
            raise limits.record_too_large()
        if match := _TAG.match(line := line.rstrip()):
            tag = match[1].upper()
            lacks_its_pmid = has_title and (tag == "TI" or (tag == "OWN" and after_blank))
            if record and (tag == "PMID" or lacks_its_pmid):
                yield _joined(record)
                record, size, has_title = [], 0, False
            record.append((tag, [line[match.end() :].strip()]))
            has_title |= tag == "TI"
        elif record and line and (line[0].isspace() or not after_blank):
            record[-1][1].append(line.strip())
        after_blank = not line
    if record:
        yield _joined(record)


def _joined(record: list[tuple[str, list[str]]]) -> Fields:
    fields: Fields = {}
    for tag, lines in record:
        fields.setdefault(tag, []).append(" ".join(lines).strip())
    return fields


def _marked(fields: Fields, tag: str, mark: str) -> str | None:
    return next(
        (value.removesuffix(mark).strip() for value in fields.get(tag, ()) if value.endswith(mark)), None
    )


def _sections(abstract: str) -> list[tuple[str | None, str]]:
    parts: list[tuple[str | None, str]] = []
    label, start = None, 0
    for match in _LABEL.finditer(abstract):
        if _HEADING_WORD.search(match[1]):
            parts.append((label, abstract[start : match.start()]))
            label, start = match[1], match.end()
    return [*parts, (label, abstract[start:])]
