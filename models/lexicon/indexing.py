"""Turn a vocabulary's names into the entries of the name table."""

from collections.abc import Iterator

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.curated import FUNCTION_WORDS
from medlode.models.lexicon.keys import LETTERS, NUMBER, tokenize_names, word_table
from medlode.models.lexicon.layout import (
    ACRONYM,
    CASE,
    LONGEST_NAME,
    PHRASE,
    SMALL,
    UNSEEN_DROP_RATE,
    Rank,
    Target,
    key_of,
)
from medlode.models.lexicon.phrases import Phrases, first_equal
from medlode.models.lexicon.stems import CHEMICAL_STEM, GENE_STEM, ROUGH_STEM, STEM
from medlode.models.lexicon.table import Entries, add_to_filter, empty_filter, join_entries
from medlode.models.lexicon.vocabulary import Concept, Vocabulary

_CHUNK = 200_000  # names tokenised at a time
_FUNCTION_WORD_KEYS = np.array([key_of(word) for word in FUNCTION_WORDS], np.uint64)


def _bags(phrases: Phrases, entries: Entries) -> Iterator[Entries]:
    """Entries under the bags of the names whose words may come in another order or form."""
    _, flags, length = phrases.keys()
    target, rank = entries.target, entries.rank
    is_disease = target == Target.DISEASE
    for hash_of, wanted in (
        (STEM, is_disease | (target == Target.LOCATION)),
        (ROUGH_STEM, is_disease & (rank <= Rank.SYNONYM)),
        (
            GENE_STEM,
            (target == Target.HUMAN_GENE)
            & (rank < Rank.BORROWED_SYNONYM)
            & (flags & PHRASE != 0)
            & (length > 6),
        ),
        (CHEMICAL_STEM, (target == Target.CHEMICAL) & (rank <= Rank.SYNONYM) & (flags & NUMBER == 0)),
    ):
        rows = np.flatnonzero(wanted)
        bags, sizes = phrases.take(rows).bags(hash_of)
        own = entries.take(rows)
        plain = own._replace(key=bags, name_class=0 * own.name_class, shape=0 * own.shape + SMALL)
        # A corpus speaks for its own wording only: for other wordings the vocabulary's heading comes first.
        plain.rank[plain.rank == Rank.LEARNED] = Rank.SYNONYM
        # One word in capitals is an abbreviation, and has no stem.
        yield plain.take((sizes > 1) | ((sizes == 1) & (own.shape & ACRONYM == 0)))


def _settle(entries: Entries, weights: Array) -> Entries:
    """Where concepts share a name at one rank, demote all but the one with the greatest weight."""
    rows = np.flatnonzero(entries.target)
    groups = entries.key[rows] + (8 * entries.target[rows] + entries.rank[rows]).astype(np.uint64)
    order = np.argsort(groups)
    rows, starts = rows[order], np.flatnonzero(np.diff(groups[order], prepend=np.uint64(0)))
    weight = weights[entries.concept[rows]]
    if len(starts):
        losers = rows[
            weight < np.repeat(np.maximum.reduceat(weight, starts), np.diff(starts, append=len(rows)))
        ]
        entries.target[losers[entries.rank[losers] == Rank.DOUBTFUL]] = Target.NOTHING
        entries.rank[losers] = np.minimum(entries.rank[losers] + 1, Rank.DOUBTFUL)
    return entries.take((entries.target > 0) | (entries.name_class > 0))


def _merge_halves(entries: Entries) -> Entries:
    """An entry that only links and one that only matches share their eight bytes, if they can."""
    links, matches = np.flatnonzero(entries.name_class == 0), np.flatnonzero(entries.target == 0)
    spelling = entries.key + entries.shape.astype(np.uint64)
    found = first_equal(spelling[matches], spelling[links])
    partners, first = np.unique(links[found[found >= 0]], return_index=True)
    merged = matches[found >= 0][first]
    entries.name_class[partners] = entries.name_class[merged]
    return entries.take(np.delete(np.arange(len(spelling)), merged))


def index_names(vocabulary: Vocabulary, concepts: list[Concept], characters: Array) -> tuple[Entries, Array]:
    """The entries of the usable names, and the filter of those that have a class."""
    rows = {concept.id: row for row, concept in enumerate(concepts)}
    owners = vocabulary.owners
    target = np.array([owner.target if owner else 0 for owner in owners], np.int8)
    concept = np.array([rows[owner.id] if owner else 0 for owner in owners], np.int32)
    name_class = np.array([name_class.bit_length() for name_class in vocabulary.classes], np.int8)
    rank = np.array(vocabulary.ranks, np.int8)
    bloom = empty_filter(int(np.count_nonzero(name_class)))
    parts = []
    for start in range(0, max(len(owners), 1), _CHUNK):
        part = slice(start, start + _CHUNK)
        names = tokenize_names(vocabulary.texts[part])
        words = word_table(names.words, characters)
        phrases = Phrases(names.words, words, names.word, names.sentences[:-1], names.sentences[1:])
        key, flags, length = phrases.keys()
        is_long = length > LONGEST_NAME
        usable = np.flatnonzero((~is_long | (target[part] == Target.DISEASE)) & (flags & LETTERS != 0))
        is_function_word = np.isin(key, _FUNCTION_WORD_KEYS) & (flags & ACRONYM == 0)
        name_class[part][is_function_word | (length < 2) | is_long] = 0  # still linked, if a tagger finds one
        add_to_filter(bloom, names, words, usable[name_class[part][usable] > 0])
        # Initial capitals matter only in symbols and short names; without them more entries are equal.
        is_prose = (length > 4) & np.isin(target[part], (Target.CHEMICAL, Target.DISEASE))
        shape = np.where(is_prose, flags & (ACRONYM | PHRASE), flags & (CASE | PHRASE))
        entries = Entries(key, target[part], rank[part], name_class[part], shape, concept[part])
        entries = entries.take(usable)
        parts += [entries, *_bags(phrases.take(usable), entries)]
    weights = np.array([concept.weight for concept in concepts])
    return _merge_halves(_settle(join_entries(parts), weights)), bloom


def drop_rates(vocabulary: Vocabulary, characters: Array) -> dict[str, Array]:
    """For each stem, how often a disease's name still names that disease without it.

    `severe` can go and `brain` cannot. Only names that become another name count. The stems are sorted.
    """
    owned = zip(vocabulary.ranks, vocabulary.texts, vocabulary.owners, strict=True)
    names = sorted(
        (rank, text, owner.id) for rank, text, owner in owned if owner and owner.target == Target.DISEASE
    )
    tokens = tokenize_names([text for _, text, _ in names])
    words = word_table(tokens.words, characters)
    phrases = Phrases(tokens.words, words, tokens.word, tokens.sentences[:-1], tokens.sentences[1:])
    bags, best = np.unique(phrases.bags(STEM)[0], return_index=True)
    concept = np.unique([id for _, _, id in names], return_inverse=True)[1][best]

    own = phrases.take(best).compact()
    stems, name = own.hashes(STEM), own.owners()
    shorter = first_equal(bags[name] - stems, bags)
    counted = (stems != 0) & (shorter >= 0) & (bags[name] != stems)
    stems, stem = np.unique(stems[counted], return_inverse=True)
    same = np.bincount(stem, concept[name[counted]] == concept[shorter[counted]])
    return {"stems": stems, "drop_rates": (same + UNSEEN_DROP_RATE) / (np.bincount(stem) + 1)}
