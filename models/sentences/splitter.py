"""Sets the `sentences` column of a batch of documents."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.kernels import Array, empty_table, hash_strings, insert_keys, string_buffers
from medlode.models.characters import character_classes
from medlode.models.sentences import boundaries

PARAMETERS = "punkt.json"
_FLAGS = {
    "abbreviations": boundaries.ABBREVIATION,
    "never_last": boundaries.NEVER_LAST,
    "before_number": boundaries.BEFORE_NUMBER,
    "starters": boundaries.STARTER,
    "function_words": boundaries.FUNCTION_WORD,
}


def _no_cuts(rows: int) -> tuple[Array, Array]:
    return np.empty(0, np.int64), np.zeros(rows + 1, np.int64)


def _section_cuts(documents: pa.Table) -> tuple[Array, Array]:
    """Where each section starts and ends, and each document's range among those places."""
    if "sections" not in documents.column_names:
        return _no_cuts(len(documents))
    sections = documents["sections"].cast(schemas.SECTIONS).combine_chunks()
    counts: Array = 2 * np.from_dlpack(pc.list_value_length(sections).fill_null(0))
    _, starts, ends = sections.flatten().flatten()
    cuts = np.stack([np.from_dlpack(starts.fill_null(0)), np.from_dlpack(ends.fill_null(0))], axis=1).ravel()
    order = np.lexsort((cuts, np.repeat(np.arange(len(counts)), counts)))
    return cuts[order].astype(np.int64), np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


class SentenceSplitter:
    def __init__(self, folder: Path) -> None:
        lists = json.loads((Path(folder) / PARAMETERS).read_text(encoding="utf-8"))
        self._table = empty_table(sum(len(lists[name]) for name in _FLAGS))
        self._flags = np.zeros(len(self._table), np.uint8)
        for name, flag in _FLAGS.items():
            self._flags[insert_keys(self._table, hash_strings(pa.array(lists[name], pa.string())))] |= flag

    def _find(self, strings: pa.ChunkedArray, cuts: tuple[Array, Array]) -> Array:
        text, offsets = string_buffers(strings)
        out = np.empty((offsets[-1] - offsets[0], 3), np.int32)  # only the rows in use are ever touched
        scratch = np.empty(boundaries.LONGEST_WORD, np.uint8)
        tables = (boundaries.MARKS, character_classes(), self._table, self._flags)
        return out[: boundaries.find_sentences(text, offsets, *cuts, *tables, scratch, out)]

    def split(self, documents: pa.Table) -> pa.Table:
        """Sentences are trimmed, cover all text but spaces, and cross no section. The title's come first."""
        titles = self._find(documents["title"], _no_cuts(len(documents)))
        found = np.concatenate([titles, self._find(documents["abstract"], _section_cuts(documents))])
        order = np.argsort(found[:, 0], kind="stable")
        owners, starts, ends = np.ascontiguousarray(found[order].T)
        passages = pa.array(schemas.PASSAGES).take((order >= len(titles)).view(np.int8))
        spans = pa.StructArray.from_arrays(
            [passages, starts, ends], fields=list(schemas.SENTENCES.value_type)
        )
        bounds = np.searchsorted(owners, np.arange(len(documents) + 1)).astype(np.int32)
        sentences = pa.ListArray.from_arrays(bounds, spans, schemas.SENTENCES)
        if "sentences" in documents.column_names:
            return documents.set_column(documents.column_names.index("sentences"), "sentences", sentences)
        return documents.append_column("sentences", sentences)
