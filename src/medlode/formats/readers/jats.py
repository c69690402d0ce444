"""The title, abstract and front matter of JATS articles, as PMC and publishers give them."""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.readers.columns import joined_sections, whole_numbers, years
from medlode.formats.records import Columns
from medlode.formats.xml.document import read_elements
from medlode.formats.xml.elements import Elements
from medlode.formats.xml.prolog import Prolog
from medlode.formats.xml.scanner import Grammar

ROOTS = ("article", "pmc-articleset")
_CHILDREN = {
    "": " ".join(ROOTS),
    "pmc-articleset": "article",
    "article": "front",
    "front": "journal-meta article-meta",
    "journal-meta": "journal-title-group journal-title",
    "journal-title-group": "journal-title",
    "article-meta": "article-id title-group pub-date abstract kwd-group",
    "article-id": "@pub-id-type",
    "title-group": "article-title subtitle",
    "pub-date": "@pub-type @date-type year",
    "abstract": "@abstract-type sec p list",
    "sec": "title sec p list",
    "list": "list-item",
    "list-item": "p list",
    "kwd-group": "kwd",
}
# PMC wraps each formula's TeX in a whole LaTeX document.
_TEX_WRAPPING = r"\\documentclass.{0,1000}?\\begin\{document\}|\\end\{document\}"


def read(body: io.BufferedReader, prolog: Prolog) -> Iterator[Columns]:
    for articles in read_elements(body, prolog, Grammar(_CHILDREN, ("/article", "pmc-articleset/article"))):
        published = articles.all("pub-date")
        published = published.where(~published.has("@pub-type", "pmc-release", "nihms-submitted"))
        in_issue = published.where(
            published.has("@pub-type", "ppub", "collection") | published.has("@date-type", "collection")
        )
        title = pc.binary_join_element_wise(
            articles.find("article-title").text(),
            articles.find("subtitle").value(),
            ": ",
            null_handling="skip",
        )
        yield {
            **_identity(articles),
            **_abstract(articles),
            "title": _without_tex_wrapping(title),
            "year": years(in_issue.first().otherwise(published.first()).find("year").text()),
            "journal": articles.find("journal-title").value(),
            "keywords": articles.all("kwd").texts(),
        }


def _without_tex_wrapping(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, _TEX_WRAPPING, "")


def _identity(articles: Elements) -> Columns:
    def given(*kinds: str) -> pa.Array:
        return articles.all("article-id").having("@pub-id-type", *kinds).first().value()

    pmid, doi = whole_numbers(given("pmid"), pa.int64()), given("doi")
    pmcid = pc.replace_substring_regex(given("pmc", "pmcid"), r"^(\d)", r"PMC\1", max_replacements=1)
    doc_id = pc.coalesce(pmid.cast(pa.string()), pmcid, doi)
    reason = pc.if_else(doc_id.is_null(), "it has no PMID, PMCID or DOI", pa.scalar(None, pa.string()))
    return {"doc_id": doc_id, "pmid": pmid, "pmcid": pmcid, "doi": doi, "reason": reason}


def _abstract(articles: Elements) -> Columns:
    """The main abstract, not a summary or a teaser. Each paragraph is a section, labelled by its `sec`."""
    abstracts = articles.all("abstract")
    main = abstracts.where(
        (abstracts.all("@abstract-type").counts() == 0)
        | abstracts.has("@abstract-type", "main", "structured")
    )
    chosen = main.first().otherwise(abstracts.first())
    paragraphs, texts = chosen.all("p").with_text()
    labels = np.full(len(paragraphs), None, object)
    sections = chosen.all("sec")
    for start, end, label in zip(
        sections.start, sections.end, sections.find("title").value().to_pylist(), strict=True
    ):
        labels[slice(*np.searchsorted(paragraphs.start, (start, end)))] = label and label.rstrip(": ")
    return joined_sections(paragraphs.grouped(_without_tex_wrapping(texts)), pa.array(labels, pa.string()))
