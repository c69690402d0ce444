"""Chemicals and diseases: MeSH's, with the names that ChEBI and the disease ontologies add."""

import re
from collections.abc import Iterator

from medlode.models.lexicon.layout import NO_CLASS, NameClass, Rank, Target
from medlode.models.lexicon.sources import Term
from medlode.models.lexicon.stems import ROUGH_STEM, SALTS, bag_of, word_set
from medlode.models.lexicon.vocabulary import Concept, Vocabulary, other_number

_DISEASE_TREES = ("C", "F03")
_NOT_DISEASES = {"MESH:D004195"}  # Disease Models, Animal
_BIOPOLYMER_TREES = (
    "D08.244",
    "D08.622",
    "D08.811",
    "D12.776",
    "D12.644.276",
    "D12.644.360",
    "D13.444",
    "D23.050",
)
_SUBSTANCE_CLASS_TREES = ("D05", "D20", "D23", "D25", "D26", "D27")
_TARGETS = {
    NameClass.MESH_DISEASE: Target.DISEASE,
    NameClass.MESH_CHEMICAL: Target.CHEMICAL,
    NameClass.MESH_BIOPOLYMER: Target.CHEMICAL,
    NameClass.MESH_SUBSTANCE_CLASS: Target.CHEMICAL,
    NameClass.SUPPLEMENTARY_CHEMICAL: Target.CHEMICAL,
    NameClass.SUPPLEMENTARY_PROTEIN: Target.CHEMICAL,
}
# `SOX10 protein, human` and `MIRN21 microRNA, mouse`: a gene product of one organism.
GENE_PRODUCT = re.compile(r"(.+) (?:protein|microRNA|RNA), ([A-Za-z][A-Za-z .0-9-]*)")
_DRUG_SALT = re.compile(
    r"(\w{8,}(?<!ium)|\w+[on]ium(?= Bromide)) (Hydrochloride|Bromide|Mesylate|Maleate|Tartrate|Fumarate)"
)
_CHARGE = re.compile(r"\(\d?[+-]\)$| (zwitterion|anion|cation|atom|salt|\(anhydrous\))$")
_COUNTER_IONS = word_set("sodium disodium potassium calcium sulfate citrate")
_ABBREVIATION = re.compile(r"[A-Za-z]{1,2}|(?=.+[A-Z])[A-Za-z]{3,4}")
_SHORT_ABBREVIATION = re.compile(r"[A-Za-z]{1,2}")
_LONGEST_SOLE_NAME = 40  # ChEBI has many screened compounds whose one name no abstract writes out
_SHORTEST_SHARED_NAME = 5  # two vocabularies share a shorter name by chance


def natural_order(name: str) -> str:
    """`Leukemia, Myeloid, Acute` as it is written in text: `Acute Myeloid Leukemia`."""
    return " ".join(reversed(name.split(", "))) if ", " in name else name


def _descriptor_class(term: Term) -> NameClass:
    if term.id not in _NOT_DISEASES and any(tree.startswith(_DISEASE_TREES) for tree in term.kinds):
        return NameClass.MESH_DISEASE
    if any(tree.startswith(_BIOPOLYMER_TREES) for tree in term.kinds):
        return NameClass.MESH_BIOPOLYMER
    if substances := [tree for tree in term.kinds if tree.startswith("D")]:
        by_use = all(tree.startswith(_SUBSTANCE_CLASS_TREES) for tree in substances)
        return NameClass.MESH_SUBSTANCE_CLASS if by_use else NameClass.MESH_CHEMICAL
    if any(tree.startswith("B") for tree in term.kinds):
        return NameClass.GENUS
    return NameClass.ANATOMY if any(tree.startswith("A") for tree in term.kinds) else NameClass.MESH_OTHER


def _supplementary_class(mapped: set[NameClass]) -> NameClass:
    if NameClass.MESH_DISEASE in mapped:
        return NameClass.MESH_DISEASE
    if NameClass.MESH_CHEMICAL in mapped:
        return NameClass.SUPPLEMENTARY_CHEMICAL
    if NameClass.MESH_BIOPOLYMER in mapped:
        return NameClass.SUPPLEMENTARY_PROTEIN
    if NameClass.GENUS in mapped:
        return NameClass.GENUS
    is_substance = NameClass.MESH_SUBSTANCE_CLASS in mapped or not mapped
    return NameClass.SUPPLEMENTARY_CHEMICAL if is_substance else NameClass.MESH_OTHER


def classify(mesh: dict[str, Term]) -> dict[str, NameClass]:
    """Each record's class; every organism is `GENUS` here. Also gives descriptors their `parents`."""
    descriptors = [term for term in mesh.values() if term.id.startswith("MESH:D")]
    at_tree = {tree: term.id for term in descriptors for tree in term.kinds}
    classes = {term.id: _descriptor_class(term) for term in descriptors}
    for term in descriptors:
        above = (tree.rpartition(".")[0] for tree in term.kinds)
        term.parents = [at_tree[tree] for tree in above if tree in at_tree]
    for term in mesh.values():
        if term.id not in classes:
            classes[term.id] = _supplementary_class({classes[id] for id in term.parents if id in classes})
    return classes


def written_forms(term: Term, is_chemical: bool = False) -> Iterator[str]:
    """A record's synonyms as texts write them. An inverted systematic name cannot be turned round."""
    for name in (term.name, *term.synonyms):
        if ", " not in name:
            yield name
        elif not is_chemical or not re.search(r"[\d(]|-$|-,", name.partition(", ")[2]):
            yield natural_order(name)


def add_mesh(
    vocabulary: Vocabulary, mesh: dict[str, Term], classes: dict[str, NameClass], release: str
) -> None:
    """Every record but the organisms, which `taxa` adds."""
    for term in mesh.values():
        name_class, is_descriptor = classes[term.id], term.id.startswith("MESH:D")
        if name_class == NameClass.GENUS:
            continue
        if not is_descriptor and GENE_PRODUCT.fullmatch(term.name):
            vocabulary.name(protein_names(term), NameClass.SUPPLEMENTARY_PROTEIN, None, Rank.DOUBTFUL)
            continue
        concept = None
        if target := _TARGETS.get(name_class):
            concept = vocabulary.add(Concept(term.id, target, term.name, release, term.parents))
            concept.weight = is_descriptor
        else:
            vocabulary.other_parents[term.id] = term.parents
        preferred = natural_order(term.name) if is_descriptor else term.name
        synonyms = dict.fromkeys(written_forms(term, target == Target.CHEMICAL))
        if is_descriptor and preferred.endswith("s") and other_number(preferred) not in synonyms:
            # Below the supplementary records, since coumarin is only one of the Coumarins.
            vocabulary.name([other_number(preferred)], name_class, concept, Rank.SUPPLEMENTARY_SYNONYM)
        synonyms.pop(preferred, None)
        ranks = (
            (Rank.PREFERRED, Rank.SYNONYM)
            if is_descriptor
            else (Rank.SUPPLEMENTARY, Rank.SUPPLEMENTARY_SYNONYM)
        )
        vocabulary.name([preferred], name_class, concept, ranks[0])
        for name in synonyms:
            is_obscure = not is_descriptor and _ABBREVIATION.fullmatch(name) and len(name) < 4
            vocabulary.name([name], name_class, None if is_obscure else concept, ranks[1])
        if salt := is_descriptor and target == Target.CHEMICAL and _DRUG_SALT.fullmatch(term.name):
            vocabulary.name([salt[1]], NO_CLASS, concept, Rank.SUPPLEMENTARY_SYNONYM)


def protein_names(term: Term) -> list[str]:
    """The names of a gene product without the organism: `SOX10 protein, human` gives `SOX10`."""
    organism = ", " + term.name.rpartition(", ")[2]
    names = (name.removesuffix(organism).removesuffix(" protein") for name in (term.name, *term.synonyms))
    return [name for name in dict.fromkeys(names) if ", " not in name]


def _plain(name: str) -> str:
    """Unlike a key, this keeps `(+)-` apart from `(-)-`."""
    return name.lower().replace("-", "").replace(" ", "")


def _parent_compounds(name: str) -> Iterator[str]:
    """The names under which MeSH may file a salt, an ion or an atom."""
    name = _CHARGE.sub("", name.lower())
    words = [word for word in name.split() if word not in SALTS]
    yield " ".join(words)
    drug = [word for word in words if word not in _COUNTER_IONS]
    if len(drug) == 1 and len(drug[0]) > 7 and ("sulfate" not in words or drug[0].endswith(("in", "ine"))):
        if not drug[0].endswith(("ide", "ate", "ite", "ium")) or len(words) == 1:
            yield drug[0]
        if drug[0].endswith("ate") and len(words) == 1:
            yield drug[0][:-3] + "ic acid"


def _mesh_by_name(vocabulary: Vocabulary, target: Target) -> dict[str, tuple[Rank, Concept]]:
    found: dict[str, tuple[Rank, Concept]] = {}
    for text, concept, rank in zip(vocabulary.texts, vocabulary.owners, vocabulary.ranks, strict=True):
        if concept and concept.target == target and concept.id.startswith("MESH:") and rank < Rank.BORROWED:
            name = _plain(text)
            if name not in found or rank < found[name][0]:
                found[name] = rank, concept
    return found


def _same_in_mesh(
    term: Term, vocabulary: Vocabulary, by_name: dict[str, tuple[Rank, Concept]], target: Target
) -> Concept | None:
    """The MeSH concept that has the term's name, or that it cites, or whose heading is its synonym."""
    if _plain(term.name) in by_name and len(term.name) >= _SHORTEST_SHARED_NAME - 1:
        return by_name[_plain(term.name)][1]
    cited = [
        concept for id in term.xrefs if (concept := vocabulary.concepts.get(id)) and concept.target == target
    ]
    if cited:
        return cited[0]
    if target == Target.CHEMICAL:
        for name in map(_plain, _parent_compounds(term.name)):
            if name in by_name and len(name) >= _SHORTEST_SHARED_NAME:
                return by_name[name][1]
    names = [name for name in term.synonyms if len(name) >= _SHORTEST_SHARED_NAME and not name.isupper()]
    shared = [(name, *by_name[name]) for name in map(_plain, names) if name in by_name]
    equal = {
        concept.id: concept
        for name, rank, concept in shared
        if rank in (Rank.PREFERRED, Rank.SUPPLEMENTARY) or (target == Target.CHEMICAL and len(name) > 12)
    }
    return equal.popitem()[1] if len(equal) == 1 else None


def _borrow(
    vocabulary: Vocabulary,
    term: Term,
    name_class: NameClass,
    concept: Concept | None,
    ranks: tuple[Rank, Rank],
) -> None:
    """An ontology's bare abbreviations are often those of its rarest concepts, so they only match."""
    is_well_known = concept is not None and concept.id.startswith("MESH:D") and ranks[0] < Rank.DOUBTFUL
    abbreviation = _SHORT_ABBREVIATION if is_well_known else _ABBREVIATION
    for name in dict.fromkeys([term.name, *term.synonyms]):
        owner = None if abbreviation.fullmatch(name) else concept
        vocabulary.name([name], name_class, owner, ranks[name != term.name])


def add_chebi(vocabulary: Vocabulary, chebi: dict[str, Term], release: str) -> None:
    """A ChEBI term that MeSH also has lends its names to the MeSH concept."""
    by_name = _mesh_by_name(vocabulary, Target.CHEMICAL)
    for term in chebi.values():
        if concept := _same_in_mesh(term, vocabulary, by_name, Target.CHEMICAL):
            concept.xrefs.append(term.id)
            vocabulary.other_parents[term.id] = term.parents
            vocabulary.stands_for[term.id] = concept.id
        elif len(term.name) > _LONGEST_SOLE_NAME and not term.synonyms:
            vocabulary.other_parents[term.id] = term.parents
            continue
        else:
            concept = vocabulary.add(Concept(term.id, Target.CHEMICAL, term.name, release, term.parents))
        _borrow(vocabulary, term, NameClass.CHEBI, concept, (Rank.BORROWED, Rank.BORROWED_SYNONYM))


def add_disease_ontology(vocabulary: Vocabulary, ontology: dict[str, Term]) -> None:
    """Lend each term's names to the same disease in MeSH, else to its one parent that MeSH has."""
    by_name = _mesh_by_name(vocabulary, Target.DISEASE)
    tumours = {bag_of(ROUGH_STEM, c.name): c for _, c in by_name.values() if c.name.endswith(" Neoplasms")}
    same = {id: _same_in_mesh(term, vocabulary, by_name, Target.DISEASE) for id, term in ontology.items()}
    for id in {parent for term in ontology.values() for parent in term.parents} & same.keys():
        # A class of diseases, such as acute leukemia, is not the one rare disease that it cites.
        if (rare := same[id]) and rare.id.startswith("MESH:C") and _plain(ontology[id].name) not in by_name:
            same[id] = None
    for term in ontology.values():
        concept, ranks = same[term.id], (Rank.BORROWED, Rank.BORROWED_SYNONYM)
        if concept:
            concept.xrefs.append(term.id)
        elif organ := "carcinoma" in term.name and tumours.get(bag_of(ROUGH_STEM, term.name)):
            concept = organ  # MeSH files a lung carcinoma under Lung Neoplasms, not only under Carcinoma
        else:
            parents = {parent.id: parent for id in term.parents if (parent := same.get(id))}
            concept, ranks = (
                parents.popitem()[1] if len(parents) == 1 else None,
                (Rank.DOUBTFUL, Rank.DOUBTFUL),
            )
        _borrow(vocabulary, term, NameClass.ONTOLOGY_DISEASE, concept, ranks)
