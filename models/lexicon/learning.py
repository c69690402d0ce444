"""Learn from labelled corpora which concept a name stands for. These names link, but never match."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from medlode.labelled import Label, LabelledDocument
from medlode.models.lexicon.layout import DRUG_CONTEXT, NO_CLASS, Rank, Target, squash
from medlode.models.lexicon.stems import STEM, bag_of
from medlode.models.lexicon.vocabulary import Concept, Vocabulary
from medlode.models.scoring import labels_of

_PREFIXES = {
    "chemical": "MESH",
    "disease": "MESH",
    "gene": "NCBIGene",
    "species": "NCBITaxon",
    "location": "GO",
}
_AGREEMENT = 0.6  # the share of a name's documents that must give it one concept
_SHORT = 4  # letters in an abbreviation, which in another field means something else
_SEVERAL, _MANY = 2, 3  # documents
_SEVERAL_IDS = ""
_DRUG_INDUCED = re.compile("Drug|Substance-Induced|Parkinson Disease, Secondary")
_SAYS_DRUG = re.compile("drug|induced|toxic|overdos|adverse|sideeffect")


def curies(label: Label, type: str) -> list[str]:
    """A label's ids with their prefix, which most corpora leave out."""
    ids = (id.strip().partition("(")[0].lstrip("*") for id in label.ids)
    return [id if ":" in id else f"{_PREFIXES[type]}:{id}" for id in ids if id and type in _PREFIXES]


def labelled_names(documents: Iterable[LabelledDocument], type: str) -> Iterator[tuple[str, list[str]]]:
    """The text and ids of each document's distinct mentions."""
    for document in documents:
        names = {squash(document.text_of(label)): label for label in labels_of(document, type)}
        yield from ((document.text_of(label), curies(label, type)) for label in names.values())


class Votes(NamedTuple):
    """What documents say of each squashed name."""

    concepts: dict[tuple[Target, str], Counter[str]]
    spellings: dict[str, set[str]]


def _count_votes(vocabulary: Vocabulary, documents: Sequence[LabelledDocument]) -> Votes:
    """Also adds each concept's number of documents to its weight."""
    votes = Votes(defaultdict(Counter), defaultdict(set))
    for type in _PREFIXES:
        for text, ids in labelled_names(documents, type):
            concepts = [c for id in ids if (c := vocabulary.concepts.get(id)) and c.target.type == type]
            for target in sorted({concept.target for concept in concepts}):  # a label may list orthologs
                own = [concept.id for concept in concepts if concept.target == target]
                votes.concepts[target, squash(text)][own[0] if len(own) == 1 else _SEVERAL_IDS] += 1
                votes.spellings[squash(text)].add(text)
            for concept in concepts:
                concept.weight += 1
    return votes


def _form(target: Target, text: str) -> tuple[Target, object]:
    """What names have in common that link alike."""
    return target, bag_of(STEM, text) if target == Target.DISEASE else squash(text)


def _listed(vocabulary: Vocabulary, votes: Votes) -> dict[tuple[Target, object], dict[str, Rank]]:
    """The concepts that the vocabularies already give each labelled name, with the name's best rank."""
    listed: dict[tuple[Target, object], dict[str, Rank]] = {
        _form(target, min(votes.spellings[name])): {} for target, name in votes.concepts
    }
    for text, owner, rank in zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True):
        if owner and rank < Rank.DOUBTFUL and (found := listed.get(_form(owner.target, text))) is not None:
            found[owner.id] = min(rank, found.get(owner.id, rank))
    return listed


def _documents_needed(vocabulary: Vocabulary, concept: Concept, text: str, listed: dict[str, Rank]) -> float:
    """One document's label may fit only its context, and one corpus's labels only its field."""
    is_gene = concept.target.type == "gene"
    if len(text) <= 2 and text.isupper() and text.isalpha() and not is_gene:
        return inf  # `HD` and `MS` mean too many things
    if concept.id in listed and listed[concept.id] == min(listed.values()):
        return 1
    if min(listed.values(), default=Rank.DOUBTFUL) <= (Rank.LEARNED if is_gene else Rank.PREFERRED):
        return inf
    if concept.target == Target.DISEASE and not vocabulary.ancestors(concept.parents).isdisjoint(listed):
        return inf  # a link may say less than the text, but never more
    if listed:
        return 1 if concept.id in listed and is_gene else _MANY
    if len(text) <= _SHORT and text.isalpha() and text[:2].isupper():
        return _MANY
    # A gene family's name is labelled with whichever member the document studies.
    is_family = is_gene and squash(text).isalpha()
    return _SEVERAL if is_family or concept.target == Target.SPECIES else 1


def learn_names(vocabulary: Vocabulary, documents: Sequence[LabelledDocument]) -> None:
    """Add the names on whose concept the documents agree."""
    votes = _count_votes(vocabulary, documents)
    listed = _listed(vocabulary, votes)
    for (target, name), counts in votes.concepts.items():
        (id, count), texts = counts.most_common(1)[0], sorted(votes.spellings[name])
        is_coordination = _SEVERAL_IDS in counts and re.search(" and | or |/", texts[0])
        if id == _SEVERAL_IDS or is_coordination or count < _AGREEMENT * counts.total():
            continue
        concept, known = vocabulary.concepts[id], listed[_form(target, texts[0])]
        blames_drug = target == Target.DISEASE and _DRUG_INDUCED.search(concept.name)
        if blames_drug and id not in known and not _SAYS_DRUG.search(name):
            texts = [f"{DRUG_CONTEXT} {text}" for text in texts]
        elif count < _documents_needed(vocabulary, concept, texts[0], known):
            continue
        vocabulary.name(texts, NO_CLASS, concept, Rank.LEARNED)
