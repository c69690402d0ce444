"""Choose a gene by the document's species, and refuse symbols that may mean something else."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.lexicon.keys import NUMBER
from medlode.models.lexicon.layout import ACRONYM, CAPITAL, Organism, Rank
from medlode.models.lexicon.matching import NameTable
from medlode.models.lexicon.phrases import first_equal
from medlode.models.lexicon.stems import word_set
from medlode.models.linking.lookup import UNKNOWN, Hits
from medlode.models.linking.sharing import Mentions, in_document
from medlode.models.tokens import Tokens

HUMAN, MOUSE, YEAST = Organism.HUMAN, Organism.MOUSE, Organism.YEAST
# A `yeast two-hybrid` screen or a `rabbit antibody` says nothing about whose genes are studied.
_METHOD_WORDS = sorted(
    word_set(
        "two one three Two 2 extract artificial serum monoclonal polyclonal anti antibody antibodies mAb"
    )
)
_TITLE_WEIGHT = 2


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
    votes = np.bincount(cells, weights, (len(tokens.documents) - 1) * len(Organism))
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


def choose_genes(table: NameTable, hits: Hits, mentions: Mentions, setting: Setting) -> Array:
    """A concept for each row of `hits`, or a negative number."""
    keys, document, first = mentions.meaning.keys(), mentions.document, mentions.own.first
    concept, cost = _with_orthologs(table, hits)
    votes = setting.votes[document]
    names_none = ~votes[:, : Organism.MICROBE].any(axis=1)
    score = votes[:, : concept.shape[1]] + np.array([0.2, 0.1, 0.0]) * (votes[:, : concept.shape[1]] > 0)

    # `Trp53` is the mouse's spelling and `TP53` the human's.
    is_title_case = keys.flags & (CAPITAL | ACRONYM) == CAPITAL
    score[:, MOUSE] *= np.where(is_title_case & (hits.cost[:, MOUSE] == 2 * Rank.PREFERRED), 3, 1)
    score[:, HUMAN] *= 2
    # Where only microbes are named, the genes are theirs, unless the name is a well-known human one.
    is_well_known = (cost[:, HUMAN] < 2 * Rank.PREFERRED) | (
        (cost[:, HUMAN] % 2 == 0) & (keys.flags & NUMBER != 0)
    )
    score[names_none & (is_well_known | (votes[:, Organism.MICROBE] == 0)), HUMAN] = 1
    is_yeast_only = (
        (concept[:, HUMAN] == UNKNOWN) & (keys.flags & NUMBER != 0) & (cost[:, YEAST] <= 2 * Rank.SYNONYM + 1)
    )
    score[names_none & is_yeast_only & (votes[:, Organism.MICROBE] == 0), YEAST] = 1

    species = first_equal(first, setting.describes)  # `murine IL-2`
    score[species >= 0] = np.arange(concept.shape[1]) == setting.organisms[species[species >= 0], None]
    score[concept == UNKNOWN] = 0
    column = score.argmax(axis=1)
    rows = np.arange(len(column))
    chosen, cost = np.where(score[rows, column] > 0, concept[rows, column], UNKNOWN), cost[rows, column]

    # An alias of a few letters needs another name of the same gene in the document.
    is_letters = keys.flags & NUMBER == 0
    is_alias = cost >= 2 * Rank.SYNONYM
    is_doubtful = is_letters & (
        (keys.length <= 2) | (is_alias & ((keys.length <= 3) | (hits.is_shared & (keys.length <= 5))))
    )
    pairs = in_document(document, chosen)
    doubtful = np.flatnonzero(is_doubtful)
    chosen[doubtful[first_equal(pairs[doubtful], pairs[~is_doubtful]) < 0]] = UNKNOWN
    return chosen
