"""Learns the splitter's word lists with NLTK's Punkt trainer, and scores it on the GENIA treebank."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from medlode.errors import MedlodeError
from medlode.models.sentences.splitter import PARAMETERS, SentenceSplitter

# Punkt finds abbreviations by how seldom they lack a period, so it misses those that authors write both ways.
_ABBREVIATIONS = (
    "al etc sp spp ssp subsp var pv bv sv cv nov gen fam comb emend str f.sp syn aff wt b.wt resp "
    "inc ltd co corp jr sr ph.d i.c.v mol biol chem biochem natl acad sci proc ed eds dept univ"
)
_NEVER_LAST = "vs e.g eg i.e ie cf viz approx dr drs prof mr mrs st incl"
_BEFORE_NUMBER = "no nos nr fig figs ref refs eq vol pp p ca c max min tab suppl art jan feb aug sept oct dec"
_FUNCTION_WORDS = "a against and as between both by for from in of on or than that the to with"
# Units end sentences far more often than their period marks a shortening.
_UNITS = "min hr hrs sec ms mo mos yr yrs wk wks mg kg ml mm cm nm ca max no"


@dataclass(frozen=True)
class SentencesSpec:
    abstracts: Path  # unlabelled citations in any input format: a file, or a folder of them
    documents: int = 20_000  # how many of them Punkt learns from
    treebank: Path | None = None  # the GENIA treebank, for scores
    splits: tuple[str, ...] = ("dev",)
    seed: int = 0


def _sample(spec: SentencesSpec) -> list[str]:
    from medlode.models.abstracts import read_abstracts

    texts = [
        text for batch in read_abstracts([spec.abstracts]) for text in batch["abstract"].to_pylist() if text
    ]
    if not texts:
        raise MedlodeError(f"{spec.abstracts} holds no abstracts; give citations that have them.")
    return random.Random(spec.seed).sample(texts, min(spec.documents, len(texts)))


def train_sentences(texts: list[str]) -> dict[str, list[str]]:
    """Punkt's abbreviations and sentence starters, with the lists that statistics cannot give."""
    from nltk.tokenize import punkt

    trainer = punkt.PunktTrainer()
    for first in range(0, len(texts), 2000):
        trainer.train("\n\n".join(texts[first : first + 2000]), finalize=False)
    learned = trainer.get_params()
    # Punkt's own test of case: seen small, and seen with a capital only where a sentence may start.
    by_case = {
        word
        for word, seen in learned.ortho_context.items()
        if seen & punkt._ORTHO_MID_LC and seen & punkt._ORTHO_BEG_UC and not seen & punkt._ORTHO_MID_UC
    }
    shortened = {word for word in learned.abbrev_types if re.fullmatch(r"[a-z][a-z.]+", word)}
    # Names such as "HIV" and "Ras" end sentences; a shortened word is seldom written without its period.
    shortened = {
        word for word in shortened if trainer._type_fdist[f"{word}."] >= max(3, 3 * trainer._type_fdist[word])
    }
    starters = {word for word in learned.sent_starters | by_case if re.fullmatch("[a-z]+", word)}
    return {
        "abbreviations": sorted((shortened | set(_ABBREVIATIONS.split())) - set(_UNITS.split())),
        "never_last": _NEVER_LAST.split(),
        "before_number": _BEFORE_NUMBER.split(),
        "starters": sorted(starters),
        "function_words": _FUNCTION_WORDS.split(),
    }


def treebank_abstracts(treebank: Path, split: str) -> list[list[str]]:
    """The sentences of each abstract in one split of the GENIA treebank."""
    from lxml import etree

    abstracts = []
    for pmid in (treebank / "split" / f"{split}.pmids").read_text().split():
        sentences = etree.parse(treebank / "xml" / f"{int(pmid)}.xml").iterfind(".//AbstractText/sentence")
        abstracts.append(["".join(sentence.itertext()).strip() for sentence in sentences])
    return abstracts


def score_sentences(splitter: SentenceSplitter, abstracts: list[list[str]]) -> dict[str, float]:
    """Precision, recall and F1 of the boundaries inside abstracts. An abstract's own end earns nothing."""
    table = pa.table({"title": [""] * len(abstracts), "abstract": [" ".join(each) for each in abstracts]})
    right = found = wanted = 0
    for sentences, spans in zip(abstracts, splitter.split(table)["sentences"].to_pylist(), strict=True):
        gold = {len(" ".join(sentences[:count])) for count in range(1, len(sentences))}
        ends = {span["end_char"] for span in spans[:-1]}
        right, found, wanted = right + len(gold & ends), found + len(ends), wanted + len(gold)
    shares = {"precision": right / found, "recall": right / wanted, "f1": 2 * right / (found + wanted)}
    return {"boundaries": wanted} | {name: round(100 * share, 2) for name, share in shares.items()}


def build_sentences(spec: SentencesSpec, folder: Path) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PARAMETERS).write_text(json.dumps(train_sentences(_sample(spec)), indent=0) + "\n")
    if spec.treebank is None:
        return {}
    splitter = SentenceSplitter(folder)
    return {
        split: score_sentences(splitter, treebank_abstracts(spec.treebank, split)) for split in spec.splits
    }
