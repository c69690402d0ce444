"""Taxa, and the genes of the organisms whose genes are linked."""

import re
from collections import defaultdict

from medlode.models.lexicon.layout import NO_CLASS, NameClass, Rank, Target, squash
from medlode.models.lexicon.mesh import GENE_PRODUCT, protein_names, written_forms
from medlode.models.lexicon.sources import HUMAN, MOUSE, YEAST, Term
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number

BINOMIAL = re.compile(r"([A-Z][a-z]+) ([a-z]{3,})")
_UNNAMED = re.compile(
    r"\b(sp|cf|aff|nr|str)\. |^(uncultured|unclassified|unidentified|environmental)\b|\(.*[/:]"
)
_AUTHORITY = re.compile(r"\b(1[789]|20)\d\d\b|[\"(]| et al|[A-Z][a-z]*\.$")
_BELOW_GENUS = ("species", "subspecies", "varietas", "strain", "serotype", "no rank")
_GENE_TARGETS = {HUMAN: Target.HUMAN_GENE, MOUSE: Target.MOUSE_GENE, YEAST: Target.YEAST_GENE}
_MESH_ORGANISMS = {"human": HUMAN, "mouse": MOUSE, "S cerevisiae": YEAST}
# Loci known only by a serial number, which no abstract mentions.
_PLACEHOLDER = re.compile(
    r"(LOC|Gm|Rr|FLJ|MGC|DKFZ[pP]?|OTTMUSG|ENSMUSG|EG|[A-Z]{2})\d{5,}.*|(Gm|Rr)\d+|.*\d{4}Rik"
)


def _is_species_name(name: str) -> bool:
    return bool(BINOMIAL.fullmatch(name)) or "virus" in name.lower()


def _short_forms(names: list[str]) -> list[str]:
    binomials = filter(None, map(BINOMIAL.fullmatch, names))
    return [f"{found[1][0]}. {found[2]}" for found in binomials if not found[2].endswith("virus")]


def add_taxa(
    vocabulary: Vocabulary, taxonomy: dict[str, Term], organisms: list[Term], release: str, mesh_release: str
) -> None:
    """`organisms` are MeSH's. They add names, the taxa that an older taxonomy lacks, and which are well known."""
    named = [term for term in taxonomy.values() if not _UNNAMED.search(term.name)]
    headings = {text for text in vocabulary.texts if text.istitle() and text.isalpha()}
    by_name = {term.name: term.id for term in named}
    taxon_of = {term.id: by_name.get(term.name) or next(iter(term.xrefs), None) for term in organisms}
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
            vocabulary.name(_short_forms([term.name]), name_class, concept, rank)
            vocabulary.name(_short_forms(synonyms), name_class, concept, Rank.DOUBTFUL)

    for term in organisms:
        owner, name_class = None, NameClass.SPECIES if _is_species_name(term.name) else NameClass.GENUS
        vocabulary.other_parents[term.id] = term.parents
        if id := taxon_of[term.id]:
            owner = vocabulary.add(Concept(id, Target.SPECIES, term.name, mesh_release))
            owner.xrefs.append(term.id)
            vocabulary.stands_for[term.id] = id
            if not (id in taxonomy and taxonomy[id].parents):
                owner.parents = [*owner.parents, *term.parents]
            if id in taxonomy and taxonomy[id].kinds[0] in _BELOW_GENUS:
                name_class = NameClass.SPECIES
        names = [name for name in dict.fromkeys(written_forms(term)) if name not in by_name]
        # A record's other names may be those of narrower or related taxa, if it cites several.
        vocabulary.name(names, name_class, owner if len(term.xrefs) < 2 else None, Rank.BORROWED)
        vocabulary.name(_short_forms(names[:1]), name_class, owner, Rank.BORROWED_SYNONYM)


def merge_genes(*sources: tuple[dict[str, Term], str]) -> list[tuple[Term, str]]:
    """One term per gene, with its vocabulary. The first source that has a gene gives its symbol."""
    genes: dict[str, tuple[Term, str]] = {}
    by_xref: dict[str, str] = {}
    for terms, release in sources:
        for term in terms.values():
            id = by_xref.get(term.id, term.id)
            if id in genes:
                gene = genes[id][0]
                gene.synonyms += [term.name, *term.synonyms]
                gene.plain_names += term.plain_names
                gene.xrefs += term.xrefs
                gene.kinds += term.kinds
            else:
                genes[id] = term, release
            by_xref.update((xref, id) for xref in term.xrefs if xref.startswith("MGI:"))
    return [
        (term, release)
        for term, release in genes.values()
        if not _PLACEHOLDER.fullmatch(term.name) or term.synonyms
    ]


def add_genes(vocabulary: Vocabulary, genes: list[tuple[Term, str]], mesh: dict[str, Term]) -> None:
    """Genes, with the names of their products in MeSH's supplementary records."""
    by_symbol = {}
    for term, release in genes:
        assert term.taxon
        aliases = [
            name
            for name in dict.fromkeys(term.synonyms)
            if name != term.name and not _PLACEHOLDER.fullmatch(name)
        ]
        if _PLACEHOLDER.fullmatch(term.name) and not aliases:
            continue
        concept = Concept(term.id, _GENE_TARGETS[term.taxon], term.name, release, [], term.xrefs, term.taxon)
        by_symbol[term.taxon, term.name.lower()] = vocabulary.add(concept)
        is_yeast = term.taxon == YEAST
        phrases = [name for name in aliases if re.search(r"[a-z]{4} | [a-z]{4}|[a-z]{7}", name)]
        symbols = [name for name in aliases if name not in phrases]
        # Pseudogenes and RNA genes carry the aliases of the better-known genes that they resemble.
        codes_protein = term.taxon != HUMAN or any("protein" in kind for kind in term.kinds)
        alias_rank = Rank.SUPPLEMENTARY if codes_protein else Rank.BORROWED_SYNONYM
        vocabulary.name(
            [term.name], NameClass.YEAST_GENE if is_yeast else NameClass.GENE_SYMBOL, concept, Rank.PREFERRED
        )
        vocabulary.name(
            symbols, NameClass.YEAST_GENE if is_yeast else NameClass.GENE_ALIAS, concept, alias_rank
        )
        vocabulary.name(dict.fromkeys(term.plain_names), NameClass.GENE_NAME, concept, Rank.SYNONYM)
        vocabulary.name(phrases, NameClass.GENE_NAME, concept, alias_rank)
        if is_yeast:
            proteins = [
                name.capitalize() + "p"
                for name in (term.name, *symbols)
                if re.fullmatch(r"[A-Z]{3}\d+", name)
            ]
            vocabulary.name(proteins[:1], NameClass.YEAST_GENE, concept, Rank.SYNONYM)
            vocabulary.name(proteins[1:], NameClass.YEAST_GENE, concept, alias_rank)

    for term in mesh.values():
        if (product := GENE_PRODUCT.fullmatch(term.name)) and product[2] in _MESH_ORGANISMS:
            symbol = re.sub("^mirn", "mir", product[1].lower())
            if gene := by_symbol.get((_MESH_ORGANISMS[product[2]], symbol)):
                gene.xrefs.append(term.id)
                gene.weight += 0.5
                vocabulary.name(protein_names(term)[1:], NO_CLASS, gene, Rank.BORROWED)


def lend_protein_names(vocabulary: Vocabulary, mesh: dict[str, Term], classes: dict[str, NameClass]) -> None:
    """A MeSH heading for one human gene's protein, such as Factor V, lends the gene its names."""
    genes: dict[str, set[str]] = defaultdict(set)
    for text, owner, rank in zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True):
        if owner and owner.target == Target.HUMAN_GENE and rank <= Rank.SUPPLEMENTARY:
            genes[squash(text)].add(owner.id)
    descriptors = [term for term in mesh.values() if term.id.startswith("MESH:D")]
    families = {parent for term in descriptors for parent in term.parents}
    for term in descriptors:
        if classes[term.id] == NameClass.MESH_BIOPOLYMER and term.id not in families:
            names = [name for name in written_forms(term) if len(name) > 4]
            keys = {squash(name).removesuffix("protein") for name in names}
            ids = {id for key in keys if len(key) > 3 for id in genes.get(key, ())}
            if len(ids) == 1 and not term.name.endswith("s"):
                gene = vocabulary.concepts[ids.pop()]
                gene.xrefs.append(term.id)
                gene.weight += 1
                vocabulary.name(names, NO_CLASS, gene, Rank.BORROWED)
