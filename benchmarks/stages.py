"""CPU time per citation of each stage, beside its floor: `python -m benchmarks.stages [CORPUS]`.

A floor is the least that the stage's kind of work can cost: inflating with ISA-L, looking once at every
byte for a `<`, adding one cached row of weights per token, and Arrow writing the finished rows.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.annotate import CORPORA
from medlode import schemas
from medlode.formats import read_records
from medlode.formats.streams import chunks_of, open_bytes
from medlode.kernels import Array, kernel
from medlode.models.bundle import open_bundle
from medlode.models.entities.evidence import gather_evidence
from medlode.models.entities.recogniser import Candidates
from medlode.models.entities.rules import ruled_in
from medlode.models.entities.sites import FLOOR, find_sites
from medlode.models.tagger import Tagged, Tagger, tables
from medlode.models.tokens import tokenize


@kernel
def add_rows(rows: Array, row: Array, total: Array) -> None:
    for token in range(len(row)):
        for at in range(len(total)):
            total[at] += rows[np.uint64(row[token]), at]


def tag(tagger: Tagger, records: pa.Table, timed: Callable[..., Any]) -> dict[str, pa.Table]:
    """`Tagger.annotate`, step by step."""
    recogniser = tagger.recogniser
    featurizer, decoder = recogniser.featurizer, recogniser.decoder
    documents = timed("sentences", tagger.split, records.select(schemas.DOCUMENTS.names))
    tokens = timed("tokens", tokenize, documents)
    clues = timed("dictionary and abbreviations", featurizer.clues, tokens)
    context = timed("context features", featurizer.of_tokens, tokens, clues)
    batch = timed("look up words and features", decoder.batch, tokens, context)
    timed("(floor of decoding)", add_rows, batch.rows, batch.row, np.zeros(batch.rows.shape[1], np.float32))
    likely = timed("decode five CRFs", decoder.likely_spans, batch, FLOOR)
    named = timed("second pass", ruled_in, tokens, clues.matches, tuple(recogniser.models))
    sites = timed(
        "second pass", find_sites, tokens, clues.abbreviations, *likely, named, len(recogniser.models)
    )
    evidence = timed("second pass", gather_evidence, tokens, sites, clues, recogniser.masks)
    confidence = timed("second pass", recogniser.confidence, evidence)
    spans = timed("second pass", recogniser.choose, tokens, Candidates(clues, sites, evidence), confidence)
    linked = timed("link", tagger.linker.link, documents, tokens, spans)
    relations = timed("relations", tagger.relator.relate, documents, tokens, linked)
    return timed("index", tables, Tagged(documents, linked, relations))


def main(corpus: str = "distinct") -> None:
    seconds: Counter[str] = Counter()

    def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        started = time.process_time()
        result = function(*arguments)
        seconds[name] += time.process_time() - started
        return result

    paths, citations = CORPORA[corpus]()[:2], 0
    with paths[0].open("rb") as file:
        tag(Tagger(open_bundle()), next(read_records(file, "")), timed)  # loads the kernels
    seconds.clear()
    tagger = Tagger(open_bundle())
    for path in paths:
        with path.open("rb") as file:
            chunks = chunks_of(open_bytes(file))
            while chunk := timed("(floor of inflating)", next, chunks, None):
                timed(
                    "(floor of parsing)",
                    lambda data: np.count_nonzero(np.frombuffer(data, np.uint8) == 60),
                    chunk,
                )
        with path.open("rb") as file:
            batches, made = read_records(file, path.name), []
            while records := timed("inflate and parse", next, batches, None):
                made.append(tag(tagger, records, timed))
                citations += len(records)
        for name in made[0]:
            table = pa.concat_tables(part[name] for part in made)
            timed("(floor of writing)", lambda rows: pq.write_table(rows, pa.BufferOutputStream()), table)
    for name, own in seconds.items():
        print(f"{name:32}{1e6 * own / citations:7.1f} us")


if __name__ == "__main__":
    main(*sys.argv[1:])
