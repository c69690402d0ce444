"""Labelled documents as a CRF learns from them: tokens, features and a state for each token."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from medlode.errors import UsageError
from medlode.formats.corpora import read_corpus
from medlode.kernels import Array, hash_strings
from medlode.labelled import LabelledDocument
from medlode.models.crf.features import TokenFeatures, column
from medlode.models.scoring import labels_of
from medlode.models.tokens import Tokens


@dataclass(frozen=True)
class Corpus:
    path: Path
    labels: tuple[str, ...] = ()  # the corpus's names for the type; by default the usual ones
    format: str | None = None
    hold_out: float = 0.0  # the share of its documents that serves as development data
    # Its guidelines differ from those that the model should follow. It gets extra features that take up the
    # difference, and that never fire in tagging.
    own_style: bool = False


class Example(NamedTuple):
    document: LabelledDocument  # with the labels of one type only
    style: str  # empty, or the corpus that has its own


def read_examples(corpus: Corpus, type: str) -> list[Example]:
    documents = read_corpus(corpus.path, corpus.format)
    style = corpus.path.name if corpus.own_style else ""
    examples = [
        Example(replace(document, labels=[replace(label, type=type) for label in wanted]), style)
        for document in documents
        for wanted in [labels_of(document, type, corpus.labels)]
    ]
    if not any(example.document.labels for example in examples):
        seen = (
            ", ".join(sorted({label.type for document in documents for label in document.labels})) or "none"
        )
        raise UsageError(
            f"{corpus.path} has no label for {type!r} (its labels: {seen}); list them under `labels`."
        )
    return examples


def is_held_out(document: LabelledDocument, share: float) -> bool:
    """The same documents for every type and every run."""
    return zlib.crc32(document.doc_id.encode()) % 100 < 100 * share


def identities(document: LabelledDocument) -> set[str]:
    """What shows that two corpora hold the same document: its PMID, or the letters and digits of its text."""
    text = "".join(filter(str.isalnum, document.title + document.abstract)).lower()
    return (
        {text, document.doc_id}
        if document.title and document.doc_id.isdigit() and len(document.doc_id) > 4
        else {text}
    )


def without(examples: Sequence[Example], known: Collection[str]) -> list[Example]:
    """Drop the documents with one of the known `identities`, and all but the first copy of the others."""
    seen, kept = set(known), []
    for example in examples:
        own = identities(example.document)
        if seen.isdisjoint(own):
            kept.append(example)
            seen |= own
    return kept


def gold_ranges(documents: Sequence[LabelledDocument], tokens: Tokens) -> tuple[Array, Array]:
    """The labels as token ranges, longest first. One that cuts a token or crosses a sentence is left out."""
    places = [
        (number, label.passage, label.start_char, label.end_char)
        for number, document in enumerate(documents)
        for label in document.labels
    ]
    first, end = tokens.covering(places)
    wanted = np.array([place[2:] for place in places]).reshape(-1, 2)
    kept = np.flatnonzero(first < end)
    kept = kept[
        (
            np.column_stack([tokens.start_char[first[kept]], tokens.end_char[end[kept] - 1]]) == wanted[kept]
        ).all(axis=1)
    ]
    kept = kept[np.argsort((first - end)[kept], kind="stable")]
    return first[kept].astype(np.int32), end[kept].astype(np.int32)


def states_of(tokens: Tokens, first: Array, end: Array, scheme: str, order: int) -> list[list[str]]:
    """Each sentence's states. In second order a state is a pair of tags: the previous token's and its own."""
    tags = ["O"] * len(tokens.word)
    for start, stop in zip(first.tolist(), end.tolist(), strict=True):
        if all(tag == "O" for tag in tags[start:stop]):
            tags[start:stop] = "B" + "I" * (stop - start - 1)
            if scheme == "BIOES":
                tags[stop - 1] = "S" if stop - start == 1 else "E"
    sentences = [tags[start:stop] for start, stop in pairwise(tokens.sentences.tolist())]
    return sentences if order == 1 else [[a + b for a, b in pairwise(["O", *row])] for row in sentences]


def add_styles(features: TokenFeatures, tokens: Tokens, styles: Sequence[str]) -> tuple[TokenFeatures, Array]:
    """Give each token of a corpus with its own style some features of that corpus. Returns those ids too."""
    style = np.repeat([zlib.crc32(name.encode()) for name in styles], np.diff(tokens.document_tokens))
    styled = np.flatnonzero(style)
    lowered = pc.utf8_lower(tokens.words)
    views = (
        lowered,
        pc.utf8_slice_codeunits(lowered, -3),
        pc.utf8_slice_codeunits(lowered, 0, 0),
    )  # and a bias
    columns = [
        column(f"style{at}", hash_strings(view)[tokens.word[styled]] ^ style[styled].astype(np.uint64))
        for at, view in enumerate(views)
    ]
    extra = np.column_stack(columns).ravel()
    ids = np.insert(features.ids, np.repeat(features.bounds[styled], len(views)), extra)
    bounds = features.bounds + len(views) * np.append(0, np.cumsum(style > 0))
    return TokenFeatures(bounds.astype(np.int32), ids), np.unique(extra)
