"""Readers of the relation corpora that people labelled."""

import csv
from itertools import combinations
from pathlib import Path

from lxml import etree

from medlode.formats.corpora import loctext, read_corpus
from medlode.formats.relations.document import PairDocument
from medlode.labelled import Label

_GENIA_PROTEINS = ("Protein_molecule", "Protein_family_or_group", "Protein_complex")
_TYPES = {
    **dict.fromkeys(("protein", "geneorgeneproduct"), "gene"),
    "chemicalentity": "chemical",
    "diseaseorphenotypicfeature": "disease",
}


def _parse_xml(path: Path) -> etree._Element:
    return etree.parse(path, etree.XMLParser(resolve_entities=False)).getroot()


def _retyped(label: Label) -> Label:
    kind = label.type.lower()
    return Label(label.passage, label.start_char, label.end_char, _TYPES.get(kind, kind), label.ids)


def read_pubtator(path: Path) -> list[PairDocument]:
    """BC5CDR, BioRED and their like, which relate ids and not mentions."""
    return [
        PairDocument(d.doc_id, d.title, d.abstract, list(map(_retyped, d.labels)), relations=d.relations)
        for d in read_corpus(path, "pubtator")
    ]


def read_loctext(folder: Path) -> list[PairDocument]:
    documents = []
    for source, related in loctext.read_with_pairs(folder):
        pairs = {(source.labels.index(a), source.labels.index(b)): True for a, b in related}
        labels = list(map(_retyped, source.labels))
        documents.append(PairDocument(source.doc_id, source.title, source.abstract, labels, pairs=pairs))
    return documents


def _entity_spans(sentence: etree._Element) -> dict[str, tuple[int, int]]:
    """Each entity's span. One in several pieces, as in "cyclin A and B1", is the last piece of its own."""
    pieces = {
        entity.attrib["id"]: [
            (int(start), int(end))
            for start, end in (piece.split("-") for piece in entity.attrib["charOffset"].split(","))
        ]
        for entity in sentence.iter("entity")
    }
    spans = {}
    for name, own in pieces.items():
        others = [piece for other in pieces if other != name for piece in pieces[other]]
        free = [(start, end) for start, end in own if not any(a < end and start < b for a, b in others)]
        spans[name] = (free or own)[-1]
    return spans


def read_interaction_xml(path: Path) -> list[PairDocument]:
    """The common XML of AIMed, BioInfer and LLL."""
    documents = []
    for element in _parse_xml(path).iter("document"):
        document = PairDocument(element.get("origId") or element.attrib["id"], "", "")
        for sentence in element.iter("sentence"):
            origin = document.add_sentence(sentence.attrib["text"])
            places = {}
            for name, (start, end) in _entity_spans(sentence).items():
                places[name] = len(document.labels)
                document.labels.append(Label("abstract", origin + start, origin + end, "gene"))
            for interaction in sentence.iter("interaction"):
                document.pairs[places[interaction.attrib["e1"]], places[interaction.attrib["e2"]]] = True
        documents.append(document)
    return documents


def read_euadr(path: Path) -> list[PairDocument]:
    """EU-ADR's target-disease pairs. Positive and speculative ones count; negative and false ones do not."""
    documents: dict[str, PairDocument] = {}
    origins: dict[tuple[str, str], int] = {}
    with path.open(encoding="latin-1", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            pmid, text = row["PMID"], row["SENTENCE"]
            document = documents.setdefault(pmid, PairDocument(pmid, "", "", exhaustive=False))
            if (pmid, text) not in origins:
                origins[pmid, text] = document.add_sentence(text)
            places = []
            for entity, kind in (("ENTITY1", "gene"), ("ENTITY2", "disease")):
                start, end = (origins[pmid, text] + int(row[f"{entity}_{edge}"]) for edge in ("INI", "END"))
                label = Label("abstract", start, end, kind)
                if label not in document.labels:
                    document.labels.append(label)
                places.append(document.labels.index(label))
            document.pairs[places[0], places[1]] = row["ASSOCIATION_TYPE"] in ("PA", "SA")
    return list(documents.values())


def _spans_within(element: etree._Element, start: int) -> dict[etree._Element, tuple[int, int]]:
    """Where each descendant lies in the element's text, which begins at `start`."""
    spans: dict[etree._Element, tuple[int, int]] = {}
    at = start + len(element.text or "")
    for child in element:
        end = at + len("".join(child.itertext()))
        spans |= {child: (at, end), **_spans_within(child, at)}
        at = end + len(child.tail or "")
    return spans


def _add_event(document: PairDocument, event: etree._Element, proteins: dict[str, int]) -> None:
    """Record the pairs of an event of the document's last sentence."""
    kind, clue = event.find("type").get("class", ""), event.find("clue")
    themes, causes = (
        [proteins[name] for part in event.iter(role) for name in part.attrib.values() if name in proteins]
        for role in ("theme", "cause")
    )
    origin = document.sentences[-1][0]
    pairs: list[tuple[int, int]] = []
    if kind == "Binding":
        pairs = list(combinations(themes, 2))
    elif kind.startswith("Protein_amino_acid_"):
        pairs = [(cause, theme) for cause in causes for theme in themes]
    elif kind == "Localization" and "".join(clue.itertext()) == document.abstract[origin:]:
        for part, span in _spans_within(clue, origin).items():
            if part.tag == "clueLoc":
                label = Label("abstract", *span, "location")
                if label not in document.labels:
                    document.labels.append(label)
                pairs += [(theme, document.labels.index(label)) for theme in themes]
    if event.get("assertion") != "non-exist":
        document.pairs |= dict.fromkeys(pairs, True)


def read_genia_events(folder: Path) -> list[PairDocument]:
    """GENIA's binding and modification events as protein pairs, and its localizations."""
    documents = []
    for path in sorted(folder.rglob("*.xml")):
        document = PairDocument(path.stem, "", "")
        proteins: dict[str, int] = {}
        for element in _parse_xml(path).iter("sentence", "event"):
            if element.tag == "event":
                _add_event(document, element, proteins)
                continue
            proteins = {}
            origin = document.add_sentence("".join(element.itertext()))
            for term, span in _spans_within(element, origin).items():
                if term.get("sem") in _GENIA_PROTEINS:
                    proteins[term.get("id")] = len(document.labels)
                    document.labels.append(Label("abstract", *span, "gene"))
        documents.append(document)
    return documents
