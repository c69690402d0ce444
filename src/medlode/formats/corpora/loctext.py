"""LocText, as tagtog saves it: a folder with `html/NAME.plain.html` and `annjson/NAME.ann.json`."""

import json
from pathlib import Path

from lxml import html

from medlode.errors import InputError
from medlode.formats.corpora.labels import Labeller, read_text, split_ids
from medlode.labelled import Label, LabelledDocument

_PASSAGES = {"s1h1": "title", "s2p1": "abstract"}
# The files give only these codes. The names are those of the corpus's paper.
_TYPES = {"e_1": "protein", "e_2": "location", "e_3": "organism"}
_PROTEIN_LOCATION = "r_5"

Pairs = list[tuple[Label, Label]]


def _read_document(path: Path, labeller: Labeller) -> tuple[LabelledDocument, Pairs]:
    name = path.name.removesuffix(".ann.json")
    page = html.fromstring(read_text(path.parent.with_name("html") / f"{name}.plain.html"))
    title, abstract = (str(page.get_element_by_id(part).text_content()) for part in _PASSAGES)
    document = LabelledDocument(name.rpartition("-")[2], title, abstract)
    content = json.loads(read_text(path))
    labels = {}
    for entity in content["entities"]:
        if entity["classId"] not in _TYPES:
            continue
        part, start, text = entity["part"], entity["offsets"][0]["start"], entity["offsets"][0]["text"]
        ids = ",".join(link["source"]["id"] or "" for link in entity["normalizations"].values())
        label = Label(_PASSAGES[part], start, start + len(text), _TYPES[entity["classId"]], split_ids(ids))
        if labeller.add(document, label, text, str(path)):
            labels[f"{part}|{start},{start + len(text)}"] = label
    pairs = []
    for relation in content["relations"]:
        if relation["classId"] == _PROTEIN_LOCATION and all(key in labels for key in relation["entities"]):
            first, second = (labels[key] for key in relation["entities"])
            pairs.append((first, second) if second.type == "location" else (second, first))
    stated = (
        ("localization", a, b) for protein, location in pairs for a in protein.ids for b in location.ids
    )
    document.relations = list(dict.fromkeys(stated))
    return document, pairs


def read_with_pairs(folder: Path) -> list[tuple[LabelledDocument, Pairs]]:
    """Each document with its related (protein, location) mentions, which its `relations` give only by id."""
    labeller = Labeller()
    documents = []
    for path in sorted(folder.glob("annjson/*.ann.json")):
        try:
            documents.append(_read_document(path, labeller))
        except (ValueError, LookupError, TypeError, html.etree.LxmlError) as error:
            raise InputError(
                f"{path} is not a LocText file ({error!r}); download the corpus again."
            ) from None
    labeller.finish()
    return documents


def read(path: Path) -> list[LabelledDocument]:
    return [document for document, _ in read_with_pairs(path)]
