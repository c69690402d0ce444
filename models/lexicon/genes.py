"""The genes of the organisms whose genes are linked, and their names."""

import re
from collections import defaultdict

from medlode.models.lexicon.curated import NOT_GENES
from medlode.models.lexicon.layout import NO_CLASS, NameClass, Rank, Target, squash
from medlode.models.lexicon.mesh import GENE_PRODUCT, protein_names, written_forms
from medlode.models.lexicon.sources import HUMAN, MOUSE, YEAST, Term
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number

_GENE_TARGETS = {HUMAN: Target.HUMAN_GENE, MOUSE: Target.MOUSE_GENE, YEAST: Target.YEAST_GENE}
_MESH_ORGANISMS = {"human": HUMAN, "mouse": MOUSE, "S cerevisiae": YEAST}
# Loci known only by a serial number, which no abstract mentions.
_PLACEHOLDER = re.compile(
    r"(LOC|Gm|Rr|FLJ|MGC|DKFZ[pP]?|OTTMUSG|ENSMUSG|EG|[A-Z]{2})\d{5,}.*|(Gm|Rr)\d+|.*\d{4}Rik"
)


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


def disown_families(vocabulary: Vocabulary, families: set[str]) -> None:
    """`collagen` and `actin` name no one gene, though some gene has each as an alias or a corpus's label."""
    named = list(zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True))
    genes = [
        (at, squash(text), rank)
        for at, (text, owner, rank) in enumerate(named)
        if owner and owner.target >= Target.HUMAN_GENE
    ]
    official = {name for _, name, rank in genes if rank in (Rank.PREFERRED, Rank.SYNONYM)}
    disowned = families - official | NOT_GENES
    for at, name, _ in genes:
        if name in disowned:
            vocabulary.owners[at] = None


def family_names(mesh: dict[str, Term], classes: dict[str, NameClass]) -> set[str]:
    """The squashed one-word names of MeSH's headings for groups of proteins, singular and plural."""
    parents = {parent for term in mesh.values() if term.id.startswith("MESH:D") for parent in term.parents}
    groups = [
        term
        for term in mesh.values()
        if classes[term.id] == NameClass.MESH_BIOPOLYMER and (term.id in parents or term.name.endswith("s"))
    ]
    words = {term.name for term in groups if term.name.isalpha() and term.name.istitle()}
    return {squash(form) for word in words for form in (word, other_number(word))}
