"""The lexicon's name classes, grouped by the entity type that they speak for."""

import numpy as np

from medlode.models.lexicon.layout import SYMBOL_CLASSES, NameClass

CASE_BITS = int(NameClass.SAME_CASE | NameClass.SAME_GENE_CASE)

_PROTEINS = NameClass.GENE_NAME | NameClass.MESH_BIOPOLYMER | NameClass.SUPPLEMENTARY_PROTEIN
_CHEMICALS = NameClass.CHEBI | NameClass.MESH_CHEMICAL | NameClass.SUPPLEMENTARY_CHEMICAL
FAMILIES = {
    "chemical": _CHEMICALS | NameClass.MESH_SUBSTANCE_CLASS | NameClass.SAME_CASE,
    "gene": SYMBOL_CLASSES | _PROTEINS | NameClass.SAME_GENE_CASE,
    "disease": NameClass.MESH_DISEASE | NameClass.ONTOLOGY_DISEASE | NameClass.SAME_CASE,
    "species": NameClass.SPECIES | NameClass.COMMON_NAME | NameClass.GENUS | NameClass.SAME_CASE,
    "location": NameClass.COMPONENT,
    "": NameClass.ANATOMY | NameClass.MESH_OTHER,
}
FAMILY_MASKS = np.array(list(FAMILIES.values()), np.int64)
