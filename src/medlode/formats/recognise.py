"""Tells a file's format from how it starts, and reads it. A reader is imported only when it is needed."""

import io
import re
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO

import pyarrow as pa

from medlode.errors import InputError
from medlode.formats import tabular
from medlode.formats.readers import fields, tables
from medlode.formats.records import TITLES_ONLY, Columns, Notify, Record, as_batches
from medlode.formats.streams import naming, open_bytes, text_lines

_KNOWN = "MEDLINE XML or text, JSON Lines, CSV, TSV, Parquet, PubTator, BioC or JATS"
_MEDLINE_TEXT = re.compile(r"\s*(?i:PMID)\s*- ")
_JSON = re.compile(rb'\s*(\{|\[\s*[\[\]{])|([^\n]*\n){1,5}\{\s*"[^"]')  # perhaps after a few stray lines
_PUBTATOR = re.compile(r"[^\t|]+\|[taTA]\|")
_OTHER_FILES = {
    rb"PK\x03\x04.*\[Content_Types\]\.xml|\xd0\xcf\x11\xe0": "an Office file; save it as CSV UTF-8",
    rb"PK\x03\x04|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar": "an archive; unpack it first",
    rb"%PDF": f"a PDF; give citations as {_KNOWN}",
    rb"(?i)\s*<(!doctype )?html": "a web page; fetch the citations' own file",
    rb"\s*TY  - ": "RIS; save the citations in PubMed's format or as CSV",
}


def read_any(stream: BinaryIO, name: str, notify: Notify | None) -> Iterator[pa.Table]:
    @cache  # each message is given once
    def tell(message: str) -> None:
        if notify:
            notify(f"{name}: {message}")

    with naming(name):
        reader = open_bytes(stream)
        head = reader.peek()
        _refuse_other_files(head)
        if head.startswith(b"PAR1"):
            with tables.open_parquet(reader) as (columns, rows):
                yield from _from_rows(rows, name, tell, tables.lacks_abstracts(columns))
        elif re.match(rb"\s*<", head):
            yield from as_batches(_from_xml(reader, tell), name)
        elif _JSON.match(head):
            from medlode.formats.readers import json_text

            yield from _from_rows(json_text.rows(reader, tell), name, tell)
        else:
            yield from _from_text(reader, name, tell)


def _refuse_other_files(head: bytes) -> None:
    if not head:
        raise InputError("it is empty; fetch or save the file again.")
    for pattern, remedy in _OTHER_FILES.items():
        if re.match(pattern, head, re.DOTALL):
            raise InputError(f"it is {remedy}.")


def _from_rows(
    rows: Iterator[Record], name: str, tell: Notify, titles_only: bool = False
) -> Iterator[pa.Table]:
    if titles_only:
        tell("it has no abstracts, so only titles are tagged; for abstracts, save in PubMed's own format.")
    for batch in as_batches(fields.columns_of(rows, tell), name):
        yield batch.replace_schema_metadata(TITLES_ONLY) if titles_only else batch


def _from_xml(reader: io.BufferedReader, tell: Notify) -> Iterator[Columns]:
    from medlode.formats.readers import jats, medline_xml
    from medlode.formats.xml.prolog import open_xml

    prolog, body = open_xml(reader)
    if prolog.root in medline_xml.ROOTS:
        return medline_xml.read(body, prolog)
    if prolog.root in jats.ROOTS:
        return jats.read(body, prolog)
    if prolog.root == "collection":
        from medlode.formats.readers import bioc

        return fields.columns_of(bioc.xml_rows(body, tell), tell)
    raise InputError(f"it is XML with the root {prolog.root[:50]!r}; give citations as {_KNOWN}.")


def _from_text(reader: io.BufferedReader, name: str, tell: Notify) -> Iterator[pa.Table]:
    from medlode.formats.readers import medline_text, pubtator

    head, lines = tabular.peek_lines(text_lines(reader))
    layout = tabular.find_header(head, fields.HEADINGS, tables.REQUIRED)
    for line in head[: layout.first_line - 1] if layout else head:
        if _MEDLINE_TEXT.match(line):
            return _from_rows(medline_text.rows(lines), name, tell)
        if _PUBTATOR.match(line):
            return _from_rows(pubtator.rows(lines), name, tell)
    if layout is None:
        raise InputError(
            f"its format is not recognised; give {_KNOWN}, a table with a header that names {tables.NEEDED}."
        )
    return _from_rows(tables.delimited_rows(lines, layout), name, tell, tables.lacks_abstracts(layout.places))
