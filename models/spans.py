"""Typed token ranges: what tagging hands to linking."""

from typing import NamedTuple

from medlode.kernels import Array


class Spans(NamedTuple):
    """Ordered by `first`, then `end`. Spans of one type never overlap; spans of different types may nest."""

    first: Array  # int32: the tokens `first:end`, within one sentence
    end: Array
    type: Array  # int32: a position in `type_names`
    confidence: Array  # float64
    # The tokens that say what the span means: its long form if the document defines it, else the span.
    meaning_first: Array
    meaning_end: Array
    type_names: tuple[str, ...]
