"""Streaming writers of annotated documents. Each makes a batch's text with Arrow, never row by row."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from medlode.formats.exports import bioc, chemdner, jsonl, pubtator
from medlode.formats.exports.batches import Batch, in_batches

__all__ = ["FORMATS", "Batch", "in_batches"]


class Format(NamedTuple):
    write: Callable[[Iterable[Batch]], Iterator[bytes]]
    tables: tuple[str, ...]  # those that it needs, beside `documents`


FORMATS = {
    "pubtator": Format(pubtator.write, ("mentions", "relations")),
    "bioc-xml": Format(bioc.write_xml, ("mentions", "relations")),
    "bioc-json": Format(bioc.write_json, ("mentions", "relations")),
    "jsonl": Format(jsonl.write, ("mentions", "doc_entities", "relations")),
    "chemdner-cem": Format(chemdner.write_mentions, ("mentions",)),
    "chemdner-cdi": Format(chemdner.write_index, ("mentions",)),
}
