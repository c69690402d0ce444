"""Documents with known answers, as corpora give them for training and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class Label:
    """A span in code points within its passage. `type` and `ids` are spelled as the corpus spells them."""

    passage: str
    start_char: int
    end_char: int
    type: str
    ids: tuple[str, ...] = ()


@dataclass
class LabelledDocument:
    doc_id: str
    title: str
    abstract: str
    labels: list[Label] = field(default_factory=list)
    # Spans that the corpus's own scorer accepts in place of a label that they overlap.
    alternatives: list[Label] = field(default_factory=list)
    # Document-level relations: (kind, first id, second id).
    relations: list[tuple[str, str, str]] = field(default_factory=list)

    def text_of(self, label: Label) -> str:
        return getattr(self, label.passage)[label.start_char : label.end_char]


def text_table(documents: Sequence[LabelledDocument]) -> pa.Table:
    """The columns that tagging needs."""
    columns = ("doc_id", "title", "abstract")
    return pa.table({name: pa.array([getattr(d, name) for d in documents], pa.string()) for name in columns})
