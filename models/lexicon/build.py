"""Build the lexicon part of a bundle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medlode.kernels import Array
from medlode.models.bundle import save_arrays
from medlode.models.lexicon import mesh as mesh_rules
from medlode.models.lexicon import organisms, sources
from medlode.models.lexicon.concepts import write_concepts
from medlode.models.lexicon.curated import CURATED, FUNCTION_WORDS
from medlode.models.lexicon.keys import LETTERS, character_table, keys_of_ranges, tokenize_names, word_table
from medlode.models.lexicon.layout import ACRONYM, LONGEST_NAME, NameClass, Rank, Target, key_of
from medlode.models.lexicon.table import Entries, add_to_filter, empty_filter, join_entries, pack
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number

_CHUNK = 200_000  # names tokenised at a time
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


def index_names(vocabulary: Vocabulary, concepts: list[Concept], characters: Array) -> tuple[Entries, Array]:
    """An entry for each usable name, and the filter of those that have a class."""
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
        key, flags, length = keys_of_ranges(names, words, names.sentences[:-1], names.sentences[1:])
        usable = (length <= LONGEST_NAME) & (flags & LETTERS != 0)
        is_function_word = np.isin(key, _FUNCTION_WORD_KEYS) & (flags & ACRONYM == 0)
        name_class[part][is_function_word | (length < 2)] = 0  # still linked, if a tagger finds one
        add_to_filter(bloom, names, words, np.flatnonzero(usable & (name_class[part] > 0)))
        entries = Entries(key, target[part], rank[part], name_class[part], flags & 15, concept[part])
        parts.append(entries.take(usable))
    return join_entries(parts), bloom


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
    table = pack(entries)
    save_arrays(folder, {**table, "filter": bloom, "characters": characters})
    write_concepts(vocabulary, concepts, folder / "concepts.parquet")
    return {"concepts": len(concepts), "names": len(table["entries"])}


def build_lexicon(spec: LexiconSpec, folder: Path) -> dict[str, int]:
    return write_lexicon(read_vocabulary(spec), folder)
