"""Score each document's set of concept ids against a corpus."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from medlode.labelled import LabelledDocument
from medlode.models.lexicon.learning import curies
from medlode.models.lexicon.rows import ConceptRows
from medlode.models.lexicon.sources import HUMAN
from medlode.models.scoring import labels_of, score_sets

_COLUMNS = ["doc_id", "passage", "start_char", "type", "concept_id", "confidence"]
_SCORED_PREFIXES = {"chemical": "MESH:", "disease": "MESH:", "gene": "NCBIGene:", "species": "NCBITaxon:"}


def score_ids(
    documents: Sequence[LabelledDocument],
    mentions: pa.Table,
    type: str,
    lexicon: Path,
    names: Collection[str] = (),
) -> dict[str, Any] | None:
    """`score_sets` of MeSH ids, taxon ids or human gene ids; None if the corpus gives no such ids.

    A gold id that the lexicon lacks, mostly one that MeSH has since retired, counts as missed, and today's
    id for the same mention as wrong. `current_ids` holds the scores without those mentions.
    """
    concepts = ConceptRows(lexicon)
    look_up = cache(concepts.by_id)

    def is_scored(id: str | None) -> bool:
        if not id or not id.startswith(_SCORED_PREFIXES.get(type, " ")):
            return False
        return type != "gene" or getattr(look_up(id), "taxon", None) == HUMAN

    found = defaultdict(list)
    for row in mentions.select(_COLUMNS).to_pylist():
        if row["type"] == type and is_scored(row["concept_id"]):
            found[row["doc_id"]].append(row)

    def answers(rows: list[dict[str, Any]]) -> dict[str, float]:
        pairs = sorted(
            (1.0 if row["confidence"] is None else row["confidence"], row["concept_id"]) for row in rows
        )
        return {id: confidence for confidence, id in pairs}

    every, current = [], []
    for document in documents:
        gold = [
            (label, id)
            for label in labels_of(document, type, names)
            for id in curies(label, type)
            if is_scored(id)
        ]
        retired = {(label.passage, label.start_char) for label, id in gold if not look_up(id)}
        rows = found[document.doc_id]
        kept = [row for row in rows if (row["passage"], row["start_char"]) not in retired]
        every.append(({id for _, id in gold}, answers(rows)))
        current.append(({id for _, id in gold if look_up(id)}, answers(kept)))
    if not any(ids for ids, _ in every):
        return None
    return score_sets(every) | {"current_ids": score_sets(current)}
