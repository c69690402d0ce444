"""From a phrase to a concept, whatever the document: the name itself, then ever looser forms of it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.keys import LENGTH
from medlode.models.lexicon.layout import SMALL, Target
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import GENE_STEM, ROUGH_STEM, STEM, Keys, Phrases
from medlode.models.linking import rewriting
from medlode.models.linking.lookup import Hits, look_up

Step = Callable[[NameTable, Phrases], Keys]
_SHORTEST_BAG = 5  # squashed characters; anything shorter is an abbreviation, which must match exactly
_MOST_STEMS = 7  # in a phrase whose parts are tried


def _rewritten(rewrite: Callable[[str], str], table: NameTable, phrases: Phrases) -> Keys:
    return phrases.rewritten(rewrite, table.arrays["characters"]).keys()


def _bag_keys(bags: Array) -> Keys:
    return Keys(bags, np.full(len(bags), SMALL), np.full(len(bags), _SHORTEST_BAG))


def _bag(hash_of: Callable[[str], int], table: NameTable, phrases: Phrases) -> Keys:
    bags, _ = phrases.bags(hash_of)
    return _bag_keys(np.where(phrases.keys().length >= _SHORTEST_BAG, bags, np.uint64(0)))


def first_words(phrases: Phrases, count: int) -> Phrases:
    """Each phrase cut after `count` words, of which punctuation is none."""
    own = phrases.compact()
    seen = np.zeros(len(own.word) + 1, np.int32)
    np.cumsum(own.table[own.word, LENGTH] > 0, out=seen[1:])
    return own._replace(
        end=np.minimum(own.end, np.searchsorted(seen, seen[own.first] + count)).astype(np.int32)
    )


def _binomial(table: NameTable, phrases: Phrases) -> Keys:
    """`Escherichia coli K-12` is `Escherichia coli`; `Escherichia coli phage T4` is not."""
    _, viral_words = phrases.bags(_is_viral)
    keys = first_words(phrases, 2).keys()
    keys.key[viral_words > 0] = 0
    return keys


def _is_viral(word: str) -> int:
    return int(word.endswith(("virus", "viruses", "phage", "phages")))


def _rewrites(*functions: Callable[[str], str]) -> list[Step]:
    return [partial(_rewritten, function) for function in functions]


_STEPS: dict[Target, list[Step]] = {
    Target.CHEMICAL: _rewrites(rewriting.singular, rewriting.without_salt, rewriting.final_e, rewriting.acid),
    Target.DISEASE: [partial(_bag, STEM), partial(_bag, ROUGH_STEM)],
    Target.SPECIES: [*_rewrites(rewriting.without_strain), _binomial],
    Target.LOCATION: [partial(_bag, STEM)],
    Target.HUMAN_GENE: [*_rewrites(rewriting.bare_gene, rewriting.as_symbol), partial(_bag, GENE_STEM)],
}


def resolve(table: NameTable, phrases: Phrases, target: Target) -> Hits:
    """The hits of the first form of each phrase that the table knows."""
    hits = look_up(table, phrases.keys(), target)
    missed = np.flatnonzero(~hits.is_known)
    for step in _STEPS[target]:
        if not len(missed):
            break
        found = look_up(table, step(table, phrases.take(missed)), target)
        known = found.is_known
        hits.put(missed[known], found, known)
        missed = missed[~known]
    return hits


def _subsets(count: int) -> Array:
    """A 0/1 row for each proper subset of `count` stems that has the last. The largest come first, and
    among those the ones that keep the words nearest to the head."""
    masks = sorted(range(1 << count - 1, (1 << count) - 1), key=lambda mask: (-mask.bit_count(), -mask))
    return (np.array(masks)[:, None] >> np.arange(count) & 1).astype(np.uint64)


_SUBSETS = {count: _subsets(count) for count in range(2, _MOST_STEMS + 1)}
_NEGATIONS = [
    np.uint64(STEM(word)) for word in ("non", "without", "anti", "pseudo", "like", "pre", "free", "no")
]
_VAGUE = [
    np.uint64(STEM(word))
    for word in ("disease", "syndrome", "injury", "abnormality", "deficiency", "toxicity", "infection")
]


def broader_disease(table: NameTable, phrases: Phrases) -> Array:
    """The concept that most of a phrase's words name: `severe recurrent hepatitis` is hepatitis."""
    concepts = np.full(len(phrases.first), -1, np.int32)
    stems, bounds = phrases.stems(STEM)
    rough, _ = phrases.stems(ROUGH_STEM)
    sizes = np.diff(bounds)
    for size in np.unique(sizes[(sizes > 1) & (sizes <= _MOST_STEMS)]).tolist():
        rows = np.flatnonzero(sizes == size)
        places = bounds[rows, None] + np.arange(size)
        subsets = _SUBSETS[size]
        bags = stems[places] @ subsets.T
        # A negation and the word that it governs go together or stay together.
        negates = np.isin(stems[places[:, :-1]], _NEGATIONS)
        allowed = ~np.isin(bags, _VAGUE) & ~(negates @ (subsets[:, :-1] < subsets[:, 1:]).T)
        both = np.stack([bags, rough[places] @ subsets.T], axis=2)
        allowed = np.stack([allowed, allowed & (subsets.sum(axis=1) > 1)], axis=2).reshape(len(rows), -1)
        found = look_up(table, _bag_keys(both.ravel()), Target.DISEASE).concept.reshape(len(rows), -1)
        found[~allowed] = -1
        concepts[rows] = found[np.arange(len(rows)), (found >= 0).argmax(axis=1)]
    return np.maximum(concepts, -1)
