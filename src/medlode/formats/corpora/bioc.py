"""BioC XML and JSON. A title passage comes first if there is one; the other passages make the abstract."""

import io
import json
from pathlib import Path
from typing import Any

from bioc import biocjson, biocxml
from lxml import etree

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, bare_id, read_text, split_ids
from medlode.labelled import Label, LabelledDocument

_ID_KEYS = ("identifier", "mesh", "ncbi gene", "ncbi gene identifier", "concept_id", "cui")
_ARGUMENT_KEYS = (("entity1", "entity2"), ("chemical", "disease"))


def _infons(item: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in item.infons.items()}


def _parse(path: Path) -> list[Any]:
    text = read_text(path).lstrip()
    try:
        if text.startswith("<"):
            return biocxml.load(io.BytesIO(text.encode())).documents
        content = json.loads(text)
        documents = []
        for item in content if isinstance(content, list) else [content]:
            documents += item.get("documents", item.get("PubTator3", [item]))
        return [biocjson.decoder.parse_doc({"infons": {}, "relations": [], **item}) for item in documents]
    except (ValueError, LookupError, TypeError, AttributeError, etree.LxmlError) as error:
        raise InputError(
            f"{path} is not valid BioC ({type(error).__name__}: {error}); export it again."
        ) from None


def _convert(source: Any, where: str, labeller: Labeller) -> LabelledDocument:
    document = LabelledDocument(bare_id(str(source.id)), "", "")
    annotations = list(source.annotations)
    origins = []  # per piece of text: its BioC offset, our passage, and its start within that
    for number, passage in enumerate(source.passages):
        is_title = number == 0 and str(_infons(passage).get("type")).lower() in ("title", "front")
        name = "title" if is_title else "abstract"
        for piece in [passage] if passage.text else passage.sentences:
            before = getattr(document, name) + " " if getattr(document, name) else ""
            setattr(document, name, before + (piece.text or ""))
            origins.append((piece.offset, name, len(before)))
        for piece in (passage, *passage.sentences):
            annotations += piece.annotations
    for annotation in annotations:
        if not annotation.locations or not origins:
            continue  # an index term of the whole document
        span, infons = annotation.total_span, _infons(annotation)
        if span.length == 0:
            continue
        offset, name, start = max((o for o in origins if o[0] <= span.offset), default=origins[0])
        start += span.offset - offset
        ids = split_ids(next((str(infons[key]) for key in _ID_KEYS if infons.get(key)), ""))
        label = Label(name, start, start + span.length, infons.get("type", "entity"), ids)
        quoted = annotation.text if len(annotation.locations) == 1 else None
        labeller.add(document, label, quoted, f"{where}, annotation {annotation.id}")
    for infons in map(_infons, source.relations):
        kind = infons.get("type") or infons.get("relation", "")
        document.relations += [
            (kind, infons[a], infons[b]) for a, b in _ARGUMENT_KEYS if {a, b} <= set(infons)
        ]
    return document


def read(path: Path) -> list[LabelledDocument]:
    labeller = Labeller()
    documents = [_convert(source, f"{path}, document {source.id}", labeller) for source in _parse(path)]
    labeller.finish()
    return documents
