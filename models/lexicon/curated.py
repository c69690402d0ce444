"""Everyday names that the vocabularies lack, or leave ambiguous."""

from medlode.models.lexicon.layout import Target

_LOCATIONS = {
    "GO:0005634": "nucleus, nuclei, nuclear, intranuclear, subnuclear, cell nuclei",
    "GO:0005737": "cytoplasm, cytoplasmic, cytoplasmatic, intracytoplasmic",
    "GO:0005829": "cytosol, cytosolic",
    "GO:0005739": "mitochondrion, mitochondria, mitochondrial, intramitochondrial",
    "GO:0005730": "nucleolus, nucleoli, nucleolar",
    "GO:0005654": "nucleoplasm, nucleoplasmic",
    "GO:0005783": "endoplasmic reticulum, ER",
    "GO:0005794": "Golgi, Golgi complex, Golgi body",
    "GO:0005802": "trans-Golgi, TGN",
    "GO:0005764": "lysosome, lysosomal",
    "GO:0005768": "endosome, endosomal",
    "GO:0005777": "peroxisome, peroxisomal",
    "GO:0005773": "vacuole, vacuolar",
    "GO:0005774": "tonoplast",
    "GO:0009507": "chloroplast, chloroplastic",
    "GO:0009536": "plastid, plastidial, plastidic",
    "GO:0005886": "plasma membrane, cell membrane, cytoplasmic membrane, plasmalemma, cellular membrane",
    "GO:0016020": "membrane, transmembrane",
    "GO:0009986": "cell surface",
    "GO:0005576": "extracellular, secreted, extracellularly",
    "GO:0005622": "intracellular",
    "GO:0042597": "periplasm, periplasmic",
    "GO:0005856": "cytoskeleton, cytoskeletal",
    "GO:0005813": "centrosome, centrosomal",
    "GO:0005814": "centriole, centriolar",
    "GO:0000775": "centromere, centromeric",
    "GO:0000781": "telomere, telomeric",
    "GO:0005694": "chromosome, chromosomal",
    "GO:0005840": "ribosome, ribosomal",
    "GO:0005929": "cilium, cilia, ciliary",
    "GO:0045202": "synapse, synaptic",
    "GO:0030424": "axon, axonal",
    "GO:0031982": "vesicle, vesicular",
    "GO:0045335": "phagosome, phagosomal",
    "GO:0005776": "autophagosome, autophagosomal",
    "GO:0070062": "exosome, exosomal",
    "GO:0048471": "perinuclear, perinuclear region",
    "GO:0042383": "sarcolemma, sarcolemmal",
    "GO:0048046": "apoplast, apoplastic",
    "GO:0045121": "lipid raft",
    "GO:0000502": "proteasome, proteasomal",
}
_SPECIES = {
    "NCBITaxon:9606": "human, humans, patient, patients, man, men, woman, women, people, inpatient, "
    "inpatients, outpatient, outpatients",
    "NCBITaxon:10090": "mouse, mice, murine",
    "NCBITaxon:10116": "rat, rats",
    "NCBITaxon:4932": "yeast, budding yeast",
    "NCBITaxon:4896": "fission yeast",
    "NCBITaxon:7227": "Drosophila, fruit flies",
    "NCBITaxon:3702": "Arabidopsis",
    "NCBITaxon:9615": "canine",
    "NCBITaxon:9685": "cat, cats, feline",
    "NCBITaxon:9823": "pig, pigs, porcine, swine, piglet, piglets",
    "NCBITaxon:9913": "cow, cows, calf, calves",
    "NCBITaxon:9940": "sheep, ovine, lamb, lambs, ewe, ewes",
    "NCBITaxon:9925": "goat, goats, caprine",
    "NCBITaxon:9796": "horse, horses, equine",
    "NCBITaxon:9031": "chicken, chickens, chick, chicks, hen, hens, broiler, broilers",
    "NCBITaxon:10141": "guinea pig, guinea pigs",
    "NCBITaxon:9986": "rabbit, rabbits",
    "NCBITaxon:4565": "wheat",
    "NCBITaxon:4530": "rice",
    "NCBITaxon:4577": "maize, corn",
    "NCBITaxon:12721": "HIV, human immunodeficiency virus",
    "NCBITaxon:562": "E. coli",
}
CURATED = {Target.LOCATION: _LOCATIONS, Target.SPECIES: _SPECIES}

_FUNCTION_WORDS = (
    "a all also an and any are as at be been both but by can did do for from had has have if in into is "
    "it its may no nor not of on or our per so such than that the these this to up us via was we were with"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
