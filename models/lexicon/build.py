"""Build the lexicon part of a bundle."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medlode.errors import UsageError
from medlode.formats.corpora import read_corpus
from medlode.kernels import Array
from medlode.labelled import LabelledDocument
from medlode.models.bundle import save_arrays
from medlode.models.lexicon import mesh as mesh_rules
from medlode.models.lexicon import organisms, sources
from medlode.models.lexicon.concepts import write_concepts
from medlode.models.lexicon.curated import CURATED, FUNCTION_WORDS
from medlode.models.lexicon.keys import LETTERS, character_table, tokenize_names, word_table
from medlode.models.lexicon.layout import (
    ACRONYM,
    CONCEPT_BITS,
    CONCEPTS_FILE,
    LONGEST_NAME,
    PHRASE,
    SMALL,
    NameClass,
    Organism,
    Rank,
    Target,
    key_of,
)
from medlode.models.lexicon.learning import learn_names
from medlode.models.lexicon.phrases import GENE_STEM, ROUGH_STEM, STEM, Phrases
from medlode.models.lexicon.table import Entries, add_to_filter, empty_filter, join_entries, pack
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number
from medlode.models.training.examples import identities

_CHUNK = 200_000  # names tokenised at a time
_ORGANISMS = {
    sources.HUMAN: Organism.HUMAN,
    **dict.fromkeys((sources.MOUSE, "NCBITaxon:10088"), Organism.MOUSE),
    **dict.fromkeys((sources.YEAST, "NCBITaxon:559292", "NCBITaxon:4930"), Organism.YEAST),
}
_MICROBES = {"NCBITaxon:2", "NCBITaxon:2157", "NCBITaxon:10239"}  # bacteria, archaea and viruses
_FUNCTION_WORD_KEYS = np.array([key_of(word) for word in FUNCTION_WORDS], np.uint64)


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
    for target, name_class in (
        (Target.LOCATION, NameClass.COMPONENT),
        (Target.SPECIES, NameClass.COMMON_NAME),
    ):
        for id, names in CURATED[target].items():
            if concept := vocabulary.concepts.get(id):
                vocabulary.name(names.split(", "), name_class, concept, Rank.LEARNED)


def read_vocabulary(spec: LexiconSpec) -> Vocabulary:
    vocabulary = Vocabulary()
    mesh = spec.mesh.read(sources.read_mesh)
    classes = mesh_rules.classify(mesh)
    mesh_rules.add_mesh(vocabulary, mesh, classes, spec.mesh.release)
    mesh_rules.add_disease_ontology(vocabulary, spec.disease_ontologies.read(sources.read_ontology))
    mesh_rules.add_chebi(vocabulary, spec.chebi.read(sources.read_ontology), spec.chebi.release)
    _add_locations(vocabulary, spec.go.read(sources.read_ontology), spec.go.release)
    in_mesh = [term for term in mesh.values() if classes[term.id] == NameClass.GENUS]
    taxonomy = spec.taxonomy.read(sources.read_taxonomy)
    organisms.add_taxa(vocabulary, taxonomy, in_mesh, spec.taxonomy.release, spec.mesh.release)
    genes = organisms.merge_genes(
        (spec.hgnc.read(sources.read_hgnc), spec.hgnc.release),
        (spec.ncbi_gene.read(sources.read_ncbi_gene), spec.ncbi_gene.release),
        (spec.mgi.read(sources.read_mgi), spec.mgi.release),
        (spec.sgd.read(sources.read_sgd), spec.sgd.release),
    )
    organisms.add_genes(vocabulary, genes, mesh)
    _add_curated(vocabulary)
    return vocabulary


def _bags(phrases: Phrases, entries: Entries, is_phrase: Array) -> Iterator[Entries]:
    """Entries under the bags of stems of the names whose words may come in another order or form."""
    target, rank = entries.target, entries.rank
    is_disease = target == Target.DISEASE
    for hash_of, wanted in (
        (STEM, is_disease | (target == Target.LOCATION)),
        (ROUGH_STEM, is_disease & (rank <= Rank.SYNONYM)),
        (GENE_STEM, (target == Target.HUMAN_GENE) & is_phrase),
    ):
        rows = np.flatnonzero(wanted)
        bags, sizes = phrases.take(rows).bags(hash_of)
        own = entries.take(rows)
        plain = own._replace(
            key=bags, name_class=np.zeros_like(own.shape), shape=np.full_like(own.shape, SMALL)
        )
        # One word in capitals is an abbreviation, and has no stem.
        yield plain.take((sizes > 1) | ((sizes == 1) & (own.shape & ACRONYM == 0)))


def index_names(vocabulary: Vocabulary, concepts: list[Concept], characters: Array) -> tuple[Entries, Array]:
    """The entries of the usable names, and the filter of those that have a class."""
    rows = {concept.id: row for row, concept in enumerate(concepts)}
    owners = vocabulary.owners
    target = np.array([owner.target if owner else 0 for owner in owners], np.int8)
    concept = np.array([rows[owner.id] if owner else 0 for owner in owners], np.int32)
    name_class = np.array([name_class.bit_length() for name_class in vocabulary.classes], np.int8)
    rank = np.array(vocabulary.ranks, np.int8)
    bloom = empty_filter(int(np.count_nonzero(name_class)))
    parts = []
    for start in range(0, max(len(owners), 1), _CHUNK):
        part = slice(start, start + _CHUNK)
        names = tokenize_names(vocabulary.texts[part])
        words = word_table(names.words, characters)
        phrases = Phrases(names.words, words, names.word, names.sentences[:-1], names.sentences[1:])
        key, flags, length = phrases.keys()
        usable = np.flatnonzero((length <= LONGEST_NAME) & (flags & LETTERS != 0))
        is_function_word = np.isin(key, _FUNCTION_WORD_KEYS) & (flags & ACRONYM == 0)
        name_class[part][is_function_word | (length < 2)] = 0  # still linked, if a tagger finds one
        add_to_filter(bloom, names, words, usable[name_class[part][usable] > 0])
        entries = Entries(key, target[part], rank[part], name_class[part], flags & 15, concept[part]).take(
            usable
        )
        is_phrase = (entries.shape & PHRASE != 0) & (length[usable] > 9)
        parts += [entries, *_bags(phrases.take(usable), entries, is_phrase)]
    return join_entries(parts), bloom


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
    save_arrays(folder, {"organisms": _organisms(concepts, lineages)})
    return {"concepts": len(concepts), "names": len(table["entries"])}


def read_documents(spec: LexiconSpec) -> list[LabelledDocument]:
    """The corpora's documents, without those that are in an excluded corpus."""
    excluded = {
        name for path in spec.exclude for document in read_corpus(path) for name in identities(document)
    }
    documents = (document for path in spec.corpora for document in read_corpus(path))
    return [document for document in documents if excluded.isdisjoint(identities(document))]


def build_lexicon(spec: LexiconSpec, folder: Path) -> dict[str, int]:
    documents = read_documents(spec)
    vocabulary = read_vocabulary(spec)
    learned = learn_names(vocabulary, documents)
    return write_lexicon(vocabulary, folder) | {"learned_names": learned}
