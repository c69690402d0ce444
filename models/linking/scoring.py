"""Score each document's set of concept ids against a corpus."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from medlode.labelled import LabelledDocument
from medlode.models.lexicon.learning import curies
from medlode.models.lexicon.rows import ConceptRows
from medlode.models.lexicon.sources import HUMAN
from medlode.models.scoring import labels_of, score_sets

_SCORED_PREFIXES = {"chemical": "MESH:", "disease": "MESH:", "gene": "NCBIGene:", "species": "NCBITaxon:"}


def score_ids(
    documents: Sequence[LabelledDocument],
    mentions: pa.Table,
    type: str,
    lexicon: Path,
    names: Collection[str] = (),
) -> dict[str, Any] | None:
    """`score_sets` of MeSH ids, taxon ids or human gene ids; None if the corpus gives no such ids.

    A gold id that the lexicon lacks, such as one that MeSH has since retired, counts as missed.
    `gold_not_in_lexicon` says how many there are.
    """
    concepts = ConceptRows(lexicon)

    def is_scored(id: str | None) -> bool:
        if not id or not id.startswith(_SCORED_PREFIXES.get(type, " ")):
            return False
        return type != "gene" or getattr(concepts.by_id(id), "taxon", None) == HUMAN

    found: dict[str, dict[str, float]] = defaultdict(dict)
    columns = (mentions[name].to_pylist() for name in ("doc_id", "type", "concept_id", "confidence"))
    for doc_id, kind, id, confidence in zip(*columns, strict=True):
        if kind == type and is_scored(id):
            found[doc_id][id] = max(found[doc_id].get(id, 0.0), 1.0 if confidence is None else confidence)
    gold = [
        {id for label in labels_of(document, type, names) for id in curies(label, type) if is_scored(id)}
        for document in documents
    ]
    if not any(gold):
        return None
    scores = score_sets((ids, found[document.doc_id]) for ids, document in zip(gold, documents, strict=True))
    return scores | {"gold_not_in_lexicon": sum(not concepts.by_id(id) for ids in gold for id in ids)}
