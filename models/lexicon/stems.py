"""What approximate matching ignores in a word: inflection, British spelling, and the choice among synonyms.

A name's bag is the sum of its stems' hashes, so word order is ignored too. The lexicon stores names' bags
beside their keys. Each function here returns a word's stems, joined by spaces: none if it does not count.
"""

import re
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, TypeVar

from medlode.models.lexicon.layout import LONGEST_NAME, squash

WORD = re.compile(r"[α-ωΑ-Ωµ]|\d+|[^\W\dα-ωΑ-Ωµ_]+")  # the tokens that are not punctuation
CACHED_WORDS = 50_000  # for each way of rewriting them
LONGEST_WORD = 2 * LONGEST_NAME  # so that no word that was cut is a name

Value = TypeVar("Value")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {numeral: str(value) for value, numeral in enumerate(_NUMERALS, 1)}
GENE_LETTERS = {"alpha": "a", "beta": "b", "gamma": "g", "delta": "d", "epsilon": "e", "kappa": "k"}
GENE_FILLERS = word_set(
    "protein proteins gene genes mrna mrnas cdna transcript transcripts promoter locus oncogene human mouse "
    "murine yeast recombinant subunit chain isoform member family"
)
# What a drug is still the same drug without. Chlorides and sulfates are not here: they make other compounds.
SALTS = word_set(
    "hydrochloride dihydrochloride hcl hydrobromide mesylate mesilate maleate besylate tosylate fumarate "
    "tartrate bitartrate isethionate hydrate monohydrate dihydrate trihydrate anhydrous"
)
_IGNORED = word_set("of the in to s type types an")
_SPELLINGS = {"ae": "e", "oe": "e", "our": "or", "ph": "f", "th": "t", "y": "i", "z": "s", "k": "c"}
_SPELLING = re.compile("|".join(_SPELLINGS) + r"|([a-z])(?=\1)")
_ENDING = re.compile(
    "(?<=....)(?:ical|ias?|ics?|ies|ial|al|ar|isms?|ions?|ives?|iti|ities|ous|ed|ing|ness?|[aeiu]s|um|[aeis])$"
)

# The words of each line mean the same within a disease's name.
_SAME = """
neoplasm tumor cancer malignancy neoplasia neoplastic
disease disorder illness
kidney renal
liver hepatic
heart cardiac
lung pulmonary
brain cerebral
skin cutaneous dermal
stomach gastric
eye ocular
muscle muscular
mouth oral
colon colonic
bowel intestine intestinal
breast mammary
thyroid thyroidal
pancreas pancreatic
cervix cervical
testis testicular testes
ovary ovarian ovaries
uterus uterine
larynx laryngeal
esophagus esophageal
retina retinal
vision visual
smell olfaction olfactory
hearing auditory
valve valvular
tubule tubular
ventricle ventricular
atrium atrial
vein venous
artery arterial
nerve nervous
virus viral
hemorrhage bleeding bleed hemorrhagic
hereditary inherited familial
injury damage injured insult
deficiency deficient deficit
abnormality anomaly malformation abnormal
thrombosis thrombotic
necrosis necrotic
fibrosis fibrotic
psychosis psychotic
stenosis stenotic
cirrhosis cirrhotic
sclerosis sclerotic
acidosis acidotic
epilepsy epileptic
dyskinesia dyskinetic dyskinesis
akinesia akinetic akinesis
catalepsy cataleptic
cholestasis cholestatic
metastasis metastatic
arrhythmia dysrhythmia
edema edematous
pain painful
inflammation inflammatory
anxiety anxious
dilation dilatation dilated
prolonged prolongation
childhood pediatric
seizure convulsion
"""
# These are only alike, so they are tried later.
_ALIKE = """
neoplasm carcinoma adenocarcinoma carcinogenesis tumorigenesis
failure insufficiency
heart myocardial
high elevated elevation increased increase rise raised
low decreased decrease reduced reduction decline fall
"""
# Words that only say that something is wrong.
_AILMENTS = """
disease dysfunction impairment impaired injury abnormality toxicity toxic toxicosis disturbance defect
complication problem pathology syndrome involvement symptom manifestation episode event attack phenomenon
condition function lesion
"""
_ORGAN = re.compile("(hepat|nefr|cardi|gastr|osteo?|enter|retin|tubul|valvul)o(?=pat|toxic|carcin)")
_ORGANS = {"hepat": "liver", "nefr": "kidney", "cardi": "heart", "gastr": "stomach", "oste": "bone"}


def respelled(word: str) -> str:
    """One spelling for the British, the American and the commonest slips: a doubled letter, `y` for `i`."""
    return _SPELLING.sub(lambda found: _SPELLINGS.get(found[0], ""), word) if len(word) > 4 else word


def _plain_stem(word: str) -> str:
    return _ENDING.sub("", respelled(word)) if len(word) > 4 else word


def _classes(lines: str) -> dict[str, str]:
    groups = [[_plain_stem(word) for word in line.split()] for line in lines.strip().split("\n")]
    return {word: group[0] for group in groups for word in group}


_SAME_STEM = _classes(_SAME)


def stem(word: str) -> str:
    word = squash(word)
    if word in _IGNORED:
        return ""
    word = _plain_stem(ROMAN.get(word, word))
    return _SAME_STEM.get(word, word)


_ALIKE_STEM = _classes(_ALIKE) | dict.fromkeys(map(stem, [*_AILMENTS.split(), "pathy"]), "")


def rough_stem(word: str) -> str:
    """`hepatotoxicity`, `liver damage` and `hepatic disorder` are all `liver`."""
    own = stem(word)
    parts = [own]
    if organ := _ORGAN.match(own):
        rest = own[organ.end() :]
        parts = [stem(_ORGANS.get(organ[1], organ[1])), "" if rest.startswith("pat") else rest]
    return " ".join(_ALIKE_STEM.get(part, part) for part in parts).strip()


def gene_stem(word: str) -> str:
    word = squash(word)
    if word in _IGNORED or word in GENE_FILLERS:
        return ""
    return GENE_LETTERS.get(word) or _plain_stem(ROMAN.get(word, word))


def chemical_stem(word: str) -> str:
    """Endings tell compounds apart (`ethane`, `ethanal`), so only a plural and a final `e` go."""
    word = squash(word)
    if word in ("of", "the"):
        return ""
    if len(word) > 4:
        word = respelled(word.removesuffix("s")).removesuffix("e")
    return "agent" if word == "drug" else word


class _Memory(dict[str, Any]):
    """A bounded cache whose hits run no Python code, unlike a wrapper that checks a word's length."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function

    def __missing__(self, word: str) -> Any:
        if len(word) > LONGEST_WORD:
            return self.function(word[:LONGEST_WORD])
        if len(self) >= CACHED_WORDS:
            self.clear()
        self[word] = value = self.function(word)
        return value


def cached(function: Callable[[str], Value]) -> Callable[[str], Value]:
    """A function of one word, which sees at most `LONGEST_WORD` characters of it."""
    return _Memory(function).__getitem__


def hashed(stems_of: Callable[[str], str], salt: str = "") -> Callable[[str], int]:
    """The cached sum of the hashes of a word's stems. `salt` keeps one kind of bag apart from another."""

    @cached
    def hash_of(word: str) -> int:
        total = 0
        for own in stems_of(word).split():
            total += int.from_bytes(blake2b((salt + own).encode(), digest_size=8).digest())
        return total % (1 << 64)

    return hash_of


STEM, ROUGH_STEM = hashed(stem), hashed(rough_stem, "~")
GENE_STEM, CHEMICAL_STEM = hashed(gene_stem), hashed(chemical_stem)


def bag_of(hash_of: Callable[[str], int], text: str) -> int:
    """The bag of one text. `Phrases.bags` gives the same in bulk."""
    return sum(map(hash_of, WORD.findall(text))) % (1 << 64)
