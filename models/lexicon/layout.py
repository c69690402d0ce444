"""What a name's key is, and what the name table stores under it. Nothing here needs Numba.

A key is a polynomial hash of the name squashed: in lower case, with Greek letters spelled, and without
accents, spaces or punctuation. So `IL-2`, `IL2` and `il 2` meet, and the key of a token range follows from
its words' keys. Only a break between two numbers is kept, since `1,2-` is not `12-`.
"""

import unicodedata
from enum import IntEnum, IntFlag, auto
from functools import cache


class NameClass(IntFlag):
    """Which vocabularies hold a name."""

    CHEBI = auto()
    MESH_CHEMICAL = auto()
    MESH_BIOPOLYMER = auto()  # proteins, enzymes, nucleic acids
    MESH_SUBSTANCE_CLASS = auto()  # by action or use: antioxidants, dental materials
    SUPPLEMENTARY_CHEMICAL = auto()
    SUPPLEMENTARY_PROTEIN = auto()
    MESH_DISEASE = auto()
    ONTOLOGY_DISEASE = auto()
    GENE_SYMBOL = auto()
    GENE_ALIAS = auto()
    GENE_NAME = auto()
    YEAST_GENE = auto()
    SPECIES = auto()  # a scientific name, also as `E. coli`
    COMMON_NAME = auto()
    GENUS = auto()  # or a higher taxon
    COMPONENT = auto()
    ANATOMY = auto()
    MESH_OTHER = auto()
    SAME_CASE = auto()  # the letter case agrees with a name that is not a gene's symbol or alias
    SAME_GENE_CASE = auto()  # the letter case agrees with a gene's symbol or alias


NO_CLASS = NameClass(0)  # a name that serves linking only, such as one learned from a corpus
SYMBOL_CLASSES = NameClass.GENE_SYMBOL | NameClass.GENE_ALIAS | NameClass.YEAST_GENE


class Target(IntEnum):
    """What a name links to: an entity type, and for genes the organism."""

    NOTHING = 0
    CHEMICAL = 1
    DISEASE = 2
    SPECIES = 3
    LOCATION = 4
    HUMAN_GENE = 5
    MOUSE_GENE = 6
    YEAST_GENE = 7

    @property
    def type(self) -> str:
        return "gene" if self >= Target.HUMAN_GENE else self.name.lower()


class Organism(IntEnum):
    """What a species means for a document's genes. The first three are in the order of their targets."""

    HUMAN = 0
    MOUSE = 1
    YEAST = 2
    OTHER = 3  # an animal, plant or fungus whose genes are not in the lexicon
    MICROBE = 4  # often only the pathogen, while the genes are its host's


class Rank(IntEnum):
    """How well a name stands for its concept. Of the concepts that share a name, the lowest rank wins."""

    LEARNED = 0
    PREFERRED = 1
    SYNONYM = 2
    SUPPLEMENTARY = 3
    SUPPLEMENTARY_SYNONYM = 4
    BORROWED = 5  # from another vocabulary
    BORROWED_SYNONYM = 6
    DOUBTFUL = 7


# A name's shape: what its key forgets. A range's shape is the union of its words' shapes.
CAPITAL = 1  # a word starts with a capital
ACRONYM = 2  # a word has a capital after its first letter
SMALL = 4  # there is a small letter
PHRASE = 8  # one run of letters follows another
CASE = CAPITAL | ACRONYM | SMALL

# An entry is one `uint64`. The key's top bits choose its bucket, and the entry's top bits hold the next ones.
BUCKET_BITS = 18
CONCEPT_BITS = 22  # the concept's row in the concepts table
SHAPE_SHIFT = CONCEPT_BITS
CLASS_SHIFT = SHAPE_SHIFT + 4  # `NameClass.bit_length()`
RANK_SHIFT = CLASS_SHIFT + 5
TARGET_SHIFT = RANK_SHIFT + 3
KEY_SHIFT = TARGET_SHIFT + 3

CONCEPTS_FILE = "concepts.parquet"
ROWS_PER_GROUP = 1 << 14  # what a look-up by row or id reads

FOLDED_CHARACTERS = 0x2300  # later characters count as punctuation
MULTIPLIER = 0x9E3779B97F4A7C15
NUMBER_BREAK = ","
# A word before a learned name that holds only where drugs do harm, as `hepatitis` for drug-induced injury.
DRUG_CONTEXT = "drugcontext"
SHORTEST_BAG = 5  # squashed characters; anything shorter is an abbreviation, which must match exactly
UNSEEN_DROP_RATE = 0.5  # see `indexing.drop_rates`
LONGEST_NAME = 60  # squashed characters; longer names are hardly ever written out in abstracts

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
GREEK_NAMES = {chr(code): name for code, name in enumerate(_GREEK_NAMES.split(), ord("α"))}
_LOOKALIKES = {"ß": "β", "∆": "δ", "ɛ": "ε", "ɑ": "α", "ɣ": "γ", "ĸ": "κ", "к": "κ"}


@cache
def fold(character: str) -> str:
    """What a character adds to a squashed name."""
    character = _LOOKALIKES.get(character, character)
    if not character.isalnum() or ord(character) >= FOLDED_CHARACTERS:
        return ""
    parts = unicodedata.normalize("NFKD", character).lower()
    return "".join(GREEK_NAMES.get(part, part) for part in parts if part.isalnum())


def squash(name: str) -> str:
    if name.isascii() and name.isalnum():
        return name.lower()
    parts: list[str] = []
    broken = False
    for character in name:
        if folded := fold(character):
            if (
                (broken or not character.isdecimal())
                and parts
                and parts[-1][-1].isdigit()
                and folded[0].isdigit()
            ):
                parts.append(NUMBER_BREAK)
            parts.append(folded)
        broken = not character.isdecimal()
    return "".join(parts)


def key_of(squashed: str) -> int:
    key = 0
    for character in squashed:
        key = (key + ord(character)) * MULTIPLIER & 0xFFFFFFFFFFFFFFFF
    return key
