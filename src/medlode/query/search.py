"""Documents that mention all of some terms, best first, and the entities that occur with them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.query.documents import Document, assemble, notebook_html
from medlode.query.filters import Filters
from medlode.query.highlight import to_html
from medlode.query.index import Index, Term, among
from medlode.store.folders import in_threads

_FIRST_PAGE, _LARGEST_PAGE = 100, 50_000
_SHOWN_COLUMNS = ["doc_id", "title", "abstract", "sentences", "year", "entrez_date", "journal", "retracted"]
_RANKED = pa.schema([("doc_id", pa.string()), ("score", pa.float64())])


@dataclass
class Hit:
    """A matching document and its best sentence. `document.mentions` are those of the terms alone."""

    document: Document
    score: float
    passage: str
    start_char: int
    end_char: int

    @property
    def doc_id(self) -> str:
        return self.document.doc_id

    @property
    def title(self) -> str:
        return self.document.title

    @property
    def sentence(self) -> str:
        return getattr(self.document, self.passage)[self.start_char : self.end_char]

    def to_dict(self) -> dict[str, Any]:
        about = {name: self.document.metadata[name] for name in _SHOWN_COLUMNS[4:]}
        place = {"passage": self.passage, "start_char": self.start_char, "end_char": self.end_char}
        first = {"doc_id": self.doc_id, "score": self.score, "title": self.title}
        entities = list(dict.fromkeys(mention.entity for mention in self.document.mentions))
        return first | about | {"sentence": self.sentence} | place | {"entities": entities}

    def _repr_html_(self) -> str:
        sentence = to_html(self.document.runs(self.passage, self.start_char, self.end_char))
        return notebook_html(f"{escape(self.doc_id)} <b>{self.document.title_html()}</b><br>{sentence}")


def _scored(postings: pa.Table, terms: Sequence[Term]) -> pa.Table:
    """Each term earns log2(1 + its mentions) plus 1 / its rank among the document's entities."""
    encoded = postings["doc_id"].combine_chunks().dictionary_encode()
    count = len(encoded.dictionary)
    document, mentions = encoded.indices.to_numpy(), postings["mention_count"].to_numpy()
    ranks = postings["rank"].to_numpy()
    score, matches = np.zeros(count), np.ones(count, bool)
    for term in terms:
        rows = among(postings["entity"], term.entities).to_numpy()
        total = np.bincount(document[rows], mentions[rows], count)
        prominence = np.zeros(count)
        np.maximum.at(prominence, document[rows], 1 / np.maximum(ranks[rows], 1))
        score += np.log2(1 + total) + prominence
        matches &= total > 0
    return pa.table([encoded.dictionary, score.round(3)], schema=_RANKED).filter(matches)


def _best_sentence(document: Document, terms: Sequence[frozenset[str]]) -> dict[str, Any]:
    """The first sentence with most of the terms. The title is shown anyway, so it loses a tie."""
    found: dict[int, set[int]] = defaultdict(set)
    for mention in document.mentions:
        found[mention.sentence] |= {n for n, entities in enumerate(terms) if mention.entity in entities}
    sentences = document.metadata["sentences"]
    return sentences[max(found, key=lambda at: (len(found[at]), sentences[at]["passage"] != "title", -at))]


class Search:
    """Ranking reads only the index. Text is read a page at a time, and retractions are left out then."""

    def __init__(self, index: Index, terms: Sequence[Term], filters: Filters) -> None:
        self.index, self.snapshot, self.terms, self.filters = index, index.snapshot, terms, filters
        self.entities = sorted({entity for term in terms for entity in term.entities})
        self.matched = 0  # once ranked: how many documents match, perhaps with retracted ones
        self.seen = 0  # how many of those `hits` has read

    def _passing(self, ids: pa.ChunkedArray, buckets: list[str]) -> pa.ChunkedArray:
        """Those that pass the filters. For many ids it is quicker to read a few columns whole."""
        columns = self.filters.columns
        if len(ids) < 4 * len(buckets):
            rows = self.snapshot.lookup("documents", ids.to_pylist(), columns)
        else:
            threads = self.snapshot.folder.threads
            parts = in_threads(
                lambda bucket: self.snapshot.read("documents", bucket, columns), buckets, threads
            )
            rows = pa.concat_tables(parts).combine_chunks()
        passed = self.filters.apply(rows)["doc_id"]
        return passed.filter(among(passed, ids))

    def _matches(self, exact: bool) -> Iterator[pa.Table]:
        for buckets in self.index.groups():
            scored = _scored(self.index.postings(buckets, self.entities), self.terms)
            if len(scored) and (exact or self.filters.dated):
                scored = scored.filter(among(scored["doc_id"], self._passing(scored["doc_id"], buckets)))
            yield scored

    def ranked(self, exact: bool = True) -> pa.Table:
        """Ids and scores, best first, then by falling id. Unless `exact`, retracted papers may remain."""
        table = pa.concat_tables([_RANKED.empty_table(), *self._matches(exact)])
        self.matched = len(table)
        keys = table.append_column("length", pc.binary_length(table["doc_id"]))
        return table.take(
            pc.sort_indices(keys, [(key, "descending") for key in ("score", "length", "doc_id")])
        )

    def _page(self, ranked: pa.Table) -> Iterator[Hit]:
        ids = ranked["doc_id"].to_pylist()
        rows = self.filters.apply(self.snapshot.lookup("documents", ids, _SHOWN_COLUMNS))
        mentions = self.snapshot.lookup("mentions", rows["doc_id"].to_pylist())
        mentions = mentions.filter(among(mentions["entity"], self.entities))
        documents = {d.doc_id: d for d in assemble({"documents": rows, "mentions": mentions})}
        terms = [frozenset(term.entities) for term in self.terms]
        for doc_id, score in zip(ids, ranked["score"].to_pylist(), strict=True):
            if doc_id in documents:
                yield Hit(documents[doc_id], score, **_best_sentence(documents[doc_id], terms))

    def hits(self, limit: int | None = None) -> Iterator[Hit]:
        ranked = self.ranked(exact=False)
        self.seen, wanted = 0, len(ranked) if limit is None else limit
        size = _FIRST_PAGE if limit is None else _LARGEST_PAGE
        while wanted > 0 and self.seen < len(ranked):
            page = ranked.slice(self.seen, min(size, wanted))
            self.seen, size = self.seen + len(page), min(_LARGEST_PAGE, 25 * size)
            for hit in self._page(page):
                wanted -= 1
                yield hit

    def _neighbours(self) -> Iterator[pa.Table]:
        self.matched = 0
        for matches in self._matches(exact=True):
            self.matched += len(matches)
            for first in range(0, len(matches), _LARGEST_PAGE):
                ids = matches["doc_id"].slice(first, _LARGEST_PAGE).to_pylist()
                rows = self.snapshot.lookup("doc_entities", ids, ["doc_id", "type", "name", "entity"])
                yield rows.filter(pc.invert(among(rows["entity"], self.entities)))

    def related(self, limit: int | None) -> pa.Table:
        """The entities of each type that most of the matching documents also mention."""
        from medlode.query.totals import top_entities

        return top_entities(self._neighbours(), limit)
