"""Annotated documents as Python objects, made from the rows of the tables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import pyarrow as pa

from medlode.query.highlight import pieces, to_html

_SHOWN_IN_NOTEBOOK = 25


class Mention(NamedTuple):
    """A row of `mentions`, with its concept's preferred name."""

    text: str
    type: str
    concept_id: str | None
    passage: str
    start_char: int
    end_char: int
    sentence: int
    confidence: float | None
    entity: str
    name: str


class Relation(NamedTuple):
    """A row of `relations`."""

    relation: str
    subject: str
    object: str
    subject_text: str
    object_text: str
    passage: str
    subject_start_char: int
    subject_end_char: int
    object_start_char: int
    object_end_char: int
    sentence: int
    confidence: float


@dataclass
class Document:
    """One text with its annotations. A plain string is a document whose `abstract` is that string."""

    doc_id: str
    title: str
    abstract: str
    mentions: list[Mention] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    # The other columns of its row in `documents`.
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)

    def runs(
        self, passage: str, start: int = 0, end: int | None = None
    ) -> Iterator[tuple[str, Mention | None]]:
        """Part of a passage, cut where its mentions start and end."""
        return pieces(getattr(self, passage), [m for m in self.mentions if m.passage == passage], start, end)

    def paragraphs(self) -> Iterator[tuple[str | None, int, int]]:
        """The label, start and end of each section. Together they cover the abstract."""
        labels = {section["start_char"]: section["label"] for section in self.metadata.get("sections") or ()}
        starts = sorted({0, *labels})
        for start, end in zip(starts, [*starts[1:], len(self.abstract)], strict=True):
            if text := self.abstract[start:end].rstrip():
                yield labels.get(start), start, start + len(text)

    def annotations(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "mentions": [mention._asdict() for mention in self.mentions],
            "relations": [relation._asdict() for relation in self.relations],
        }

    def to_dict(self) -> dict[str, Any]:
        text = {"doc_id": self.doc_id, "title": self.title, "abstract": self.abstract}
        return text | self.metadata | self.annotations()

    def abstract_html(self) -> str:
        paragraphs = []
        for label, start, end in self.paragraphs():
            heading = f"<b>{escape(label)}</b> " if label else ""
            paragraphs.append(f"<p>{heading}{to_html(self.runs('abstract', start, end))}</p>")
        return "".join(paragraphs)

    def title_html(self) -> str:
        return to_html(self.runs("title"))

    def _repr_html_(self) -> str:
        title = f"<p><b>{self.title_html()}</b></p>" if self.title else ""
        relations = "".join(
            f"<li>{escape(row.subject_text)} <i>{escape(row.relation)}</i> {escape(row.object_text)}</li>"
            for row in self.relations
        )
        return notebook_html(title + self.abstract_html() + (f"<ul>{relations}</ul>" if relations else ""))


def notebook_html(body: str) -> str:
    """The classes keep a notebook from reading the text between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.6">{body}</div>'


class Results(list):
    """A list whose first items show highlighted in a notebook."""

    def _repr_html_(self) -> str:
        parts = [item._repr_html_() for item in self[:_SHOWN_IN_NOTEBOOK]]
        if len(self) > _SHOWN_IN_NOTEBOOK:
            parts.append(f"<p>and {len(self) - _SHOWN_IN_NOTEBOOK:,} more</p>")
        return "<hr>".join(parts) or "<p>No results.</p>"


def encodable(text: str) -> str:
    """Half of a surrogate pair has no UTF-8. One character in its place keeps the offsets."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def rows_of(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[column].to_pylist() for column in columns), strict=True)


def assemble(tables: Mapping[str, pa.Table]) -> list[Document]:
    """A `Document` for each row of `documents`, with its rows from whichever other tables are given."""
    documents = {}
    for row in tables["documents"].to_pylist():
        doc_id = row.pop("doc_id")
        documents[doc_id] = Document(doc_id, row.pop("title"), row.pop("abstract"), metadata=row)
    names = {}
    if "doc_entities" in tables:
        names = {
            row[:3]: row[3] for row in rows_of(tables["doc_entities"], "doc_id", "type", "entity", "name")
        }
    if "mentions" in tables:
        for doc_id, *values in rows_of(tables["mentions"], "doc_id", *Mention._fields[:-1]):
            text, type, entity = values[0], values[1], values[-1]
            documents[doc_id].mentions.append(
                Mention._make([*values, names.get((doc_id, type, entity), text)])
            )
    if "relations" in tables:
        for doc_id, *values in rows_of(tables["relations"], "doc_id", *Relation._fields):
            documents[doc_id].relations.append(Relation._make(values))
    return list(documents.values())
