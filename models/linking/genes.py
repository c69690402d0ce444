"""Choose a gene by the document's species, and refuse symbols that may mean something else."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.lexicon.keys import NUMBER
from medlode.models.lexicon.layout import ACRONYM, CAPITAL, CASE, SMALL, Organism, Rank
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import Keys, first_equal
from medlode.models.lexicon.stems import word_set
from medlode.models.linking.lookup import UNKNOWN, Hits
from medlode.models.linking.sharing import Mentions, find_words, in_document
from medlode.models.tokens import Tokens

HUMAN, MOUSE, YEAST = Organism.HUMAN, Organism.MOUSE, Organism.YEAST
# A `yeast two-hybrid` screen or a `rabbit antibody` says nothing about whose genes are studied.
_METHOD_WORDS = sorted(
    word_set(
        "two one three Two 2 extract artificial serum monoclonal polyclonal anti antibody antibodies mAb"
    )
)
# Words that tell the species without naming it.
_CUES = {
    **dict.fromkeys(word_set("children infants volunteers participants subjects cohort families"), HUMAN),
    **dict.fromkeys(word_set("HeLa HEK HepG MCF HUVEC HUVECs Jurkat LNCaP xenograft xenografts nude"), HUMAN),
    **dict.fromkeys(word_set("BALB littermates MEFs"), MOUSE),
    **dict.fromkeys(word_set("Wistar Sprague seedlings Xenopus"), Organism.OTHER),
}
_TITLE_WEIGHT = 2
_PRIORS = np.array([2.1, 1.0, 0.99])  # what a mention of each organism counts for
_LONGEST_SYMBOL = 8


class Setting(NamedTuple):
    """What the documents say about species."""

    votes: Array  # a row per document, a column per `Organism`
    describes: Array  # the token that each species mention stands before or starts, in order
    organisms: Array


def read_setting(table: NameTable, tokens: Tokens, first: Array, end: Array, concept: Array) -> Setting:
    """From the species mentions. One that has no concept counts as a microbe, as most do."""
    organisms = np.full(len(concept), Organism.MICROBE)
    organisms[concept >= 0] = table.arrays["organisms"][concept[concept >= 0]]
    sentence = tokens.sentence_of(first)
    following = np.minimum(end, tokens.sentences[sentence + 1] - 1)
    counts = ~np.array(pc.is_in(tokens.words.take(tokens.word[following]), pa.array(_METHOD_WORDS)), bool)
    weights = counts * np.where(tokens.passage[sentence] == 0, _TITLE_WEIGHT, 1)
    cells = tokens.document_of(first) * len(Organism) + organisms
    votes = np.bincount(cells, weights, (len(tokens.documents) - 1) * len(Organism)).astype(np.float64)
    document, cue = find_words(tokens, list(_CUES))
    np.add.at(votes, document * len(Organism) + np.array(list(_CUES.values()))[cue], 1)
    is_host = counts & (organisms != Organism.MICROBE)
    describes = np.stack([first[is_host], following[is_host]], axis=1).ravel()
    return Setting(votes.reshape(-1, len(Organism)), describes, np.repeat(organisms[is_host], 2))


def _with_orthologs(table: NameTable, hits: Hits) -> tuple[Array, Array]:
    """Human and mouse genes lend each other the names that only one of them has, or has learned."""
    concept, cost = hits.concept.copy(), hits.cost.copy()
    genes, orthologs = table.arrays["orthologs"]
    for own, other in ((MOUSE, HUMAN), (HUMAN, MOUSE)):
        is_learned = (hits.cost[:, other] < 2 * Rank.PREFERRED) & (hits.cost[:, own] >= 2 * Rank.SYNONYM)
        rows = np.flatnonzero(((hits.concept[:, own] < 0) | is_learned) & (hits.concept[:, other] >= 0))
        found = first_equal(hits.concept[rows, other], genes)
        rows = rows[found >= 0]
        concept[rows, own], cost[rows, own] = orthologs[found[found >= 0]], hits.cost[rows, other]
    return concept, cost


def _organism_scores(concept: Array, cost: Array, keys: Keys, votes: Array) -> Array:
    """How likely each mention is a human, mouse or yeast gene. 0 rules one out."""
    score = votes[:, : Organism.OTHER] * _PRIORS
    # `Trp53` is the mouse's spelling, and `TP53` the human's.
    is_title_case = keys.flags & (CAPITAL | ACRONYM) == CAPITAL
    score[
        is_title_case & (cost[:, MOUSE] <= 2 * Rank.PREFERRED) & (keys.length <= _LONGEST_SYMBOL), MOUSE
    ] *= 3
    score[score < votes[:, Organism.OTHER, None] / 2] = 0

    names_no_host, names_microbe = ~votes[:, : Organism.MICROBE].any(axis=1), votes[:, Organism.MICROBE] > 0
    has_number, has_its_case = keys.flags & NUMBER != 0, cost[:, HUMAN] % 2 == 0
    is_well_known = (cost[:, HUMAN] < 2 * Rank.PREFERRED) | (has_its_case & has_number)
    # Where only microbes are named, the genes are theirs, unless the name is a well-known human one.
    score[names_no_host & (is_well_known | ~names_microbe), HUMAN] = 1
    is_bacterial = names_microbe & (keys.flags & CASE == ACRONYM | SMALL) & (keys.length == 4) & ~has_number
    score[is_bacterial & ~has_its_case] = 0  # `recA`
    is_yeast_only = (concept[:, HUMAN] == UNKNOWN) & has_number & (cost[:, YEAST] == 2 * Rank.SYNONYM)
    score[names_no_host & ~names_microbe & is_yeast_only, YEAST] = 1  # `Cdc28p`
    return score


def _is_doubtful(keys: Keys, cost: Array, is_shared: Array) -> Array:
    """A short alias may be a word or a clinical abbreviation, and so may any two letters."""
    is_letters = keys.flags & NUMBER == 0
    is_word = is_letters & (keys.flags & CASE == SMALL) & (cost % 2 == 1)  # `was` is not the symbol WAS
    is_alias = (cost >= 2 * Rank.SUPPLEMENTARY) | is_word
    is_suspect = is_shared | (cost % 2 == 1)  # another thing's name too, or in another letter case
    is_symbol = ~is_letters & (cost == 2 * Rank.PREFERRED)  # `C3`
    longest_alias = np.where(is_letters, np.where(is_suspect, 5, 3), np.where(is_suspect, 3, 2))
    return keys.length <= np.where(is_alias, longest_alias, np.where(is_symbol, 0, 2))


def choose_genes(table: NameTable, hits: Hits, keys: Keys, mentions: Mentions, setting: Setting) -> Array:
    """A concept for each row of `hits`, or a negative number. `keys` are what was looked up."""
    concept, cost = _with_orthologs(table, hits)
    score = _organism_scores(concept, cost, keys, setting.votes[mentions.document])
    species = first_equal(mentions.own.first, setting.describes)  # `murine IL-2`
    score[species >= 0] = np.arange(concept.shape[1]) == setting.organisms[species[species >= 0], None]
    score[concept == UNKNOWN] = 0
    best = np.arange(len(score)), score.argmax(axis=1)
    chosen = np.where(score[best] > 0, concept[best], UNKNOWN)

    # A doubtful name needs another name of the same gene in the document.
    is_doubtful = _is_doubtful(keys, cost[best], hits.is_shared)
    pairs, doubtful = in_document(mentions.document, chosen), np.flatnonzero(is_doubtful)
    chosen[doubtful[first_equal(pairs[doubtful], pairs[~is_doubtful]) < 0]] = UNKNOWN
    return chosen
