"""Write the `concepts` table."""

from collections import Counter
from functools import cache
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from medlode.models.lexicon.layout import ROWS_PER_GROUP
from medlode.models.lexicon.vocabulary import Concept, Vocabulary
from medlode.schemas import CONCEPTS

_LARGEST_CHEBI_CLASS = 3_000  # larger ones, such as `organic molecular entity`, are left out of `ancestors`


def write_concepts(vocabulary: Vocabulary, concepts: list[Concept], path: Path) -> list[list[str]]:
    """`concepts` are sorted by id. A concept's ancestors are those in the table that have its type.

    Returns each concept's ancestors.
    """
    targets = {concept.id: concept.target for concept in concepts}

    @cache
    def ancestors(parents: tuple[str, ...], target: int) -> list[str]:
        return sorted(id for id in vocabulary.ancestors(parents) if targets.get(id) == target)

    lineages = [ancestors(tuple(concept.parents), concept.target) for concept in concepts]
    sizes = Counter(chain.from_iterable(lineages))
    too_general = {
        id for id, size in sizes.items() if size > _LARGEST_CHEBI_CLASS and id.startswith("CHEBI:")
    }
    columns = [
        [concept.id for concept in concepts],
        [concept.target.type for concept in concepts],
        [concept.name for concept in concepts],
        [
            [id for id in ids if id != c.id and id not in too_general]
            for c, ids in zip(concepts, lineages, strict=True)
        ],
        [sorted({id for id in c.xrefs if not id.startswith("ortholog:")}) for c in concepts],
        [concept.taxon for concept in concepts],
        [concept.vocabulary for concept in concepts],
    ]
    pq.write_table(
        pa.table(columns, CONCEPTS),
        path,
        row_group_size=ROWS_PER_GROUP,
        compression="zstd",
        compression_level=19,
        use_dictionary=["type", "ancestors.list.element", "taxon", "vocabulary"],
        column_encoding={"concept_id": "DELTA_BYTE_ARRAY"},
        write_statistics=["concept_id", "type"],
        data_page_size=1 << 24,
    )
    return lineages
