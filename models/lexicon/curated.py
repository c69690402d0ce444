"""Everyday names that the vocabularies lack, or leave ambiguous."""

import re

from medlode.models.lexicon.layout import NO_CLASS, NameClass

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
# From here on the names only link. Each entry is a concept's id or MeSH heading, then its names.
_FOR_LINKING = """
Aluminum: Al, Al3+ | Antimony: Sb | Argon: Ar | Arsenic: As, As(III), As(V) | Barium: Ba, Ba2+ | Bismuth: Bi
Boron: B | Bromine: Br | Cadmium: Cd, Cd2+, Cd(II) | Calcium: Ca, Ca2+, Ca(II), 45Ca, 45Ca2+ | Cerium: Ce
Carbon: C, 13C, 14C | Cesium: Cs, 137Cs | Chlorides: Cl | Chromium: Cr, Cr(III), Cr(VI), 51Cr | Europium: Eu
Cobalt: Co, Co2+, Co(II) | Copper: Cu, Cu2+, Cu(I), Cu(II) | Fluorine: 18F, 19F | Gadolinium: Gd | Gold: Au
Gallium: Ga, 67Ga, 68Ga | Germanium: Ge | Helium: He | Hydrogen: H, H2, 1H | Iodine: 123I, 125I, 131I
Iridium: Ir | Iron: Fe, Fe2+, Fe3+, Fe(II), Fe(III), 59Fe | Lanthanum: La | Lead: Pb, Pb2+, Pb(II)
Lithium: Li | Magnesium: Mg, Mg2+ | Manganese: Mn, Mn2+, Mn(II) | Mercury: Hg, Hg2+, Hg(II) | Molybdenum: Mo
Nickel: Ni, Ni2+, Ni(II) | Nitrogen: N, N2, 15N | Oxygen: O, O2 | Palladium: Pd | Phosphorus: P, 31P, 32P
Platinum: Pt | Potassium: K | Rhodium: Rh | Rubidium: Rb, 86Rb | Ruthenium: Ru | Selenium: Se | Silicon: Si
Silver: Ag | Sodium: Na, 22Na | Strontium: Sr, Sr2+ | Sulfur: S, 35S | Technetium: Tc, 99mTc, Tc-99m
Terbium: Tb | Thallium: Tl | Tin: Sn | Titanium: Ti | Tritium: 3H | Xenon: Xe | Zinc: Zn, Zn2+, Zn(II)
Zirconium: Zr

Adenosine Diphosphate: ADP | Adenosine Monophosphate: AMP | Adenosine Triphosphate: ATP | Ammonia: NH3
Bicarbonates: HCO3 | Calcium Chloride: CaCl2 | Carbon Dioxide: CO2 | Carbon Monoxide: CO | Cyclic AMP: cAMP
Carbon Tetrachloride: CCl4 | Cyclic GMP: cGMP | Dithiothreitol: DTT | Ferrosoferric Oxide: Fe3O4
Glutamine: Gln | Glutathione: GSH | Guanosine Triphosphate: GTP | Hydrochloric Acid: HCl | Methane: CH4
Hydrogen Peroxide: H2O2 | Hydrogen Sulfide: H2S | NAD: NADH | Nitric Oxide: NO | Nitrous Oxide: N2O
Ozone: O3 | Potassium Chloride: KCl | Proline: Pro | Sodium Chloride: NaCl | Sodium Hydroxide: NaOH
Water: H2O | Sulfhydryl Compounds: sulfhydryl | Hydroxymethylglutaryl-CoA Reductase Inhibitors: statin

Acquired Immunodeficiency Syndrome: AIDS | Asthma: asthmatic, asthmatics | Brain Ischemia: cerebral ischemia
Clostridium Infections: Clostridioides difficile infection | Colonic Neoplasms: colon cancer
Hemorrhage: blood loss | Liver Cirrhosis: cirrhosis, cirrhotic | Paresis: hemiparesis | Sepsis: septic
Osteoporosis: osteoporotic | Respiratory Distress Syndrome: acute respiratory distress syndrome, ARDS
Renal Insufficiency, Chronic: chronic kidney disease, CKD | Hypersensitivity: allergic
COVID-19: COVID | Leukemia: acute leukemia | Neuroinflammatory Diseases: neuroinflammation
Tuberculosis: tuberculous | Ulcer: ulceration | Vision Disorders: visual loss, vision loss

NCBIGene:2688: growth hormone | NCBIGene:8878: p62 | GO:0031982: membrane vesicle
NCBITaxon:1765: M. bovis | NCBITaxon:9554: baboon | NCBITaxon:11723: SIV | NCBITaxon:12637: dengue
"""
# The class that the names match as, and the names by concept id or MeSH heading.
CURATED = (
    (NameClass.COMPONENT, _LOCATIONS),
    (NameClass.COMMON_NAME, _SPECIES),
    (NO_CLASS, dict(entry.split(": ") for entry in re.split(r" \| |\n+", _FOR_LINKING.strip()))),
)
# Some gene has each of these as an alias, but abstracts mean something else by them.
NOT_GENES = frozenset(
    ["alpha1", "atpase", "cd1", "fev1", "h2", "march1", "microrna", "mir", "mirna", "pi3k", "stat"]
)
_FUNCTION_WORDS = (
    "a all also an and any are as at be been both but by can did do for from had has have if in into is "
    "it its may no nor not of on or our per so such than that the these this to up us via was we were with"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
