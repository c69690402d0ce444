"""From a user's terms to the rows of `entity_index` that mention them."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from medlode.errors import UsageError
from medlode.models.bundle import MANIFEST, parse_manifest
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.rows import Concept, normalise
from medlode.query.documents import encodable
from medlode.schemas import CONCEPTS, TABLES
from medlode.store import Snapshot

GROUP_DOCUMENTS = 2_000_000  # how many documents' postings are in memory at once
_SAMPLED_ROWS = 500_000  # that suggestions and the usage of an acronym are drawn from
_LONGEST_RUN = 6  # words of a name typed without quotation marks
_RARE = 10  # times fewer documents
_COLUMNS = ["entity", "doc_id", "mention_count", "rank"]


@dataclass
class Term:
    """What a term was taken to mean. Without a concept it stands for unlinked mentions of its own text."""

    text: str
    concept: Concept | None = None
    subtypes: list[str] = field(default_factory=list)
    # Other concepts of that name that the dataset mentions.
    alternatives: list[Concept] = field(default_factory=list)

    @property
    def entities(self) -> list[str]:
        linked = [self.concept.concept_id, *self.subtypes] if self.concept else []
        return [*linked, normalise(self.text)]


def among(column: pa.ChunkedArray, values: Sequence[str] | pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(values, pa.string()) if isinstance(values, Sequence) else values)


class Index:
    """Look-ups in one snapshot, limited to `types` if there are any."""

    def __init__(self, snapshot: Snapshot, types: Sequence[str] = ()) -> None:
        self.snapshot = snapshot
        self.types = list(types)
        self._held: tuple[list[str], set[str], pa.Table] | None = None
        known = sorted(
            snapshot.state.mentions.keys() | {"chemical", "gene", "disease", "species", "location"}
        )
        if unknown := [name for name in types if name not in known]:
            raise UsageError(f"{unknown[0]!r} is not an entity type here; use one of {', '.join(known)}.")

    @cached_property
    def catalogue(self) -> Catalogue:
        bundle = self.snapshot.bundle_path()
        types = parse_manifest((bundle / MANIFEST).read_bytes(), bundle)["types"]
        return Catalogue(bundle / "lexicon", self.snapshot.names(), tuple(types))

    @cached_property
    def _diseases(self) -> pa.Table:
        """Each disease's `concept_id` and `ancestors`, from only the row groups that hold any."""
        file = self.catalogue.rows.file
        parts = []
        for group in range(file.num_row_groups):
            types = file.metadata.row_group(group).column(CONCEPTS.get_field_index("type")).statistics
            if not types or types.min <= "disease" <= types.max:
                parts.append(group)
        rows = file.read_row_groups(parts, ["concept_id", "type", "ancestors"])
        return rows.filter(pc.equal(rows["type"], "disease"))

    def subtypes(self, concept_id: str) -> list[str]:
        ancestors = self._diseases["ancestors"].combine_chunks()
        rows = pc.list_parent_indices(ancestors).filter(pc.equal(ancestors.flatten(), concept_id))
        return self._diseases["concept_id"].take(rows).to_pylist()

    def groups(self) -> Iterator[list[str]]:
        """The buckets, in groups that fit in memory."""
        buckets = self.snapshot.buckets
        size = max(1, GROUP_DOCUMENTS * len(buckets) // max(1, self.snapshot.rows("documents")))
        return (buckets[first : first + size] for first in range(0, len(buckets), size))

    def postings(self, buckets: list[str], entities: Sequence[str]) -> pa.Table:
        """At least the rows of `entities`. The last read is kept, as `resolve` may have just made it."""
        if not (self._held and self._held[0] == buckets and self._held[1].issuperset(entities)):
            columns = [*_COLUMNS, "type"] if self.types else _COLUMNS
            rows = self.snapshot.lookup("entity_index", entities, columns, buckets)
            rows = rows.filter(among(rows["type"], self.types)) if self.types else rows
            self._held = buckets, set(entities), rows.select(_COLUMNS).combine_chunks()
        return self._held[2]

    def _counts(self, entities: Sequence[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for buckets in self.groups():
            values, numbers = self.postings(buckets, entities)["entity"].value_counts().flatten()
            counts.update(dict(zip(values.to_pylist(), numbers.to_pylist(), strict=True)))
        return counts

    def _concepts(self, text: str) -> list[Concept]:
        if re.fullmatch(r"[CDcd]\d{6}(\d{3})?", text):  # as MeSH's own pages write an id
            text = f"MESH:{text}"
        types: Sequence[str | None] = self.types or [None]
        return [concept for type in types for concept in self.catalogue.resolve(text, type)]

    def _names(self, words: Sequence[str]) -> Iterator[str]:
        """Join a run of words into one name, where that is a name and one of the words alone is not."""
        first = 0
        while first < len(words):
            for end in range(min(len(words), first + _LONGEST_RUN), first, -1):
                run = words[first:end]
                if len(run) == 1 or (self._concepts(" ".join(run)) and not all(map(self._concepts, run))):
                    yield " ".join(run)
                    first = end
                    break

    def _sample(self, table: str, columns: list[str]) -> pa.Table:
        """All of a small dataset's rows, or those of a large one's newest part."""
        parts, rows = [TABLES[table].empty_table().select([*columns, "type"])], 0
        for bucket in reversed(self.snapshot.buckets):
            parts.append(self.snapshot.read(table, bucket, [*columns, "type"]))
            if (rows := rows + len(parts[-1])) > _SAMPLED_ROWS:
                break
        sample = pa.concat_tables(parts).combine_chunks()
        return sample.filter(among(sample["type"], self.types)) if self.types else sample

    @cached_property
    def _mentions(self) -> pa.Table:
        return self._sample("mentions", ["text", "concept_id"])

    def _as_used(self, text: str) -> list[Concept]:
        """What the dataset's own mentions of a text were most often linked to, as by a long form."""
        same = pc.equal(pc.utf8_lower(self._mentions["text"]), text.lower())
        ids = _commonest_first(self._mentions["concept_id"].filter(same))
        return self._concepts(ids[0]) if ids else []

    def _readings(self, text: str, subtypes: bool, as_used: bool = False) -> list[Term]:
        concepts = self._concepts(text)
        # Vocabularies take TB for terbium. An acronym that is not a concept's own name follows usage.
        if as_used or (re.fullmatch(r"[A-Z]{2,6}", text) and all(c.name != text for c in concepts)):
            concepts = list(dict.fromkeys([*self._as_used(text), *concepts]))
        readings = [Term(text, concept) for concept in concepts]
        for term in readings:
            if subtypes and term.concept and term.concept.type == "disease":
                term.subtypes = self.subtypes(term.concept.concept_id)
        return readings or [Term(text)]

    def resolve(self, words: Sequence[str], subtypes: bool = True) -> list[Term]:
        """One meaning for each term."""
        words = [encodable(word).strip() for word in words]
        if not words or not all(words):
            raise UsageError("A term is empty; give a name or an id, such as aspirin or MESH:D001241.")
        options = [self._readings(name, subtypes) for name in self._names(words)]
        if all(len(readings) == 1 for readings in options):
            terms = [readings[0] for readings in options]
        else:
            counts = self._counts([entity for each in options for term in each for entity in term.entities])
            terms = [_choose(readings, counts) for readings in options]
        absent = self.absent(terms)
        return [self._readings(term.text, subtypes, True)[0] if term in absent else term for term in terms]

    def absent(self, terms: Sequence[Term]) -> list[Term]:
        """The terms that no document mentions."""
        entities, unseen = [entity for term in terms for entity in term.entities], list(terms)
        for buckets in self.groups():
            found = set(self.postings(buckets, entities)["entity"].unique().to_pylist())
            if not (unseen := [term for term in unseen if found.isdisjoint(term.entities)]):
                break
        return unseen

    def common_names(self) -> list[str]:
        return _commonest_first(self._sample("entity_index", ["name"])["name"])

    def suggest(self, text: str, limit: int = 5) -> list[str]:
        """Names near `text`: first those that the dataset mentions, else the vocabularies'."""
        wanted = text.lower()
        names = {name.lower(): name for name in reversed(self.common_names()) if name.lower() != wanted}
        alike = [name for name in names if name[:1] == wanted[:1] or name[-3:] == wanted[-3:]]
        longer = [name for name in reversed(names) if len(wanted) > 3 and wanted in name]
        found = [names[name] for name in (*difflib.get_close_matches(wanted, alike, limit, 0.75), *longer)]
        if not found and len(wanted) > 3 and not self._concepts(text):
            near = self.catalogue.near(text, limit)
            found = [concept.name for concept in near if not self.types or concept.type in self.types]
        return list(dict.fromkeys(found))[:limit]


def _commonest_first(column: pa.ChunkedArray) -> list[str]:
    values, counts = column.drop_null().value_counts().flatten()
    return values.take(pc.array_sort_indices(counts, order="descending")).to_pylist()


def _choose(readings: list[Term], counts: Counter[str]) -> Term:
    """The vocabulary's likeliest reading, passing over any that is rare beside another in this dataset."""
    documents = [sum(counts[entity] for entity in term.entities[:-1]) for term in readings]
    chosen = next(t for t, n in zip(readings, documents, strict=True) if n * _RARE >= max(documents))
    others = (term for term, n in zip(readings, documents, strict=True) if n and term is not chosen)
    chosen.alternatives = [term.concept for term in others if term.concept]
    return chosen
