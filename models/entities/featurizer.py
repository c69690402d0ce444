"""The feature groups of the entity CRFs. Training and tagging both take their features from here."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.errors import UsageError
from medlode.kernels import hash_strings
from medlode.models.crf.features import TokenFeatures, WordFeatures, column
from medlode.models.entities import context, spelling
from medlode.models.entities.abbreviations import Abbreviations, find_abbreviations
from medlode.models.entities.word_table import WordTable
from medlode.models.lexicon.matching import Lexicon, Matches
from medlode.models.syntax.taggers import PosTagger
from medlode.models.tokens import Tokens
from medlode.models.words.lemmas import lemmas
from medlode.models.words.text import normalise

_SPELLING = ("word", "lemma", "orthography", "affixes", "ngrams", "shape", "numerals")
_LOOKED_UP = ("brown", "vectors", "vector_classes", "name_words", "acronyms")
GROUPS = (*_SPELLING, *_LOOKED_UP, *context.GROUPS)
BROWN_PREFIXES = (4, 6, 10, 20)


@dataclass(frozen=True)
class FeaturesSpec:
    groups: tuple[str, ...] = tuple(group for group in GROUPS if group not in ("pos", "lemma", "vectors"))
    window: int = 2  # how many tokens to each side are seen

    def __post_init__(self) -> None:
        if unknown := [group for group in self.groups if group not in GROUPS]:
            raise UsageError(f"There is no feature group {unknown[0]!r}; choose from {', '.join(GROUPS)}.")
        if not 0 <= self.window <= 4:
            raise UsageError(f"A window of {self.window} tokens is out of range; choose 0 to 4.")


class Clues(NamedTuple):
    """What is found in a batch before any CRF runs."""

    matches: Matches
    abbreviations: Abbreviations


class Featurizer:
    def __init__(self, spec: FeaturesSpec, bundle_folder: Path) -> None:
        self.spec = spec
        self.lexicon = Lexicon(bundle_folder / "lexicon")
        self._folder = bundle_folder
        self.words = WordTable(bundle_folder / "words")
        arrays = self.words.arrays
        has = {
            "brown": self.words.clusters,
            "vectors": "vectors" in arrays,
            "vector_classes": "classes" in arrays,
            "name_words": "spelling" in arrays,
            "acronyms": "acronym_keys" in arrays,
        }
        for group in spec.groups:
            if not has.get(group, True):
                raise UsageError(f"The feature group {group!r} lacks its data; supply it under [words].")

    def clues(self, tokens: Tokens) -> Clues:
        return Clues(self.lexicon.match(tokens), find_abbreviations(tokens))

    def of_words(self, words: pa.Array) -> WordFeatures:
        groups, far, near = self.spec.groups, self.spec.window, min(self.spec.window, 1)
        lowered = pc.utf8_lower(words)
        affixes, ngrams = spelling.pieces(lowered, near)
        columns = [column("bias", np.ones(len(words)))]
        if "word" in groups:
            columns += [column("lower", hash_strings(lowered), far), column("word", hash_strings(words))]
        if "lemma" in groups:
            columns.append(column("lemma", hash_strings(lemmas(words)), far))
        if "orthography" in groups:
            columns += spelling.patterns(words, spelling.ORTHOGRAPHY, near)
        if "numerals" in groups:
            columns += spelling.patterns(words, spelling.NUMERALS, near)
        if "affixes" in groups:
            columns.append(affixes)
        if "ngrams" in groups:
            columns.append(ngrams)
        if "shape" in groups:
            full, brief, number, length = spelling.shapes(words)
            columns += [column("class", full, near), column("brief", brief, far)]
            columns += [column("number", number, near), column("length", length)]
        if not set(_LOOKED_UP) & set(groups):
            return WordFeatures.of(columns)

        table, normalised = self.words, normalise(words)
        rows = table.rows(normalised)
        columns.append(column("unknown", rows == 0))
        if "brown" in groups and table.clusters:
            for size, prefix in zip(
                BROWN_PREFIXES, table.clusters.prefixes(normalised, BROWN_PREFIXES), strict=True
            ):
                columns.append(column(f"brown{size}", prefix, far if size == 10 else near))
        if "vector_classes" in groups:
            for at, classes in enumerate(table.arrays["classes"][rows].T):
                columns.append(column(f"classes{at}", classes, far if at == 0 else near))
            for at, level in enumerate(table.arrays["company"][rows].T):
                columns.append(column(f"company{at}", level * (level > 1), near))
        if "name_words" in groups:
            for at, level in enumerate(table.arrays["name_counts"][rows].T):
                columns.append(column(f"names{at}", level))
            for at, odds in enumerate(table.spelling_odds(ngrams, affixes).T):
                columns.append(column(f"spelling{at}", np.maximum(odds + 3, 0), near))
        if "acronyms" in groups:
            for at, level in enumerate(table.acronym_senses(words).T):
                columns.append(column(f"acronym{at}", level))
        if "vectors" not in groups:
            return WordFeatures.of(columns)
        values = table.vectors(rows)
        dimensions = column("vector", np.arange(1, values.shape[1] + 1))
        return WordFeatures.of([np.broadcast_to(dimensions, values.shape), *columns], values)

    @cached_property
    def _pos_tagger(self) -> PosTagger:
        return PosTagger(self._folder / "syntax")

    def of_tokens(self, tokens: Tokens, clues: Clues) -> TokenFeatures:
        tags = self._pos_tagger.token_tags(tokens) if "pos" in self.spec.groups else ()
        lowered = pc.utf8_lower(tokens.words)
        made_from = context.Context(
            *(tokens.start, tokens.end, tokens.word, tokens.sentences),
            lowered=hash_strings(lowered),
            ending=hash_strings(pc.utf8_slice_codeunits(lowered, -3)),
            shape=spelling.shapes(tokens.words)[1],
            matches=clues.matches,
            abbreviations=clues.abbreviations,
            tags=np.array(tags, np.int32),
        )
        return context.context_features(made_from, self.spec.groups, self.spec.window)
