"""From a phrase to a concept, whatever the document: the name itself, then ever looser forms of it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.keys import FLAGS, LENGTH, NUMBER
from medlode.models.lexicon.layout import CAPITAL, SHORTEST_BAG, Target, key_of
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Keys, Phrases, bag_keys
from medlode.models.lexicon.stems import CHEMICAL_STEM, GENE_STEM, ROUGH_STEM, STEM, cached, word_set
from medlode.models.linking import rewriting
from medlode.models.linking.lookup import Hits, look_up

# The keys of another form of each phrase; 0 where it has none.
Step = Callable[[NameTable, Phrases], Keys]
_LABELS = word_set("2h 3h 11c 13c 14c 15n 18f 32p 35s 51cr 68ga 99mtc 111in 123i 125i 131i")
_ISOTOPES = np.array([key_of(name) for name in _LABELS], np.uint64)
_ARMS = np.array([key_of("3p"), key_of("5p")], np.uint64)
_CONFIGURATIONS = np.array([key_of("d"), key_of("l")], np.uint64)


def _rewritten(rewrite: Callable[[str], str], table: NameTable, phrases: Phrases) -> Keys:
    return phrases.rewritten(rewrite, table.arrays["characters"]).keys()


def _bag(hash_of: Callable[[str], int], table: NameTable, phrases: Phrases) -> Keys:
    bags, _ = phrases.bags(hash_of)
    return bag_keys(np.where(phrases.keys().length >= SHORTEST_BAG, bags, np.uint64(0)))


@cached
def _is_viral(word: str) -> int:
    return int(word.endswith(("virus", "viruses", "phage", "phages")))


def _binomial(at_start: bool, table: NameTable, phrases: Phrases) -> Keys:
    """The species in `Escherichia coli K-12` or `toxigenic E. coli`. Its phages are other species."""
    own = phrases.compact()
    viral_words = own.bags(_is_viral)[1]
    own = own.without(own.table[own.word, LENGTH] == 0)
    first = own.first if at_start else np.maximum(own.first, own.end - 2)
    keys = own._replace(first=first, end=np.minimum(own.end, first + 2)).keys()
    is_capitalised: Array = (
        np.append(own.table[own.word, FLAGS], np.uint64(0))[first] & np.uint64(CAPITAL) != 0
    )
    keys.key[~is_capitalised | (viral_words > 0)] = 0
    return keys


def _unlabelled(table: NameTable, phrases: Phrases) -> Keys:
    """`[3H]leucine` is leucine, and `D-galactosamine` is galactosamine."""
    own = phrases.compact()
    own = own.without(own.table[own.word, LENGTH] == 0)
    for words, labels in ((2, _ISOTOPES), (1, _CONFIGURATIONS)):
        stop = np.minimum(own.first + words, own.end)
        own = own._replace(
            first=np.where(np.isin(own._replace(end=stop).keys().key, labels), stop, own.first)
        )
    keys = own.keys()
    keys.key[keys.length < SHORTEST_BAG] = 0
    return keys


def _without_arm(table: NameTable, phrases: Phrases) -> Keys:
    """`miR-21-5p` comes from the gene MIR21."""
    own = phrases.rewritten(rewriting.as_symbol, table.arrays["characters"])
    own = own.without(own.table[own.word, LENGTH] == 0)
    stop = np.maximum(own.first, own.end - 2)
    keys = own._replace(end=stop).keys()
    keys.key[~np.isin(own._replace(first=stop).keys().key, _ARMS) | (keys.flags & NUMBER == 0)] = 0
    return keys


def _rewrites(*functions: Callable[[str], str]) -> list[Step]:
    return [partial(_rewritten, function) for function in functions]


_STEPS: dict[Target, list[Step]] = {
    Target.CHEMICAL: [
        *_rewrites(rewriting.bare_chemical, rewriting.other_ending),
        partial(_bag, CHEMICAL_STEM),
        _unlabelled,
    ],
    Target.DISEASE: [partial(_bag, STEM), partial(_bag, ROUGH_STEM)],
    Target.SPECIES: [
        *_rewrites(rewriting.without_strain),
        partial(_binomial, True),
        partial(_binomial, False),
    ],
    Target.LOCATION: [*_rewrites(rewriting.singular), partial(_bag, STEM)],
    Target.HUMAN_GENE: [
        *_rewrites(rewriting.bare_gene, rewriting.as_symbol),
        partial(_bag, GENE_STEM),
        _without_arm,
    ],
}


def resolve(table: NameTable, phrases: Phrases, keys: Keys, target: Target) -> Hits:
    """The hits of the first form of each phrase that the table knows. `keys` are the phrases' own."""
    hits = look_up(table, keys, target)
    missed = hits.missed()
    phrases = phrases.take(missed).compact()
    for step in _STEPS[target]:
        if not len(missed):
            break
        found = look_up(table, step(table, phrases), target)
        hits.fill(missed, found)
        left = found.missed()
        missed, phrases = missed[left], phrases.take(left)
    return hits
