"""Queries in the manner of ElementTree, answered for a whole slice of records at once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.xml.scanner import END, KIND, RECORD, START, Grammar
from medlode.formats.xml.text import texts
from medlode.kernels import Array


class Slice:
    """Scanned bytes, with the starts and ends of what was found in them, by kind."""

    def __init__(self, data: Array, found: Array, grammar: Grammar, entities: Array) -> None:
        self.data, self.grammar, self.entities = data, grammar, entities
        kinds = found[:, KIND].astype(np.uint8)
        order = np.argsort(kinds, kind="stable")
        self._starts, self._ends = found[:, START][order], found[:, END][order]
        self._bounds = np.searchsorted(kinds[order], np.arange(len(grammar.steps) + 1, dtype=np.uint8))

    def ranges(self, kind: int) -> tuple[Array, Array]:
        rows = slice(self._bounds[kind], self._bounds[kind + 1])
        return self._starts[rows], self._ends[rows]

    def records(self) -> "Elements":
        starts, ends = self.ranges(RECORD)
        return Elements(self, starts, ends, np.arange(len(starts)), len(starts))


@dataclass(frozen=True)
class Elements:
    """Elements or attribute values as byte ranges. A missing one is the empty range.

    `owner` is the row of each among the `owners` elements that it was looked for in, in ascending order.
    """

    slice: Slice
    start: Array
    end: Array
    owner: Array
    owners: int

    def __len__(self) -> int:
        return len(self.start)

    def all(self, name: str) -> "Elements":
        """Those called `name` that the grammar reaches from these, at any depth and themselves included."""
        starts, ends = self.slice.ranges(self.slice.grammar.kinds[name])
        first = np.searchsorted(starts, self.start)
        counts = np.searchsorted(starts, self.end) - first
        owner = np.repeat(np.arange(len(self)), counts)
        rows = np.arange(len(owner)) + (first + counts - np.cumsum(counts))[owner]
        return Elements(self.slice, starts[rows], ends[rows], owner, len(self))

    def where(self, keep: Array) -> "Elements":
        return replace(self, start=self.start[keep], end=self.end[keep], owner=self.owner[keep])

    def first(self) -> "Elements":
        """One for each owner, so that the result lines up with the owners."""
        leading = self.where(np.diff(self.owner, prepend=-1) > 0)
        start, end = np.zeros((2, self.owners), np.int32)
        start[leading.owner], end[leading.owner] = leading.start, leading.end
        return Elements(self.slice, start, end, np.arange(self.owners), self.owners)

    def find(self, *path: str) -> "Elements":
        """For each of these, the first `path[0]` within it, the first `path[1]` within that, and so on."""
        found = self
        for name in path:
            found = found.all(name).first()
        return found

    def otherwise(self, other: "Elements") -> "Elements":
        """These, with each missing one taken from `other`."""
        present = self.end > 0
        start, end = np.where(present, self.start, other.start), np.where(present, self.end, other.end)
        return replace(self, start=start, end=end)

    def has(self, name: str, *values: str) -> Array:
        """Whether each holds a `name` whose text is one of `values`."""
        found = self.all(name)
        matches = pc.is_in(found.text(), pa.array(values))
        return found.where(matches.to_numpy(zero_copy_only=False)).counts() > 0

    def having(self, name: str, *values: str) -> "Elements":
        return self.where(self.has(name, *values))

    def counts(self) -> Array:
        """How many each owner has."""
        return np.bincount(self.owner, minlength=self.owners)

    def text(self) -> pa.Array:
        """The text of each; that of a missing one is empty."""
        return texts(self.slice.data, self.start, self.end, self.slice.entities)

    def value(self) -> pa.Array:
        """The text of each, or null where there is none."""
        text = self.text()
        return pc.if_else(pc.equal(text, ""), None, text)

    def with_text(self) -> tuple["Elements", pa.Array]:
        """Those that have text, and their text."""
        text = self.text()
        keep = pc.not_equal(text, "")
        return self.where(keep.to_numpy(zero_copy_only=False)), text.filter(keep)

    def grouped(self, values: pa.Array) -> pa.Array:
        """A value for each of these, as a list for each owner."""
        offsets = np.searchsorted(self.owner, np.arange(self.owners + 1)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, values)

    def texts(self) -> pa.Array:
        """For each owner, the list of texts that are not empty."""
        kept, text = self.with_text()
        return kept.grouped(text)
