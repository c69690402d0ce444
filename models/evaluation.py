"""Scoring a bundle on a corpus, by the rows that `annotate` would store."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa

from medlode.errors import UsageError
from medlode.labelled import LabelledDocument, text_table
from medlode.models.bundle import Bundle
from medlode.models.linking.scoring import score_ids
from medlode.models.relations.evaluation import score_relations
from medlode.models.scoring import Mistake, labels_of, score_type
from medlode.models.tagger import Tagger

_BATCH = 2000

Result = tuple[dict[str, dict[str, Any]], dict[str, list[Mistake]]]


def score_tables(
    documents: Sequence[LabelledDocument],
    tables: Mapping[str, pa.Table],
    bundle: Bundle,
    types: Sequence[str],
    labels: Collection[str] = (),
) -> Result:
    """Scores and mistakes for each of the types that the corpus labels, from `mentions` and `relations`."""
    scores, mistakes = {}, {}
    for type in types:
        if any(labels_of(document, type, labels) for document in documents):
            scores[type], mistakes[type] = score_type(documents, tables["mentions"], type, labels)
            if ids := score_ids(documents, tables["mentions"], type, bundle.path / "lexicon", labels):
                scores[type]["ids"] = ids
    if not scores:
        seen = (
            ", ".join(sorted({label.type for document in documents for label in document.labels})) or "none"
        )
        raise UsageError(
            f"The corpus has no label for {', '.join(types)} (its labels: {seen}); "
            "match them with --type and --labels."
        )
    if {"chemical", "disease"} <= scores.keys() and (
        related := score_relations(documents, tables["relations"])
    ):
        scores["chemical_induces_disease"] = {"relations": related}
    return scores, mistakes


def evaluate(tagger: Tagger, documents: Sequence[LabelledDocument], labels: Collection[str] = ()) -> Result:
    texts = text_table(documents)
    batches = [tagger.annotate(texts.slice(start, _BATCH)) for start in range(0, max(len(texts), 1), _BATCH)]
    tables = {name: pa.concat_tables(batch[name] for batch in batches) for name in ("mentions", "relations")}
    return score_tables(documents, tables, tagger.bundle, tagger.types or tagger.bundle.types, labels)
