"""Streaming writers of annotated documents. Each makes a batch's text with Arrow, never row by row."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from medlode.formats.exports import bioc, chemdner, jsonl, pubtator
from medlode.formats.exports.batches import Batch, in_batches

__all__ = ["FORMATS", "Batch", "in_batches"]


class Format(NamedTuple):
    write: Callable[[Iterable[Batch]], Iterator[bytes]]
    tables: tuple[str, ...]  # those that it needs


FORMATS = {
    "pubtator": Format(pubtator.write, ("documents", "mentions", "relations")),
    "bioc-xml": Format(bioc.write_xml, ("documents", "mentions", "relations")),
    "bioc-json": Format(bioc.write_json, ("documents", "mentions", "relations")),
    "jsonl": Format(jsonl.write, ("documents", "mentions", "doc_entities", "relations")),
    "chemdner-cem": Format(chemdner.write_mentions, ("documents", "mentions")),
    "chemdner-cdi": Format(chemdner.write_index, ("documents", "mentions")),
}
