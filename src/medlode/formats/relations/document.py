"""A document whose mentions, and the relations between them, are known."""

from dataclasses import dataclass, field
from typing import NamedTuple

from medlode.labelled import LabelledDocument

# The label type of a corpus that marks no entities, where any noun phrase may be either term of a tuple.
PHRASE = "phrase"


class Word(NamedTuple):
    start_char: int
    end_char: int
    tag: str


class Segment(NamedTuple):
    type: str
    words: list[Word]


@dataclass
class PairDocument(LabelledDocument):
    """Label types are Medlode's own. Relations are given by mention (`pairs`) or by id (`relations`)."""

    # Whether two mentions, as (subject, object) positions in `labels`, are related.
    pairs: dict[tuple[int, int], bool] = field(default_factory=dict)
    # Whether a pair that is not listed is unrelated. Otherwise it is unknown.
    exhaustive: bool = True
    # The corpus's own sentences, phrase segments and fold, where it has them. All lie in `abstract`.
    sentences: list[tuple[int, int]] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    fold: int | None = None

    @property
    def is_weak(self) -> bool:
        """Whether known tuples gave its labels. Only such data sets come with folds."""
        return self.fold is not None

    def add_sentence(self, text: str) -> int:
        """Append a sentence to the abstract, and return where it starts."""
        start = len(self.abstract) + bool(self.abstract)
        self.abstract = self.abstract.ljust(start) + text
        self.sentences.append((start, len(self.abstract)))
        return start
