"""Made-up labelled sentences. `<Abc1>` marks a gene, `{nucleus}` a location."""

import itertools
import re

from medlode.formats.relations.document import PairDocument
from medlode.labelled import Label
from medlode.models.relations.candidates import Relation
from medlode.models.relations.examples import Reading
from medlode.models.relations.words import WordDescriber, pack_clusters

INTERACTION = Relation("interaction", "gene", "gene", symmetric=True)
LOCALIZATION = Relation("localization", "gene", "location")

STATING = ("<{}> resides in the {{{}}}.", "We found that <{}> accumulates in the {{{}}} of these cells.")
OTHER = ("<{}> was purified after removal of the {{{}}}.", "Cells lacking <{}> have a swollen {{{}}}.")
PLACES = ("nucleus", "vacuole", "cytosol", "endoplasmic reticulum", "peroxisome")


def reading(parser=None):
    return Reading(None, WordDescriber(**pack_clusters(None)), parser)


def document(*sentences, doc_id="1", related=()):
    made = PairDocument(doc_id, "", "", pairs=dict.fromkeys(related, True))
    for sentence in sentences:
        origin = made.add_sentence(re.sub("[<>{}]", "", sentence))
        for number, match in enumerate(re.finditer("<.*?>|{.*?}", sentence)):
            start = origin + match.start() - 2 * number
            kind = "gene" if match[0][0] == "<" else "location"
            made.labels.append(Label("abstract", start, start + len(match[0]) - 2, kind))
    return made


def localizations(count):
    """Documents of one sentence, of which every other one states a localization."""
    patterns = itertools.cycle([STATING[0], OTHER[0], STATING[1], OTHER[1]])
    return [
        document(
            pattern.format(f"Abc{n}", PLACES[n % 5]), doc_id=str(n), related=[(0, 1)] * (pattern in STATING)
        )
        for n, pattern in zip(range(count), patterns, strict=False)
    ]
