"""Learn from labelled corpora which concept a name stands for. These names link, but never match."""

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
# So short a name is an abbreviation, which in another field means something else.
_SHORT, _DOCUMENTS_FOR_SHORT = 4, 3


def curies(label: Label, type: str) -> list[str]:
    """A label's ids with their prefix, which most corpora leave out."""
    ids = (id.strip().partition("(")[0].lstrip("*") for id in label.ids)
    return [id if ":" in id else f"{_PREFIXES[type]}:{id}" for id in ids if id and type in _PREFIXES]


def labelled_names(documents: Iterable[LabelledDocument], type: str) -> Iterator[tuple[str, list[str]]]:
    """The text and ids of each document's distinct mentions."""
    for document in documents:
        names = {squash(document.text_of(label)): label for label in labels_of(document, type)}
        yield from ((document.text_of(label), curies(label, type)) for label in names.values())


def learn_names(vocabulary: Vocabulary, documents: Sequence[LabelledDocument]) -> int:
    """Add the names on whose concept the documents agree, and return their number."""
    headings = {
        (owner.target, squash(text)): owner.id
        for text, owner, rank in zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True)
        if owner and rank <= Rank.SYNONYM and owner.target != Target.SPECIES
    }
    learned = 0
    for type in ("chemical", "disease", "gene"):
        votes: dict[tuple[Target, str], Counter[str]] = defaultdict(Counter)
        spellings: dict[str, set[str]] = defaultdict(set)
        for text, ids in labelled_names(documents, type):
            concepts = [concept for id in ids if (concept := vocabulary.concepts.get(id))]
            if type == "gene":  # a label may list one gene's orthologs
                concepts = [concept for concept in concepts if concept.target == Target.HUMAN_GENE]
            if concepts and concepts[0].target.type == type:
                votes[concepts[0].target, squash(text)][concepts[0].id if len(concepts) == 1 else ""] += 1
                spellings[squash(text)].add(text)
        for (target, name), counts in votes.items():
            id, count = counts.most_common(1)[0]
            contradicts = headings.get((target, name), id) != id
            is_short = len(name) <= _SHORT and name.isalpha() and (target, name) not in headings
            is_acronym = is_short and any(text.isupper() for text in spellings[name])
            needed = _DOCUMENTS_FOR_SHORT if is_acronym or contradicts else 1
            if id and count >= needed and count >= _AGREEMENT * counts.total():
                vocabulary.name(sorted(spellings[name]), NO_CLASS, vocabulary.concepts[id], Rank.LEARNED)
                learned += 1
    return learned
