"""Dictionary rules for what the corpora are too small or too narrow to teach.

The corpora are about human genetics and pharmacology. They seldom name an animal, a plant, or an enzyme in
plain words, and they hold no trial numbers and no surfaces but those of cells.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from medlode.kernels import Array
from medlode.models.entities.families import FAMILIES
from medlode.models.entities.word_table import WordTable
from medlode.models.lexicon.layout import NameClass
from medlode.models.lexicon.matching import Matches
from medlode.models.tokens import Tokens

# The confidence that a short form needs where its definition, or else its usual sense, is against its type.
AGAINST_DEFINITION, AGAINST_USUAL_SENSE = 0.75, 0.9
_SHORTEST_PHRASE = 10  # bytes
_DISEASE = NameClass.MESH_DISEASE | NameClass.ONTOLOGY_DISEASE
_SCIENTIFIC = NameClass.SPECIES | NameClass.SAME_CASE
# The taxonomy's other common names are too often other words: "mate", "permit", "Fisher".
_FAMILIAR_ORGANISMS = (
    r"^(?:[Dd]og|[Cc]at|[Rr]abbit|[Pp]ig|[Ss]wine|[Ss]heep|[Gg]oat|[Cc]attle|[Cc]ow|[Hh]orse|[Cc]hicken|[Hh]amster"
    r"|[Ff]erret|[Mm]onkey|[Mm]acaque|[Cc]himpanzee|[Zz]ebrafish|[Ss]almon|[Tt]rout|[Rr]ice|[Ww]heat|[Mm]aize"
    r"|[Bb]arley|[Ss]oybean|[Tt]omato|[Pp]otato)(?:e?s)?$"
)
# Spans of one word, by type, and spans of any type that start with a registry's letters.
_NEVER_ALONE = {"location": r"(?i)^(?:surfaces?|secretions?|secretory|lumen|matrix|neck)$"}
_NEVER_FIRST = r"^(?:NCT|ISRCTN|ChiCTR|ACTRN|CRD|UMIN|Table|Figure|Fig)$"


def _words_like(tokens: Tokens, pattern: str) -> Array:
    return pc.match_substring_regex(tokens.words, pattern).to_numpy(zero_copy_only=False)


def ruled_in(tokens: Tokens, matches: Matches, type_names: Sequence[str]) -> Array:
    """Rows of first, end and type: names that are mentions even where no CRF finds them."""
    longest = np.diff(matches.first, append=-1) != 0
    longest &= matches.end > np.append(0, np.maximum.accumulate(matches.end * longest))[:-1]
    first, end, classes = (array[longest] for array in matches)
    opener, closer = tokens.word[first], tokens.word[end - 1]
    second = tokens.start[np.minimum(first + 1, end - 1)]
    is_phrase = (second > tokens.end[first]) & (tokens.end[end - 1] - tokens.start[first] >= _SHORTEST_PHRASE)
    is_enzyme = (classes & NameClass.MESH_BIOPOLYMER > 0) & _words_like(tokens, "...ase$")[closer]
    has_genus = is_phrase & _words_like(tokens, r"^\p{Lu}\p{Ll}{2}")[opener] | (
        tokens.text[second] == ord(".")
    )
    is_binomial = has_genus & (classes & _SCIENTIFIC == _SCIENTIFIC)
    is_familiar = (classes & NameClass.COMMON_NAME > 0) & _words_like(tokens, _FAMILIAR_ORGANISMS)[closer]
    is_gene = (classes & NameClass.GENE_NAME > 0) & (
        classes & _DISEASE == 0
    )  # some loci bear a disease's name
    rules = {"gene": is_phrase & (is_gene | is_enzyme), "species": is_binomial | is_familiar}
    kinds = np.full(len(first), -1, np.int32)
    for kind, name in enumerate(type_names):
        kinds[rules.get(name, False)] = kind
    return np.stack([first, end, kinds])[:, kinds >= 0]


def ruled_out(tokens: Tokens, first: Array, end: Array, kinds: Array, type_names: Sequence[str]) -> Array:
    """Which candidates are no mentions, whatever their confidence."""
    word = tokens.word[first]
    out = _words_like(tokens, _NEVER_FIRST)[word] & (end - first > 1)
    for kind, name in enumerate(type_names):
        if name in _NEVER_ALONE:
            out |= (kinds == kind) & (end - first == 1) & _words_like(tokens, _NEVER_ALONE[name])[word]
    return out


def doubtful_genes(
    tokens: Tokens, first: Array, end: Array, kinds: Array, type_names: Sequence[str], words: WordTable
) -> Array:
    """Which genes are acronyms that abstracts often define, but hardly ever as a gene: FEV1, BMI."""
    doubtful = np.array([name == "gene" for name in type_names])[kinds] & (end - first <= 2)
    if "acronym_keys" not in words.arrays:
        return np.zeros_like(doubtful)
    distinct, inverse = np.unique(tokens.word[first[doubtful]], return_inverse=True)
    senses = words.acronym_senses(tokens.words.take(distinct))
    doubtful[doubtful] = (senses[:, list(FAMILIES).index("gene")] == 1)[inverse]
    return doubtful
