"""Text with its mentions marked, for a terminal or a page. Whatever the text holds stays text."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby, pairwise
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from medlode.query.documents import Mention

# Per type: a terminal's colour, and a hue on a page.
COLOURS = {
    "chemical": ("cyan", 205),
    "gene": ("green", 140),
    "disease": ("red", 355),
    "species": ("yellow", 38),
    "location": ("magenta", 275),
}
OTHER_COLOUR = ("blue", 175)

_PAGES = {
    "MESH": "https://meshb.nlm.nih.gov/record/ui?ui=",
    "CHEBI": "https://www.ebi.ac.uk/chebi/searchId.do?chebiId=CHEBI:",
    "NCBIGene": "https://www.ncbi.nlm.nih.gov/gene/",
    "NCBITaxon": "https://www.ncbi.nlm.nih.gov/Taxonomy/Browser/wwwtax.cgi?id=",
    "SGD": "https://www.yeastgenome.org/locus/",
    "GO": "https://amigo.geneontology.org/amigo/term/GO:",
    **{prefix: f"https://bioregistry.io/{prefix.lower()}:" for prefix in ("HGNC", "MGI", "MONDO", "DOID")},
}


def hue(type: str) -> int:
    return COLOURS.get(type, OTHER_COLOUR)[1]


def concept_url(concept_id: str | None) -> str | None:
    """The concept's page at its vocabulary, if that is one of the public ones."""
    prefix, _, local = (concept_id or "").partition(":")
    return _PAGES[prefix] + quote(local, safe="") if prefix in _PAGES and local else None


def document_url(doc_id: str) -> str | None:
    if re.fullmatch(r"[0-9]+", doc_id):
        return f"https://pubmed.ncbi.nlm.nih.gov/{doc_id}/"
    if re.fullmatch(r"PMC[0-9]+", doc_id):
        return f"https://pmc.ncbi.nlm.nih.gov/articles/{doc_id}/"
    return f"https://doi.org/{quote(doc_id)}" if re.match(r"10\.[0-9]+/", doc_id) else None


def pieces(
    text: str, mentions: Iterable["Mention"], start: int = 0, end: int | None = None
) -> Iterator[tuple[str, "Mention | None"]]:
    """Cut `text[start:end]` into runs, each with the shortest mention that covers it."""
    end = len(text) if end is None else end
    waiting = [mention for mention in mentions if mention.start_char < end and mention.end_char > start]
    waiting.sort(key=lambda mention: mention.start_char)
    edges = {min(max(at, start), end) for mention in waiting for at in (mention.start_char, mention.end_char)}
    waiting.reverse()
    runs = []
    covering: list[Mention] = []
    for first, last in pairwise(sorted({start, end, *edges})):
        while waiting and waiting[-1].start_char <= first:
            covering.append(waiting.pop())
        covering = [mention for mention in covering if mention.end_char > first]
        shortest = min(covering, key=lambda mention: mention.end_char - mention.start_char, default=None)
        runs.append((text[first:last], shortest))
    for mention, group in groupby(runs, key=lambda run: run[1]):
        yield "".join(run[0] for run in group), mention


def to_html(runs: Iterable[tuple[str, "Mention | None"]]) -> str:
    """Styles are inline, so that a notebook needs no style sheet."""
    parts = []
    for text, mention in runs:
        html = escape(text)
        if mention:
            tip = " · ".join(filter(None, (mention.type, mention.name, mention.concept_id)))
            style = f"background:hsl({hue(mention.type)} 80% 55%/.22);color:inherit;border-radius:3px"
            html = f'<mark style="{style}" title="{escape(tip)}">{html}</mark>'
            if url := concept_url(mention.concept_id):
                html = f'<a href="{escape(url)}" style="color:inherit;text-decoration:none">{html}</a>'
        parts.append(html)
    return "".join(parts)
