"""Link a batch's spans to concepts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from medlode.kernels import Array
from medlode.models.lexicon.layout import Target
from medlode.models.lexicon.matching import Lexicon
from medlode.models.lexicon.phrases import Keys, Phrases
from medlode.models.lexicon.rows import ConceptRows, normalise_all
from medlode.models.lexicon.user_names import read_user_names
from medlode.models.linking.coordination import first_known, readings
from medlode.models.linking.diseases import blame_drugs, broader_disease
from medlode.models.linking.genes import choose_genes, read_setting
from medlode.models.linking.lookup import UNKNOWN, Hits
from medlode.models.linking.overrides import Overrides
from medlode.models.linking.resolver import resolve
from medlode.models.linking.sharing import Mentions, lend_short_forms, spell_out
from medlode.models.linking.species import borrow_genera, spell_out_genera
from medlode.models.spans import Spans
from medlode.models.tokens import Tokens
from medlode.schemas import PASSAGES

# Species decide whose genes are meant, and chemicals whether a disease is drug-induced, so they come first.
_TARGETS = (Target.SPECIES, Target.CHEMICAL, Target.DISEASE, Target.LOCATION, Target.HUMAN_GENE)


class Links(NamedTuple):
    """A row for each span, and a further row for each further concept that it names."""

    span: Array
    concept: Array  # a row of the concepts table; negative for none


def _resolve_type(
    table: Lexicon, tokens: Tokens, mentions: Mentions, defined: Mentions, target: Target
) -> tuple[Array, Hits, Keys]:
    """A row for each mention, then for each part of those that name several things.

    Returns each row's mention, hits and key.
    """
    keys = mentions.meaning.keys()
    hits = resolve(table, mentions.meaning, keys, target)
    if target == Target.SPECIES:
        borrow_genera(table, tokens, hits, mentions)
    rows = np.arange(len(mentions.document))
    if hits.is_known.all():
        return rows, hits, keys
    lend_short_forms(table, hits, mentions, target)
    phrases = spell_out(table, hits, mentions, defined, target)
    missed = hits.missed()

    ways = readings(phrases, needs_word=target == Target.CHEMICAL)
    part_keys = ways.phrases.keys()
    found = resolve(table, ways.phrases, part_keys, target)
    parts = first_known(ways, found.is_known, needs_all=target != Target.DISEASE)
    whole = ways.owner[ways.part[parts]]
    if target == Target.DISEASE:
        single = np.delete(np.arange(len(missed)), whole)
        hits.concept[missed[single], 0] = broader_disease(table, phrases.take(single))
    return (
        np.concatenate([rows, missed[whole]]),
        Hits(*map(np.concatenate, zip(hits, found.take(parts), strict=True))),
        Keys(*map(np.concatenate, zip(keys, part_keys.take(parts), strict=True))),
    )


def _find_links(table: Lexicon, tokens: Tokens, spans: Spans, mentions: Mentions) -> Links:
    """Changes the mentions' meanings where a document spells out a genus."""
    count = len(spans.first)
    parts = [Links(np.arange(count), np.full(count, UNKNOWN, np.int32))]
    defined = mentions.take(np.flatnonzero(mentions.is_abbreviation & (spans.end - spans.first == 1)))
    chemicals = mentions.document[:0]
    for target in _TARGETS:
        code = spans.type_names.index(target.type) if target.type in spans.type_names else -1
        rows = np.flatnonzero(spans.type == code)
        if target == Target.SPECIES:
            full = spell_out_genera(tokens, mentions.take(rows))
            mentions.meaning.first[rows], mentions.meaning.end[rows] = full.first, full.end
        elif not len(rows):
            continue
        which, hits, keys = _resolve_type(table, tokens, mentions.take(rows), defined, target)
        rows, concept = rows[which], hits.concept[:, 0]
        if target == Target.SPECIES:
            setting = read_setting(table, tokens, spans.first[rows], spans.end[rows], concept)
        elif target == Target.CHEMICAL:
            chemicals = mentions.document[rows]
        elif target == Target.DISEASE:
            blame_drugs(table, tokens, hits, mentions.take(rows), chemicals)
        elif target == Target.HUMAN_GENE:
            concept = choose_genes(table, hits, keys, mentions.take(rows), setting)
        parts.append(Links(rows, concept))
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


class Linker:
    """`names` is the content of a user's file of names to add and to block. `own_types` are the bundle's."""

    def __init__(self, lexicon: Lexicon, names: bytes | None = None, own_types: Sequence[str] = ()) -> None:
        self.lexicon = lexicon
        self.concepts = ConceptRows(lexicon.folder)
        listed = read_user_names(names, lexicon.folder, own_types) if names else []
        self.overrides = Overrides(listed, lexicon) if listed else None

    def link(self, documents: pa.Table, tokens: Tokens, spans: Spans) -> pa.Table:
        """The columns of `schemas.MENTIONS`, and `name`, `document` (a row), `first` and `end` (tokens).

        Rows are ordered by document, first, end, type and entity.
        """
        words = Phrases(tokens.words, self.lexicon.describe(tokens), tokens.word, spans.first, spans.end)
        meanings = words._replace(first=spans.meaning_first.copy(), end=spans.meaning_end.copy())
        document = tokens.document_of(spans.first)
        links = _distinct(_find_links(self.lexicon, tokens, spans, Mentions(words, meanings, document)))
        is_linked = links.concept >= 0
        unlinked = links.span[~is_linked]
        ids, names = self.concepts.take(links.concept[is_linked])
        texts = tokens.text_of(meanings.first[unlinked], meanings.end[unlinked])
        # Linked rows come first in these columns; `place` is each row's position there.
        place = np.where(is_linked, np.cumsum(is_linked), len(ids) + np.cumsum(~is_linked)) - 1
        mentions = pa.table(
            {
                "type": pa.array(spans.type_names, pa.string()).take(spans.type[links.span]),
                "concept_id": ids.take(pa.array(place, mask=~is_linked)),
                "entity": pa.concat_arrays([ids, normalise_all(texts)]).take(place),
                "confidence": spans.confidence[links.span].astype(np.float64).round(4),
                "name": pa.concat_arrays([names, texts]).take(place),
                "first": spans.first[links.span],
                "end": spans.end[links.span],
            }
        )
        if self.overrides:
            mentions = self.overrides.apply(tokens, mentions, meanings.take(links.span))
        return _place(documents, tokens, _in_order(mentions))


def _distinct(links: Links) -> Links:
    """In order of span, then concept. A span keeps a row without a concept only if it has no other."""
    pairs = np.sort(links.span.astype(np.int64) << 32 | np.maximum(links.concept, UNKNOWN) + 1)
    span, concept = pairs >> 32, (pairs & 0xFFFFFFFF) - 1
    is_last = np.diff(span, append=-1) != 0
    kept = is_last | ((concept >= 0) & (np.diff(pairs, append=-1) != 0))
    return Links(span[kept], concept[kept])


def _in_order(mentions: pa.Table) -> pa.Table:
    """Concept rows are in the order of their ids, so only overrides or a span of two types need a sort."""
    places = mentions["first"].to_numpy().astype(np.int64) << 32 | mentions["end"].to_numpy()
    steps = np.diff(places)
    ties = np.flatnonzero(steps == 0)
    if (steps >= 0).all() and mentions["type"].take(ties).equals(mentions["type"].take(ties + 1)):
        return mentions
    return mentions.sort_by([(column, "ascending") for column in ("first", "end", "type", "entity")])


def _place(documents: pa.Table, tokens: Tokens, mentions: pa.Table) -> pa.Table:
    """Add where each mention is and what it reads."""
    first, end = (np.array(mentions[column], np.int32) for column in ("first", "end"))
    sentence, document = tokens.sentence_of(first), tokens.document_of(first)
    return pa.table(
        {
            "doc_id": documents["doc_id"].take(document),
            "passage": pa.array(PASSAGES).take(tokens.passage[sentence]),
            "start_char": tokens.start_char[first],
            "end_char": tokens.end_char[end - 1],
            "text": tokens.text_of(first, end),
            **{column: mentions[column] for column in ("type", "concept_id", "entity")},
            "sentence": sentence - tokens.documents[document],
            **{column: mentions[column] for column in ("confidence", "name")},
            "document": document,
            "first": first,
            "end": end,
        }
    )
