"""Build the lexicon part of a bundle."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medlode.errors import UsageError
from medlode.formats.corpora import read_corpus
from medlode.kernels import Array
from medlode.labelled import LabelledDocument
from medlode.models.bundle import save_arrays
from medlode.models.lexicon import genes, sources, taxa
from medlode.models.lexicon import mesh as mesh_rules
from medlode.models.lexicon.concepts import write_concepts
from medlode.models.lexicon.curated import CURATED
from medlode.models.lexicon.indexing import drop_rates, index_names
from medlode.models.lexicon.keys import character_table
from medlode.models.lexicon.layout import (
    CONCEPT_BITS,
    CONCEPTS_FILE,
    NameClass,
    Organism,
    Rank,
    Target,
)
from medlode.models.lexicon.learning import learn_names
from medlode.models.lexicon.table import pack
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number
from medlode.models.training.examples import identities

_CURATED_WEIGHT = 1000
_ORGANISMS = {
    sources.HUMAN: Organism.HUMAN,
    **dict.fromkeys((sources.MOUSE, "NCBITaxon:10088"), Organism.MOUSE),
    **dict.fromkeys((sources.YEAST, "NCBITaxon:559292", "NCBITaxon:4930"), Organism.YEAST),
}
_MICROBES = {"NCBITaxon:2", "NCBITaxon:2157", "NCBITaxon:10239"}  # bacteria, archaea and viruses


@dataclass(frozen=True)
class Source:
    """One vocabulary. `more_names` are files that only add synonyms to the terms of `files`."""

    release: str = ""
    files: tuple[Path, ...] = ()
    more_names: tuple[Path, ...] = ()

    def read(self, reader: sources.Reader) -> dict[str, sources.Term]:
        return sources.read_terms(reader, self.files, self.more_names)


@dataclass(frozen=True)
class LexiconSpec:
    mesh: Source = Source()
    chebi: Source = Source()
    disease_ontologies: Source = Source()
    go: Source = Source()
    taxonomy: Source = Source()
    hgnc: Source = Source()
    ncbi_gene: Source = Source()
    mgi: Source = Source()
    sgd: Source = Source()
    corpora: tuple[Path, ...] = ()  # labelled with ids, to learn names from
    exclude: tuple[Path, ...] = ()  # test corpora, whose documents are dropped wherever else they occur


def _add_locations(vocabulary: Vocabulary, go: dict[str, sources.Term], release: str) -> None:
    for term in go.values():
        concept = vocabulary.add(
            Concept(term.id, Target.LOCATION, term.name, release, term.parents, term.xrefs)
        )
        vocabulary.name({term.name, other_number(term.name)}, NameClass.COMPONENT, concept, Rank.PREFERRED)
        vocabulary.name(term.synonyms, NameClass.COMPONENT, concept, Rank.SYNONYM)


def _add_curated(vocabulary: Vocabulary) -> None:
    headings = {c.name: c for c in vocabulary.concepts.values() if c.id.startswith("MESH:D")}
    for name_class, table in CURATED:
        for known_as, names in table.items():
            if concept := vocabulary.concepts.get(known_as) or headings.get(known_as):
                vocabulary.name(names.split(", "), name_class, concept, Rank.LEARNED)
                concept.weight += _CURATED_WEIGHT


def read_vocabulary(spec: LexiconSpec, documents: list[LabelledDocument]) -> Vocabulary:
    vocabulary = Vocabulary()
    mesh = spec.mesh.read(sources.read_mesh)
    classes = mesh_rules.classify(mesh)
    mesh_rules.add_mesh(vocabulary, mesh, classes, spec.mesh.release)
    mesh_rules.add_disease_ontology(vocabulary, spec.disease_ontologies.read(sources.read_ontology))
    mesh_rules.add_chebi(vocabulary, spec.chebi.read(sources.read_ontology), spec.chebi.release)
    _add_locations(vocabulary, spec.go.read(sources.read_ontology), spec.go.release)
    in_mesh = [term for term in mesh.values() if classes[term.id] == NameClass.GENUS]
    taxonomy = spec.taxonomy.read(sources.read_taxonomy)
    taxa.add_taxa(vocabulary, taxonomy, in_mesh, spec.taxonomy.release, spec.mesh.release)
    terms = genes.merge_genes(
        (spec.hgnc.read(sources.read_hgnc), spec.hgnc.release),
        (spec.ncbi_gene.read(sources.read_ncbi_gene), spec.ncbi_gene.release),
        (spec.mgi.read(sources.read_mgi), spec.mgi.release),
        (spec.sgd.read(sources.read_sgd), spec.sgd.release),
    )
    genes.add_genes(vocabulary, terms, mesh)
    genes.lend_protein_names(vocabulary, mesh, classes)
    _add_curated(vocabulary)
    learn_names(vocabulary, documents)
    genes.disown_families(vocabulary, genes.family_names(mesh, classes))
    return vocabulary


def _organisms(concepts: list[Concept], lineages: list[list[str]]) -> Array:
    def organism(concept: Concept, lineage: list[str]) -> Organism:
        if concept.target != Target.SPECIES:
            return Organism.OTHER
        is_microbe = _MICROBES.intersection([concept.id, *lineage]) or re.search("virus|phage", concept.name)
        return _ORGANISMS.get(concept.id, Organism.MICROBE if is_microbe else Organism.OTHER)

    return np.array(list(map(organism, concepts, lineages)), np.uint8)


def _orthologs(concepts: list[Concept]) -> Array:
    """Two rows: the human and mouse genes that have exactly one ortholog, in order, and that ortholog."""
    mouse = {
        id: row for row, c in enumerate(concepts) if c.target == Target.MOUSE_GENE for id in (c.id, *c.xrefs)
    }
    pairs = [
        (row, mouse[id])
        for row, concept in enumerate(concepts)
        for xref in concept.xrefs
        if xref.startswith("ortholog:") and (id := xref.removeprefix("ortholog:")) in mouse
    ]
    pairs += [(second, first) for first, second in pairs]
    counts = Counter(first for first, _ in pairs)
    return np.array(sorted(pair for pair in pairs if counts[pair[0]] == 1), np.int32).reshape(-1, 2).T.copy()


def write_lexicon(vocabulary: Vocabulary, folder: Path) -> dict[str, int]:
    characters = character_table()
    concepts = [vocabulary.concepts[id] for id in sorted(vocabulary.concepts)]
    entries, bloom = index_names(vocabulary, concepts, characters)
    # A concept whose every name is too long to be a key can never be linked.
    linked = np.zeros(len(concepts) + 1, bool)
    linked[entries.concept[entries.target > 0]] = True
    entries = entries._replace(
        concept=np.where(entries.target > 0, np.cumsum(linked)[entries.concept] - 1, 0)
    )
    concepts = [concepts[row] for row in np.flatnonzero(linked)]
    if len(concepts) > 1 << CONCEPT_BITS:
        raise UsageError(f"A lexicon holds at most {1 << CONCEPT_BITS:,} concepts; leave a vocabulary out.")
    table = pack(entries)
    save_arrays(
        folder, {**table, "filter": bloom, "characters": characters, "orthologs": _orthologs(concepts)}
    )
    lineages = write_concepts(vocabulary, concepts, folder / CONCEPTS_FILE)
    save_arrays(folder, {"organisms": _organisms(concepts, lineages), **drop_rates(vocabulary, characters)})
    return {"concepts": len(concepts), "names": len(table["entries"])}


def read_documents(spec: LexiconSpec) -> list[LabelledDocument]:
    """The corpora's documents, without those that are in an excluded corpus."""
    excluded = {
        name for path in spec.exclude for document in read_corpus(path) for name in identities(document)
    }
    documents = (document for path in spec.corpora for document in read_corpus(path))
    return [document for document in documents if excluded.isdisjoint(identities(document))]


def build_lexicon(spec: LexiconSpec, folder: Path) -> dict[str, int]:
    """Returns the numbers of concepts and of keyed names."""
    return write_lexicon(read_vocabulary(spec, read_documents(spec)), folder)
