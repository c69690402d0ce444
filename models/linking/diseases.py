"""Diseases: the bounded approximate match, and names that mean more where drugs do harm."""

import numpy as np

from medlode.kernels import Array
from medlode.models.lexicon.layout import DRUG_CONTEXT, UNSEEN_DROP_RATE, Target
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Phrases, bag_keys, first_equal
from medlode.models.lexicon.stems import ROUGH_STEM, STEM, word_set
from medlode.models.linking.lookup import UNKNOWN, Hits, look_up
from medlode.models.linking.sharing import Mentions, find_words
from medlode.models.tokens import Tokens

_MOST_STEMS = 7
_LEAST_SCORE = 0.2
_ROUGH_SCORE = 0.7  # what it costs to match only the rough stems
# For each number of stems, a 0/1 row per proper subset.
_SUBSETS = {
    count: (np.arange(1, (1 << count) - 1)[:, None] >> np.arange(count) & 1).astype(np.uint64)
    for count in range(2, _MOST_STEMS + 1)
}


def _stems(words: str) -> Array:
    return np.array([STEM(word) for word in words.split()], np.uint64)


_NEGATIONS = _stems("non without anti pseudo pre no")
_HARM = word_set(
    "induced Induced adverse toxicity toxic hepatotoxicity hepatotoxic overdose withdrawal discontinuation "
    "discontinued developed"
)
_OTHER_CAUSES = word_set("virus viral HBV HCV HBsAg")
_VAGUE = _stems("disease syndrome injury abnormality deficiency toxicity infection death")


def broader_disease(table: NameTable, phrases: Phrases) -> Array:
    """`severe recurrent hepatitis` is hepatitis. A subset of the words scores the product of the others'
    drop rates, and the best subset that is a name wins."""
    concepts = np.full(len(phrases.first), UNKNOWN, np.int32)
    own = phrases.compact()
    stems, rough = own.hashes(STEM), own.hashes(ROUGH_STEM)
    kept = np.flatnonzero(stems)
    stems, rough, first = stems[kept], rough[kept], np.searchsorted(kept, own.first)
    sizes = np.diff(first, append=len(kept))
    rates = np.append(table.arrays["drop_rates"], UNSEEN_DROP_RATE)[first_equal(stems, table.arrays["stems"])]
    negates = np.isin(stems, _NEGATIONS)
    for size in np.unique(sizes[(sizes > 1) & (sizes <= _MOST_STEMS)]).tolist():
        rows, subsets = np.flatnonzero(sizes == size), _SUBSETS[size]
        places = first[rows, None] + np.arange(size)
        bags = np.stack([stems[places] @ subsets.T, rough[places] @ subsets.T], axis=2)
        score = np.where(subsets, 1.0, rates[places][:, None]).prod(axis=2)
        # A negation stays with the word that it governs.
        score[negates[places[:, :-1]] @ (subsets[:, :-1] < subsets[:, 1:]).T] = 0
        score[np.isin(bags[:, :, 0], _VAGUE)] = 0
        # One rough stem is a disease only if the phrase says so: `renal damage`, but not `renal pelvis`.
        says_ailment = (rough[places] == 0) @ subsets.T.astype(bool) | (subsets.sum(axis=1) > 1)
        says_ailment |= subsets[:, -1] > 0
        score = np.stack([score, _ROUGH_SCORE * score * says_ailment], axis=2).reshape(len(rows), -1)

        tried = score >= _LEAST_SCORE
        found = np.full(score.shape, UNKNOWN, np.int32)
        keys = bag_keys(bags.reshape(score.shape)[tried])
        found[tried] = look_up(table, keys, Target.DISEASE).concept[:, 0]
        concepts[rows] = found[np.arange(len(rows)), np.where(found >= 0, score, 0).argmax(axis=1)]
    return concepts


def blame_drugs(table: NameTable, tokens: Tokens, hits: Hits, mentions: Mentions, chemicals: Array) -> None:
    """`hepatitis` is drug-induced in a document with a chemical, a word of harm and no virus.

    `chemicals` are the documents of the chemical mentions.
    """
    document, word = find_words(tokens, [*_HARM, *_OTHER_CAUSES])
    harmed = np.setdiff1d(document[word < len(_HARM)], document[word >= len(_HARM)])
    rows = np.flatnonzero(np.isin(mentions.document, harmed) & np.isin(mentions.document, chemicals))
    bags, _ = mentions.meaning.take(rows).bags(STEM)
    found = look_up(table, bag_keys(bags + np.uint64(STEM(DRUG_CONTEXT))), Target.DISEASE)
    known = np.flatnonzero(found.concept[:, 0] >= 0)
    hits.fill(rows[known], found.take(known))
