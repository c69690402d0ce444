"""Ways to respell one word of a name that the lexicon does not hold as it stands."""

import re

from medlode.models.lexicon.layout import squash
from medlode.models.lexicon.phrases import cached
from medlode.models.lexicon.stems import GENE_FILLERS, GENE_LETTERS, ROMAN

_IRREGULAR = {"viruses": "virus", "bacteria": "bacterium"}
_CHEMICAL_SPELLINGS = {
    "sulph": "sulf",
    "oestr": "estr",
    "haem": "hem",
    "aluminium": "aluminum",
    "caes": "ces",
}
_CHEMICAL_SPELLING = re.compile("|".join(_CHEMICAL_SPELLINGS))
# What a drug is still the same drug without. Chlorides and sulfates are left: they make other compounds.
_SALTS = frozenset(
    "hydrochloride dihydrochloride hcl hydrobromide mesylate mesilate maleate besylate tosylate fumarate "
    "tartrate bitartrate hydrate monohydrate dihydrate trihydrate ion ions salt salts racemic dl l".split()
)
_STRAIN_WORDS = frozenset(["sp", "spp", "species", "strain", "strains", "type", "subsp", "ssp"])


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    is_plural = len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return _IRREGULAR.get(word) or (word[:-1] if is_plural else word)


@cached
def singular(word: str) -> str:
    return _CHEMICAL_SPELLING.sub(lambda found: _CHEMICAL_SPELLINGS[found[0]], _singular(word))


@cached
def without_salt(word: str) -> str:
    return "" if word.lower() in _SALTS else singular(word)


@cached
def final_e(word: str) -> str:
    """`amitriptylin` for `amitriptyline`, and the other way round."""
    word = singular(word)
    if len(word) < 7:
        return word
    return (
        word[:-1]
        if word.endswith(("ine", "ole"))
        else word + "e"
        if word.endswith(("in", "ol", "id", "on"))
        else word
    )


@cached
def acid(word: str) -> str:
    """`valproate` is `valproic acid`."""
    word = singular(word)
    return word[:-3] + "ic acid" if word.endswith("ate") and len(word) > 6 else word


@cached
def without_strain(word: str) -> str:
    return "" if word.lower() in _STRAIN_WORDS else _singular(word)


@cached
def bare_gene(word: str) -> str:
    """Without `protein` or `gene`, a plural, or the prefix in `hTERT`, `rhEPO` and `pSTAT3`."""
    if word.lower() in GENE_FILLERS:
        return ""
    return _singular(
        re.sub(r"^(?:rh|hu|hsa|mmu|[hmrp])(?=[A-Z][A-Za-z]{2}|[A-Z]{2}$)|^(?:hsa|mmu|phospho|wt)$", "", word)
    )


@cached
def as_symbol(word: str) -> str:
    """`IL-6 receptor` as `IL6R`, `PKC-alpha` as `PKCA`, `interleukin II` as `IL2`."""
    word = bare_gene(word)
    plain = squash(word)
    short = {
        "receptor": "R",
        "ligand": "L",
        "interleukin": "IL",
        "interferon": "IFN",
        "microrna": "MIR",
        "mirna": "MIR",
    }
    return short.get(plain) or GENE_LETTERS.get(plain) or ROMAN.get(plain) or word
