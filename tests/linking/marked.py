"""Spans written into the text: `{d:breast cancer}`, and `{d=1:BC}` for one that means the first span."""

import re

import numpy as np

from medlode.models.spans import Spans
from tests.made_up import table_of, tokens_of

TYPES = ("chemical", "gene", "disease", "species", "location", "widget")
_MARK = re.compile(r"\{([cgdslw])(?:=(\d))?:([^}]*)\}")


def link(linker, *abstracts):
    documents = table_of([_MARK.sub(r"\3", text) for text in abstracts])
    tokens, rows = tokens_of(documents), []
    for document, text in enumerate(abstracts):
        own, start = [], tokens.document_tokens[document]
        starts = tokens.start_char[start : tokens.document_tokens[document + 1]]
        for mark in _MARK.finditer(text):
            at = len(_MARK.sub(r"\3", text[: mark.start()]))
            own.append(tuple(start + np.searchsorted(starts, [at, at + len(mark[3])])))
            rows.append((*own[-1], [type[0] for type in TYPES].index(mark[1]), *own[int(mark[2] or 0) - 1]))
    first, end, type, *meaning = np.array(rows, np.int32).reshape(-1, 5).T.copy()
    return linker.link(
        documents, tokens, Spans(first, end, type, np.full(len(rows), 0.87654), *meaning, TYPES)
    )


def names(linker, text):
    """Each mention's concept name, or None."""
    return [row["name"] if row["concept_id"] else None for row in link(linker, text).to_pylist()]
