"""`medlode.Dataset`: a dataset's tables, documents, search and knowledge base."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from medlode import schemas
from medlode.errors import MedlodeError, UsageError
from medlode.query.documents import Document, Results, assemble, encodable
from medlode.query.filters import Filters
from medlode.query.index import Index, Term, among
from medlode.query.search import Hit, Search
from medlode.store import DatasetChanged, Snapshot

if TYPE_CHECKING:
    from medlode.query.knowledge import Fact

Answer = TypeVar("Answer")
Years = int | str | tuple[int | None, int | None] | None
_ATTEMPTS = 3


def read_consistently(address: str | PathLike[str], read: Callable[[Snapshot], Answer]) -> Answer:
    """Call `read` on the latest commit, and again if an update replaces a file under it."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return read(Snapshot(str(address)))
        except DatasetChanged:
            continue
    return read(Snapshot(str(address)))


def read_documents(snapshot: Snapshot, doc_ids: Sequence[str]) -> list[Document]:
    """Those of the documents that exist, with all their annotations, in the order given."""
    names = ("documents", "mentions", "doc_entities", "relations")
    found = {d.doc_id: d for d in assemble({name: snapshot.lookup(name, doc_ids) for name in names})}
    return [found[doc_id] for doc_id in doc_ids if doc_id in found]


def _check_table(name: str, columns: Sequence[str] | None) -> None:
    if name not in schemas.TABLES:
        raise UsageError(f"There is no table {name!r}; use one of {', '.join(schemas.TABLES)}.")
    known = schemas.TABLES[name].names
    if unknown := [column for column in columns or () if column not in known]:
        raise UsageError(f"{name} has no column {unknown[0]!r}; use one of {', '.join(known)}.")


def _listed(values: str | Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


class Dataset:
    """A dataset at a path or URL. Each call reads the latest commit, and answers from that one alone."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = str(path)
        Snapshot(self.path)  # fail here if there is none

    def __repr__(self) -> str:
        return f"<Medlode dataset {self.path!r}: {len(self):,} documents>"

    def __len__(self) -> int:
        return Snapshot(self.path).rows("documents")

    def scan(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """A table one file at a time, for data larger than memory."""
        _check_table(name, columns)
        return Snapshot(self.path).scan(name, columns)

    def table(
        self, name: str, columns: Sequence[str] | None = None, doc_ids: Iterable[str | int] | None = None
    ) -> pa.Table:
        """A whole table, or the rows of some documents."""
        _check_table(name, [*(columns or ()), *([] if doc_ids is None else ["doc_id"])])
        empty = schemas.TABLES[name].empty_table().select(columns or schemas.TABLES[name].names)
        ids = [str(doc_id) for doc_id in ([doc_ids] if isinstance(doc_ids, str | int) else doc_ids or ())]

        def read(snapshot: Snapshot) -> pa.Table:
            if doc_ids is None:
                return pa.concat_tables([empty, *snapshot.scan(name, columns)])
            if name in ("documents", "mentions", "doc_entities", "relations"):
                return snapshot.lookup(name, ids, columns)
            parts = (part.filter(among(part["doc_id"], ids)) for part in snapshot.scan(name))
            return pa.concat_tables([empty, *(part.select(empty.column_names) for part in parts)])

        return read_consistently(self.path, read)

    def document(self, doc_id: str | int) -> Document:
        """One document with its annotations. `PMID: 123` and a PubMed link both stand for `123`."""
        doc_id = encodable(str(doc_id))
        typed = doc_id.strip()
        pmid = re.fullmatch(
            r"(?:PMID:?\s*|https?://pubmed\.ncbi\.nlm\.nih\.gov/)0*(\d+)/?", typed, re.IGNORECASE
        )
        spellings = [doc_id, typed, *(pmid.groups() if pmid else ())]
        if found := read_consistently(self.path, lambda snapshot: read_documents(snapshot, spellings)):
            return found[0]
        raise MedlodeError(f"{self.path} holds no document {typed!r}; find ids with `medlode search`.")

    def resolve(self, *terms: str, types: str | Sequence[str] = (), subtypes: bool = True) -> list[Term]:
        """The concept that `search` takes each term to mean."""
        return read_consistently(
            self.path, lambda state: Index(state, _listed(types)).resolve(terms, subtypes)
        )

    def _ask(
        self,
        terms: Sequence[str | Sequence[str]],
        types: str | Sequence[str],
        subtypes: bool,
        filters: Filters,
        ask: Callable[[Search], Answer],
    ) -> Answer:
        def read(snapshot: Snapshot) -> Answer:
            index = Index(snapshot, _listed(types))
            words = [word for term in terms for word in _listed(term)]
            return ask(Search(index, index.resolve(words, subtypes), filters))

        return read_consistently(self.path, read)

    def search(
        self,
        *terms: str | Sequence[str],
        limit: int | None = None,
        types: str | Sequence[str] = (),
        subtypes: bool = True,
        year: Years = None,
        since: date | str | None = None,
        until: date | str | None = None,
        include_retracted: bool = False,
    ) -> list[Hit]:
        """Documents that mention all the terms (names or ids), best first."""
        filters = Filters.of(year, since, until, include_retracted)
        return self._ask(terms, types, subtypes, filters, lambda search: Results(search.hits(limit)))

    def related(
        self,
        *terms: str | Sequence[str],
        limit: int | None = 10,
        types: str | Sequence[str] = (),
        subtypes: bool = True,
        year: Years = None,
        since: date | str | None = None,
        until: date | str | None = None,
        include_retracted: bool = False,
    ) -> pa.Table:
        """For each type, the entities that most often share a document with all the terms."""
        filters = Filters.of(year, since, until, include_retracted)
        return self._ask(terms, types, subtypes, filters, lambda search: search.related(limit))

    def relations(
        self,
        relation: str | None = None,
        subject: str | None = None,
        object: str | None = None,
        *,
        limit: int | None = None,
        sentences: int = 3,
        min_confidence: float = 0.0,
        subtypes: bool = True,
        year: Years = None,
        since: date | str | None = None,
        until: date | str | None = None,
        include_retracted: bool = False,
    ) -> "list[Fact]":
        """Tuples ranked by their evidence over all documents, each with its best `sentences`."""
        from medlode.query.knowledge import KnowledgeBase, ask

        filters = Filters.of(year, since, until, include_retracted)

        def read(snapshot: Snapshot) -> "list[Fact]":
            question = ask(snapshot, relation, subject, object, subtypes, min_confidence, filters)
            return Results(KnowledgeBase(snapshot, question).facts(limit, sentences))

        return read_consistently(self.path, read)

    def report(self, documents: int = 300, top: int = 10, title: str | None = None) -> str:
        """The page that `medlode report` writes."""
        from medlode.query.report import render_report

        return read_consistently(self.path, lambda snapshot: render_report(snapshot, documents, top, title))
