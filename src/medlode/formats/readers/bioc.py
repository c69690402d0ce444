"""The title and abstract of BioC documents. Passages keep their text, so that users' own offsets hold."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from lxml import etree

from medlode.errors import InputError
from medlode.formats.readers.fields import id_values, sectioned
from medlode.formats.records import Notify, Record
from medlode.formats.streams import RecordMeter

_INFONS = {
    "article-id_pmid": "pmid",
    "article-id_pmc": "pmcid",
    "article-id_doi": "doi",
    **{field: field for field in ("pmid", "pmcid", "doi", "year", "journal")},
}


def xml_rows(body: BinaryIO, notify: Notify) -> Iterator[Record]:
    meter = RecordMeter(body)
    documents = etree.iterparse(
        meter,
        tag="{*}document",
        encoding="utf-8",
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for _, element in documents:
            yield row(_as_json(element), notify)
            meter.reset()
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"its XML is truncated, malformed or past a limit ({error.msg!r}); repair it or fetch it again."
        ) from None


def _as_json(element: Any) -> Record:
    return {
        "id": element.findtext("{*}id"),
        "text": "".join(text for child in element.iterchildren("{*}text") for text in child.itertext()),
        "infons": {infon.get("key", ""): infon.text for infon in element.iterchildren("{*}infon")},
        "passages": [_as_json(child) for child in element.iterchildren("{*}passage")],
        "sentences": [_as_json(child) for child in element.iterchildren("{*}sentence")],
    }


def row(document: Record, notify: Notify) -> Record:
    """The fields of a document, given in the shape of BioC JSON."""
    try:
        return _described(document) | _text(document["passages"], notify)
    except (TypeError, AttributeError, LookupError):
        return id_values(document.get("id")) | {"reason": "it is not shaped like a BioC document"}


def _infons(item: Record) -> Record:
    return {key.lower(): value for key, value in (item.get("infons") or {}).items()}


def _described(document: Record) -> Record:
    infons: Record = {}
    for item in document["passages"][:1]:
        infons |= _infons(item)
    infons |= _infons(document) | {
        key: document[key] for key in ("pmid", "pmcid", "journal") if document.get(key)
    }
    values = {field: infons[key] for key, field in _INFONS.items() if infons.get(key)}
    if values.get("journal") and isinstance(values["journal"], str):
        values["journal"] = _journal(values["journal"])
    doc_id = document.get("id")
    if "pmcid" in values and str(doc_id).removeprefix("PMC") == str(values["pmcid"]).removeprefix("PMC"):
        doc_id = "PMC" + str(doc_id).removeprefix("PMC")  # PMC's own files drop the prefix
    return id_values(doc_id) | values


def _journal(citation: str) -> str:
    """PubTator gives a whole citation, such as "Cancer Res. 2010 Jun 15;70(12)"."""
    return re.split(r"[.;] ?(?=[12]\d{3}\b.*[;:])", citation[:1000])[0]


def _text(passages: list[Record], notify: Notify) -> Record:
    titles: list[str] = []
    abstract: list[tuple[str | None, str]] = []
    others: list[tuple[str | None, str]] = []
    label, is_full_text = None, False
    for passage in passages:
        infons = _infons(passage)
        kind, section = (str(infons.get(key) or "").lower() for key in ("type", "section_type"))
        text = passage.get("text") or " ".join(part["text"] for part in passage.get("sentences") or ())
        is_full_text |= bool(section)
        if kind in ("title", "front") and not titles and section in ("", "title"):
            titles.append(text)
        elif kind.startswith("abstract_title"):
            label = text
        elif kind == "abstract" or section == "abstract":
            abstract.append((label, text))
            label = None
        else:
            others.append((None, text))
    if others and (abstract or is_full_text):
        notify("only titles and abstracts are read; the rest of the full text is left out.")
        others = []
    return {"title": "".join(titles), **sectioned(abstract or others)}
