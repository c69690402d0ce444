"""Look up one name or id. This imports no Numba, so `search` starts quickly."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute as pc

from medlode.models.bundle import load_arrays
from medlode.models.lexicon import layout
from medlode.models.lexicon.layout import Target, key_of, squash
from medlode.models.lexicon.rows import Concept, ConceptRows
from medlode.models.lexicon.stems import CHEMICAL_STEM, GENE_STEM, STEM, WORD, bag_of
from medlode.models.lexicon.user_names import read_user_names

_ID = re.compile(r"[A-Za-z]+:[A-Za-z]*\d+")
# Where a name has several types, the likeliest wish first: `insulin` the gene, before the drug.
_ORDER = (
    Target.DISEASE,
    Target.HUMAN_GENE,
    Target.CHEMICAL,
    Target.SPECIES,
    Target.LOCATION,
    Target.MOUSE_GENE,
    Target.YEAST_GENE,
)


class Catalogue:
    """A lexicon's concepts, and those of a user's list of `names`."""

    def __init__(self, folder: Path, names: bytes | None = None, own_types: tuple[str, ...] = ()) -> None:
        self.arrays = load_arrays(folder)
        self.rows = ConceptRows(folder)
        self.own = [
            name for name in (read_user_names(names, folder, own_types) if names else ()) if not name.blocks
        ]

    def _entries(self, key: int) -> Iterator[tuple[Target, int, int, int]]:
        """The target, rank, shape and concept of each entry that links."""
        bucket = key >> 64 - layout.BUCKET_BITS
        start, stop = self.arrays["buckets"][bucket : bucket + 2]
        wanted = (key << layout.BUCKET_BITS) % (1 << 64) >> layout.KEY_SHIFT
        for entry in self.arrays["entries"][start:stop].tolist():
            if entry >> layout.KEY_SHIFT == wanted and (target := entry >> layout.TARGET_SHIFT & 7):
                row = entry & (1 << layout.CONCEPT_BITS) - 1
                yield Target(target), entry >> layout.RANK_SHIFT & 7, entry >> layout.SHAPE_SHIFT & 15, row

    def _by_name(self, text: str, type: str | None) -> list[Concept]:
        is_acronym = any(word[1:] != word[1:].lower() for word in WORD.findall(text))

        def merit(entry: tuple[Target, int, int, int]) -> tuple[int, ...]:
            target, rank, shape, row = entry
            # In small letters, `cat` is the animal and not the gene CAT; but people also type `tp53`.
            differs = bool(shape & layout.ACRONYM) != is_acronym and text.isalpha()
            return differs, target > Target.HUMAN_GENE, rank, _ORDER.index(target), row

        squashed = squash(text)
        keys = [
            key_of(squashed),
            key_of(squashed.removesuffix("s")),
        ]
        keys += [bag_of(hash_of, text) for hash_of in (STEM, GENE_STEM, CHEMICAL_STEM)]
        for key in filter(None, keys):
            if entries := [entry for entry in self._entries(key) if type in (None, entry[0].type)]:
                return [self.rows.at(row) for row in dict.fromkeys(e[3] for e in sorted(entries, key=merit))]
        return []

    def _by_xref(self, id: str) -> list[Concept]:
        xrefs = self.rows.file.read(["xrefs"])["xrefs"].combine_chunks()
        is_equal = pc.equal(pc.ascii_upper(xrefs.flatten()), id.upper())
        return [self.rows.at(row) for row in pc.list_parent_indices(xrefs).filter(is_equal).to_pylist()]

    def resolve(self, term: str, type: str | None = None) -> list[Concept]:
        """The concepts that a name, an id or a cross-reference may stand for, best first."""
        term = term.strip()
        found = [
            Concept(name.concept_id, name.type, name.preferred_name, None)
            for name in self.own
            if name.concept_id
            and name.type
            and (term.lower() == name.concept_id.lower() or squash(term) == squash(name.name))
        ]
        if not found and _ID.fullmatch(term):
            found = [concept] if (concept := self.rows.by_id(term)) else self._by_xref(term)
        return [concept for concept in dict.fromkeys(found) if type in (None, concept.type)] or self._by_name(
            term, type
        )

    def near(self, term: str, limit: int = 5) -> list[Concept]:
        """Concepts with a name that is one slip of the keyboard away."""
        name, letters = squash(term)[: layout.LONGEST_NAME], "abcdefghijklmnopqrstuvwxyz"
        slips = set()
        for at in range(len(name) + 1):
            head, tail = name[:at], name[at:]
            slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
            slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
        found = sorted(
            (rank, _ORDER.index(target), row)
            for slip in slips - {name, ""}
            for target, rank, _, row in self._entries(key_of(slip))
        )
        return [self.rows.at(row) for row in list(dict.fromkeys(row for *_, row in found))[:limit]]
