"""What approximate matching ignores in a word: inflection, British spelling, and the choice among synonyms.

A name's bag is the sum of its stems' hashes, so word order is ignored too. The lexicon stores the bags of
the names of diseases, genes and locations beside their keys.
"""

import re
from hashlib import blake2b

from medlode.models.lexicon.layout import squash

ROMAN = {
    numeral: str(value)
    for value, numeral in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"), 1)
}
_IGNORED = frozenset(["of", "the", "in", "to", "s", "type", "an"])
_SPELLINGS = {"ae": "e", "oe": "e", "our": "or", "ph": "f", "y": "i", "z": "s", "k": "c"}
_SPELLING = re.compile("|".join(_SPELLINGS))
_DOUBLED = re.compile(r"([a-z])\1")
_ENDING = re.compile(
    r"(?<=....)(?:ical|ias?|ics?|ies|ial|al|ar|isms?|ions?|ives?|iti|ities|ous|ed|ing|es|is|us|um|ac|[aeis])$"
)

# Each line's words mean the same within a disease's name.
_SAME = """
neoplasm tumor cancer malignancy neoplasia neoplastic cancerous malignancies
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
hemorrhage bleeding bleed hemorrhagic
hereditary inherited familial
injury damage lesion injured
deficiency deficient deficit
abnormality anomaly malformation abnormal
thrombosis thrombotic
necrosis necrotic
fibrosis fibrotic
psychosis psychotic
stenosis stenotic
cirrhosis cirrhotic
sclerosis sclerotic
epilepsy epileptic
diabetes diabetic
ventricle ventricular
infarction infarct
vein venous
artery arterial
nerve nervous
childhood pediatric juvenile
seizure convulsion convulsive
"""
# Within each of these lines they are only alike, so they are tried later.
_ALIKE = """
disease dysfunction impairment injury abnormality toxicity toxic disturbance defect deficiency complication problem pathology syndrome impaired
neoplasm carcinoma carcinogenesis tumorigenesis
failure insufficiency
heart myocardial
"""


def _plain_stem(word: str) -> str:
    if word.isdigit():
        return word
    word = _SPELLING.sub(lambda found: _SPELLINGS[found[0]], word) if len(word) > 4 else word
    return _ENDING.sub("", _DOUBLED.sub(r"\1", word)) if len(word) > 4 else word


def _classes(lines: str) -> dict[str, str]:
    groups = [[_plain_stem(word) for word in line.split()] for line in lines.strip().split("\n")]
    return {word: group[0] for group in groups for word in group}


_SAME_STEM, _ALIKE_STEM = _classes(_SAME), _classes(_ALIKE)


def stem(word: str) -> str:
    """Empty for a word that does not count."""
    word = squash(word)
    if word in _IGNORED:
        return ""
    word = _plain_stem(ROMAN.get(word, word))
    return _SAME_STEM.get(word, word)


def rough_stem(word: str) -> str:
    own = stem(word)
    return _ALIKE_STEM.get(own, own)


GENE_FILLERS = frozenset(
    "protein proteins gene genes mrna mrnas cdna human mouse murine subunit chain isoform member family".split()
)
GENE_LETTERS = {"alpha": "a", "beta": "b", "gamma": "g", "delta": "d", "epsilon": "e", "kappa": "k"}


def gene_stem(word: str) -> str:
    word = squash(word)
    if word in _IGNORED or word in GENE_FILLERS:
        return ""
    return GENE_LETTERS.get(word) or _plain_stem(ROMAN.get(word, word))


def stem_hash(stem: str) -> int:
    return int.from_bytes(blake2b(stem.encode(), digest_size=8).digest()) if stem else 0
