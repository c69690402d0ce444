"""Taxa: NCBI's, with what MeSH adds."""

import re

from medlode.models.lexicon.layout import NO_CLASS, NameClass, Rank, Target, squash
from medlode.models.lexicon.mesh import written_forms
from medlode.models.lexicon.sources import Term
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number

BINOMIAL = re.compile(r"([A-Z][a-z]+) ([a-z]{3,})")
_UNNAMED = re.compile(
    r"\b(sp|cf|aff|nr|str)\. |^(uncultured|unclassified|unidentified|environmental)\b|\(.*[/:]"
)
_AUTHORITY = re.compile(r"\b(1[789]|20)\d\d\b|[\"(]| et al|[A-Z][a-z]*\.$")
_BELOW_GENUS = ("species", "subspecies", "varietas", "strain", "serotype", "no rank")


def _is_species_name(name: str) -> bool:
    return bool(BINOMIAL.fullmatch(name)) or "virus" in name.lower()


def _short_forms(names: list[str]) -> list[str]:
    binomials = filter(None, map(BINOMIAL.fullmatch, names))
    return [f"{found[1][0]}. {found[2]}" for found in binomials if not found[2].endswith("virus")]


def _taxon_of(organism: Term, by_name: dict[str, str], taxonomy: dict[str, Term]) -> str | None:
    """A MeSH record may cite a narrower taxon for its own (Horses cites Przewalski's), so names decide."""
    is_domain = any("." not in tree for tree in organism.kinds)
    if is_domain and organism.xrefs:  # Bacteria is also a genus of stick insects
        return organism.xrefs[0]
    if organism.name in by_name:
        return by_name[organism.name]
    forms = list(written_forms(organism))
    names = {squash(name) for name in forms}
    for cited in filter(None, map(taxonomy.get, organism.xrefs)):
        if not names.isdisjoint(map(squash, (cited.name, *cited.synonyms, *cited.plain_names))):
            return cited.id
    is_species = BINOMIAL.fullmatch(organism.name) or any(re.search(r"\b[Vv]irus\b", name) for name in forms)
    is_newer = len(organism.xrefs) == 1 and organism.xrefs[0] not in taxonomy
    return organism.xrefs[0] if is_species and is_newer else None


def add_taxa(
    vocabulary: Vocabulary, taxonomy: dict[str, Term], organisms: list[Term], release: str, mesh_release: str
) -> None:
    """`organisms` are MeSH's. They add names and newer taxa, and show which are well known."""
    named = [term for term in taxonomy.values() if not _UNNAMED.search(term.name)]
    headings = {text for text in vocabulary.texts if text.istitle() and text.isalpha()}
    headings |= {term.name for term in organisms}
    by_name = {term.name: term.id for term in named}
    taxon_of = {term.id: _taxon_of(term, by_name, taxonomy) for term in organisms}
    known = {taxon_of[term.id]: term.id.startswith("MESH:D") for term in reversed(organisms)}
    vocabulary.other_parents.update((term.id, term.parents) for term in taxonomy.values() if term.parents)

    for term in named:
        above = by_name.get(term.name.rpartition(" ")[0]) or by_name.get(term.name.partition(" ")[0])
        parents = term.parents or ([above] if above and above != term.id else [])
        concept = vocabulary.add(Concept(term.id, Target.SPECIES, term.name, release, parents))
        is_species = term.kinds[0] in _BELOW_GENUS and " " in term.name
        name_class = NameClass.SPECIES if is_species else NameClass.GENUS
        concept.weight = is_species + (term.kinds[0] == "species") + 2 * known.get(term.id, 0)
        synonyms = [
            name for name in term.synonyms if not _AUTHORITY.search(name) and not _UNNAMED.search(name)
        ]
        # The fly Anthrax and the fish Variola are not what abstracts mean by those words.
        is_homonym = term.id not in known and term.name in headings
        vocabulary.name([term.name], name_class, None if is_homonym else concept, Rank.PREFERRED)
        vocabulary.name(synonyms, name_class, concept, Rank.SUPPLEMENTARY)
        common = dict.fromkeys(form for name in term.plain_names for form in (name, other_number(name)))
        vocabulary.name(
            common, NameClass.COMMON_NAME, concept, Rank.SYNONYM if is_species else Rank.SUPPLEMENTARY
        )
        if term.id in known or common:
            rank = Rank.SUPPLEMENTARY if known.get(term.id) else Rank.BORROWED
            # Without its genus in the document, only a well-known species is a safe guess.
            guess = concept if term.id in known else None
            vocabulary.name(_short_forms([term.name]), name_class, guess, rank)
            vocabulary.name(_short_forms(synonyms), name_class, guess, Rank.DOUBTFUL)

    for term in organisms:
        owner, name_class = None, NameClass.SPECIES if _is_species_name(term.name) else NameClass.GENUS
        vocabulary.other_parents[term.id] = term.parents
        if id := taxon_of[term.id]:
            owner = vocabulary.add(Concept(id, Target.SPECIES, term.name, mesh_release))
            owner.xrefs.append(term.id)
            vocabulary.stands_for[term.id] = id
            if not (id in taxonomy and taxonomy[id].parents):
                owner.parents = [*owner.parents, *term.parents]
        cited = taxonomy.get(by_name.get(term.name) or next(iter(term.xrefs), ""))
        if cited and cited.kinds[0] in _BELOW_GENUS:
            name_class = NameClass.SPECIES
        if owner and by_name.get(term.name, id) != id:
            vocabulary.name([term.name], NO_CLASS, owner, Rank.SYNONYM)
        names = [name for name in dict.fromkeys(written_forms(term)) if name not in by_name]
        # A record's other names may be those of narrower or related taxa, if it cites several.
        vocabulary.name(names, name_class, owner if len(term.xrefs) < 2 else None, Rank.BORROWED)
        vocabulary.name(_short_forms(names[:1]), name_class, owner, Rank.BORROWED_SYNONYM)
