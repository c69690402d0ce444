"""Ways to respell one word of a name that the lexicon does not hold as it stands."""

import re

from medlode.models.lexicon.layout import squash
from medlode.models.lexicon.stems import GENE_FILLERS, GENE_LETTERS, ROMAN, SALTS, cached, word_set

_IRREGULAR = {"foxes": "fox", "finches": "finch", "mice": "mouse"}
_CHEMICAL_SPELLINGS = {"ulph": "ulf", "oestr": "estr", "haem": "hem", "luminium": "luminum", "caes": "ces"}
_CHEMICAL_SPELLING = re.compile("|".join(_CHEMICAL_SPELLINGS))
_CHEMICAL_FILLERS = SALTS | word_set("ion ions salt salts racemic dl DL RS labeled labelled radiolabeled")
_POSITIONS = {"para": "p", "ortho": "o", "meta": "m"}
_STRAIN_WORDS = word_set("sp spp n nov gen species strain strains isolate isolates type plant plants")
_GENE_PREFIX = re.compile(r"^(?:rh|hu|hsa|mmu|[hmrp])(?=[A-Z][A-Za-z]{2}|[A-Z]{2}$)|^(?:hsa|mmu|phospho|wt)$")
_IN_SYMBOLS = {"receptor": "R", "ligand": "L", "interleukin": "IL", "interferon": "IFN"}
_IN_SYMBOLS |= {"microrna": "MIR", "mirna": "MIR"} | GENE_LETTERS | ROMAN


@cached
def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith("viruses"):
        return word[:-2]
    is_plural = (
        len(word) > (2 if word[:2].isupper() else 3)
        and word.endswith("s")
        and not word.endswith(("ss", "us", "is"))
    )
    return _IRREGULAR.get(word) or (word[:-1] if is_plural else word)


@cached
def bare_chemical(word: str) -> str:
    """Without a plural, a British spelling, or a word for the salt or form."""
    if word in _CHEMICAL_FILLERS or word.lower() in SALTS:
        return ""
    word = _POSITIONS.get(word) or singular(word)
    return _CHEMICAL_SPELLING.sub(lambda found: _CHEMICAL_SPELLINGS[found[0]], word)


@cached
def other_ending(word: str) -> str:
    """`valproate` as `valproic acid`, `amitriptylin` as `amitriptyline`, and `digoxine` as `digoxin`."""
    word = bare_chemical(word)
    if len(word) < 7:
        return word
    if word.endswith("ate"):
        return word[:-3] + "ic acid"
    return word[:-1] if word.endswith("ine") else word + "e" if word.endswith(("in", "id", "on")) else word


@cached
def without_strain(word: str) -> str:
    return "" if word in _STRAIN_WORDS else singular(word)


@cached
def bare_gene(word: str) -> str:
    """Without `protein` or `gene`, a plural, or the prefix in `hTERT`, `rhEPO` and `pSTAT3`."""
    return "" if word.lower() in GENE_FILLERS else singular(_GENE_PREFIX.sub("", word))


@cached
def as_symbol(word: str) -> str:
    """`IL-6 receptor` as `IL6R`, `PKC-alpha` as `PKCa`, `interleukin II` as `IL2`."""
    word = bare_gene(word)
    return _IN_SYMBOLS.get(squash(word), word)
