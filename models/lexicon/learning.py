"""Learn from labelled corpora which concept a name stands for. These names link, but never match."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from medlode.labelled import Label, LabelledDocument
from medlode.models.lexicon.layout import NO_CLASS, Rank, Target, squash
from medlode.models.lexicon.vocabulary import Vocabulary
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


def curies(label: Label, type: str) -> list[str]:
    """A label's ids with their prefix, which most corpora leave out."""
    ids = (id.strip().partition("(")[0].lstrip("*") for id in label.ids)
    return [id if ":" in id else f"{_PREFIXES[type]}:{id}" for id in ids if id and type in _PREFIXES]


def labelled_names(documents: Iterable[LabelledDocument], type: str) -> Iterator[tuple[str, list[str]]]:
    """The text and ids of each document's distinct mentions."""
    for document in documents:
        names = {squash(document.text_of(label)): label for label in labels_of(document, type)}
        yield from ((document.text_of(label), curies(label, type)) for label in names.values())


def _documents_needed(target: Target, name: str, spellings: set[str], listed: set[str], id: str) -> int:
    """One document's label may fit only its context. `listed` are the concepts that have the name already."""
    if listed:
        return _MANY if id not in listed else 1
    if len(name) <= _SHORT and name.isalpha() and any(text[:2].isupper() for text in spellings):
        return _MANY
    # A gene family's name is labelled with whichever member the document studies.
    return _SEVERAL if target == Target.SPECIES or (target.type == "gene" and name.isalpha()) else 1


def learn_names(vocabulary: Vocabulary, documents: Sequence[LabelledDocument]) -> int:
    """Add the names on whose concept the documents agree, and return their number."""
    votes: dict[tuple[Target, str], Counter[str]] = defaultdict(Counter)
    spellings: dict[str, set[str]] = defaultdict(set)
    for type in _PREFIXES:
        for text, ids in labelled_names(documents, type):
            concepts = [c for id in ids if (c := vocabulary.concepts.get(id)) and c.target.type == type]
            for target in {concept.target for concept in concepts}:  # a label may list a gene's orthologs
                own = [concept.id for concept in concepts if concept.target == target]
                votes[target, squash(text)][own[0] if len(own) == 1 else _SEVERAL_IDS] += 1
                spellings[squash(text)].add(text)
            for concept in concepts:
                concept.weight += 1

    listed: dict[tuple[Target, str], set[str]] = defaultdict(set)
    for text, owner, rank in zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True):
        if owner and rank < Rank.DOUBTFUL and (key := (owner.target, squash(text))) in votes:
            listed[key].add(owner.id)
    learned = 0
    for (target, name), counts in votes.items():
        id, count = counts.most_common(1)[0]
        is_coordination = any(re.search(r" and | or |/", text) for text in spellings[name])
        if id == _SEVERAL_IDS or (is_coordination and _SEVERAL_IDS in counts):
            continue
        needed = _documents_needed(target, name, spellings[name], listed[target, name], id)
        if count >= max(needed, _AGREEMENT * counts.total()):
            vocabulary.name(sorted(spellings[name]), NO_CLASS, vocabulary.concepts[id], Rank.LEARNED)
            learned += 1
    return learned
