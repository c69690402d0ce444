"""Counting words and their neighbours. Sentences go to a scratch folder, so only names and counts travel."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import apache_beam as beam
import pyarrow as pa

from medlode.models.sentences import SentenceSplitter
from medlode.models.tokens import tokenize
from medlode.models.words import counts
from medlode.models.words.induction import InduceSpec
from medlode.models.words.text import sentence_lines
from medlode.store.folders import open_folder
from medlode.transforms.batch import Batch
from medlode.transforms.model import TAGGING, Model

LINES, PAIRS, VOCABULARY = "lines", "pairs", "vocabulary"
_PARTS = 16
_MAX_PAIRS = 32_000_000  # bounds the memory of clustering; past it the rarest pairs are left out
_PENDING_ROWS = 2_000_000


def _packed(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    return sink.getvalue()


def load(scratch: str, key: str) -> pa.Table:
    return pa.ipc.open_stream(open_folder(scratch).read(key)).read_all()


def load_lines(scratch: str, key: str) -> pa.Array:
    return load(scratch, key)["line"].combine_chunks()


@lru_cache(maxsize=1)
def _splitter(model: Model) -> SentenceSplitter:
    """Only this part of the bundle is loaded, so a bundle that has no taggers yet will do."""
    return SentenceSplitter(model.bundle().path / "sentences")


def _save_lines(batch: Batch, model: Model, scratch: str, min_tokens: int) -> Iterator[str]:
    """The file is named by its content, so a runner may repeat this."""
    with TAGGING:
        documents = _splitter(model).split(batch.documents)
    if len(lines := sentence_lines(tokenize(documents), min_tokens)):
        data = _packed(pa.table({"line": lines}))
        key = f"{LINES}/{hashlib.sha256(data).hexdigest()}"
        open_folder(scratch).write(key, data)
        yield key


def _count_words(key: str, scratch: str) -> pa.Table:
    return counts.count_words(load_lines(scratch, key))


def _choose_vocabulary(words: pa.Table, scratch: str, spec: InduceSpec) -> pa.Array:
    vocabulary = counts.most_frequent(words, spec.min_count, spec.max_words)
    open_folder(scratch).write(VOCABULARY, _packed(vocabulary))
    return vocabulary["key"].combine_chunks()


def _count_pairs(key: str, scratch: str, vocabulary: pa.Array) -> Iterable[tuple[int, pa.Table]]:
    return enumerate(counts.split_pairs(counts.count_pairs(load_lines(scratch, key), vocabulary), _PARTS))


def _save_pairs(share: tuple[int, pa.Table], scratch: str) -> None:
    part, pairs = share
    kept = counts.most_frequent(pairs, 1, _MAX_PAIRS // _PARTS)
    open_folder(scratch).write(f"{PAIRS}/{part:02}", _packed(kept))


class AddCounts(beam.CombineFn):
    """Sums tables of counts. New ones wait until they outweigh the sum so far, so the work is linear."""

    def __init__(self, key_type: pa.DataType, pending_rows: int) -> None:
        self._empty = pa.schema({"key": key_type, "count": pa.int64()}).empty_table()
        self._pending_rows = pending_rows

    def create_accumulator(self) -> list[pa.Table]:
        return [self._empty]

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        tables.append(table)
        is_due = sum(map(len, tables[1:])) > max(len(tables[0]), self._pending_rows)
        return self.compact(tables) if is_due else tables

    def merge_accumulators(self, accumulators: Iterable[list[pa.Table]]) -> list[pa.Table]:
        merged = self.create_accumulator()
        for tables in accumulators:
            for table in tables:
                merged = self.add_input(merged, table)
        return merged

    def compact(self, tables: list[pa.Table]) -> list[pa.Table]:
        return [counts.add_counts(tables)]

    def extract_output(self, tables: list[pa.Table]) -> pa.Table:
        return counts.add_counts(tables)


@dataclass
class CountWords(beam.PTransform):
    """`Batch` in. Leaves their sentences, the vocabulary and its pair counts in `scratch`."""

    model: Model
    scratch: str
    spec: InduceSpec

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        keys = batches | beam.FlatMap(_save_lines, self.model, self.scratch, self.spec.min_tokens)
        vocabulary = (
            keys
            | beam.Map(_count_words, self.scratch)
            | "AddWords" >> beam.CombineGlobally(AddCounts(pa.string(), _PENDING_ROWS))
            | beam.Map(_choose_vocabulary, self.scratch, self.spec)
        )
        return (
            keys
            | beam.Reshuffle()
            | beam.FlatMap(_count_pairs, self.scratch, beam.pvalue.AsSingleton(vocabulary))
            | "AddPairs" >> beam.CombinePerKey(AddCounts(pa.int64(), _PENDING_ROWS // _PARTS))
            | beam.Map(_save_pairs, self.scratch)
        )
