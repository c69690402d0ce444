"""What can be downloaded, from where, and where each file goes in the data folder."""

from typing import NamedTuple


class Download(NamedTuple):
    """One address, and what to keep of it.

    `keep` maps a place in the data folder to a pattern for the end of an archive member's path, or to "" for
    the download itself. A place that ends in "/" takes all matching members. A place that ends in ".gz" is
    stored gzipped. What is kept must match `content` within its first megabyte. Of a table, only the
    distinct matches of `excerpt` are kept, if it is given.
    """

    url: str
    keep: dict[str, str]
    content: bytes
    excerpt: bytes | None = None


class Source(NamedTuple):
    about: str
    credit: str
    downloads: list[Download]


BASELINE = "https://ftp.ncbi.nlm.nih.gov/pubmed/baseline/"
BASELINE_FILES = 8  # the last ones, whose citations are the newest and mostly have an abstract

_NCBI = "https://ftp.ncbi.nlm.nih.gov"
_BIOCREATIVE = "https://biocreative.bioinformatics.udel.edu/media/store/files"
_GENIA = "https://www.nactem.ac.uk/GENIA/current/GENIA-corpus"
_MESH = "https://nlmpubs.nlm.nih.gov/projects/mesh/2025/xmlmesh"
_OBO = "https://purl.obolibrary.org/obo"
_SGD = "https://downloads.yeastgenome.org/curation"
_RAW = "https://raw.githubusercontent.com"
_AIONER = f"{_RAW}/ncbi/AIONER/b883c1a89485f8e187afa8425cbc4c958d0dab0d/data/pubtator"
_PUBTATOR = rb"^\d+\|t\|"


def _file(url: str, place: str, content: bytes, excerpt: bytes | None = None) -> Download:
    return Download(url, {place: ""}, content, excerpt)


def _files(base: str, folder: str, names: list[str], content: bytes) -> list[Download]:
    return [_file(f"{base}/{name}", f"{folder}/{name}", content) for name in names]


def _members(url: str, folder: str, names: list[str], content: bytes) -> Download:
    return Download(url, {f"{folder}/{name}": name for name in names}, content)


def _aioner(folder: str, prefix: str) -> list[Download]:
    return _files(_AIONER, folder, [f"{prefix}_Train.PubTator", f"{prefix}_Test.PubTator"], _PUBTATOR)


def _ontology(name: str, url: str) -> list[Download]:
    return [_file(url, f"vocab/{name}.obo.gz", rb"^format-version:")]


_ENTITIES = {
    "chemdner": Source(
        "chemicals",
        "Krallinger et al. 2015",
        [
            _members(
                f"{_BIOCREATIVE}/2014/chemdner_corpus.tar.gz",
                "chemdner",
                [
                    f"{split}.{part}.txt"
                    for split in ("training", "development", "evaluation")
                    for part in ("abstracts", "annotations")
                ],
                rb"^\d+\t",
            )
        ],
    ),
    "bc5cdr": Source(
        "chemicals, diseases and their relations",
        "Li et al. 2016",
        [
            _members(
                f"{_NCBI}/pub/lu/BC5CDR/CDR_Data.zip",
                "bc5cdr",
                [f"CDR_{split}Set.PubTator.txt" for split in ("Training", "Development", "Test")],
                _PUBTATOR,
            )
        ],
    ),
    "ncbi_disease": Source(
        "diseases",
        "Dogan, Leaman and Lu 2014",
        [
            _members(
                f"https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBI{split}set_corpus.zip",
                "ncbi_disease",
                [f"NCBI{split}set_corpus.txt"],
                _PUBTATOR,
            )
            for split in ("train", "develop", "test")
        ],
    ),
    "bc2gm": Source(
        "genes",
        "Smith et al. 2008",
        [
            _members(
                f"{_BIOCREATIVE}/2011/bc2GM{split}_{version}.tar.gz",
                f"bc2gm/{split}",
                [f"{split}.in", "GENE.eval", "ALTGENE.eval"],
                rb"^\w+[ |]",
            )
            for split, version in (("train", "1.1"), ("test", "1.0"))
        ],
    ),
    "biored": Source(
        "six entity types and their relations",
        "Luo et al. 2022",
        [
            _members(
                f"{_NCBI}/pub/lu/BioRED/BIORED.zip",
                "biored",
                [f"{split}.PubTator" for split in ("Train", "Dev", "Test")],
                _PUBTATOR,
            )
        ],
    ),
    "gnormplus": Source("genes", "Wei, Kao and Lu 2015", _aioner("gnormplus", "GNormPlus")),
    "nlm_gene": Source("genes", "Islamaj et al. 2021", _aioner("nlm_gene", "NLMgene")),
    "s800": Source("species", "Pafilis et al. 2013", _aioner("s800", "SPECIES")),
    "bionlp13pc": Source(
        "genes, chemicals and cellular components",
        "Ohta et al. 2013",
        [
            Download(
                "https://github.com/openbiocorpora/bionlp-st-2013-pc/archive/refs/heads/master.zip",
                {
                    f"bionlp13pc/{split}/": f"original-data/{split}/PMID-*"
                    for split in ("train", "devel", "test")
                },
                rb"",  # an annotation file may be empty
            )
        ],
    ),
}

_RELATIONS = {
    "ppi": Source(
        "protein interactions: AIMed, BioInfer and LLL",
        "Bunescu et al. 2005; Pyysalo et al. 2007, 2008; Nedellec 2005",
        _files(
            f"{_RAW}/metalrt/ppi-dataset/dd49ea3217dd54043940a26f326108d1915f46df/csv_output",
            "ppi",
            [
                f"{corpus}-{split}.xml"
                for corpus in ("AIMed", "BioInfer", "LLL")
                for split in ("train", "test")
            ],
            rb"<corpus",
        ),
    ),
    "loctext": Source(
        "proteins and their locations",
        "Goldberg et al. 2015; Cejuela et al. 2018",
        [
            Download(
                "https://github.com/Rostlab/LocText/archive/HEAD.zip",
                {
                    "loctext/html/": "LocText_anndoc_original_without_normalizations/*/pool/*.plain.html",
                    "loctext/annjson/": "LocText_annjson_with_normalizations_latest_5_feb_2017/*.ann.json",
                },
                rb'<article|"entities"',
            )
        ],
    ),
    "genia-event": Source(
        "localisation and binding events",
        "GENIA Project",
        [
            Download(
                f"{_GENIA}/Event/GENIA_event_annotation_0.9.tgz",
                {"genia-event/xml/": "GENIAcorpus_event/*.xml"},
                rb"<sentence",
            )
        ],
    ),
    "euadr": Source(
        "gene-disease associations",
        "van Mulligen et al. 2012",
        _files(
            f"{_RAW}/EsmaeilNourani/Deep-GDAE/master/data",
            "euadr",
            ["EUADR_target_disease.csv"],
            rb"ASSOCIATION",
        ),
    ),
    "gene-disease": Source(
        "known gene-disease pairs",
        "DISEASES; Human Phenotype Ontology",
        [
            *_files(
                f"{_RAW}/dhimmel/diseases/9ffce4c46d243392a66192ec879df153b2f6830a/download",
                "gene-disease",
                ["human_disease_knowledge_full.tsv.gz"],
                rb"\tDOID:",
            ),
            _file(
                f"{_OBO}/hp/hpoa/genes_to_disease.txt",
                "gene-disease/hpo_genes_to_disease.txt",
                rb"^ncbi_gene_id",
            ),
            _file(
                f"{_OBO}/hp/hpoa/phenotype.hpoa",
                "gene-disease/hpo_disease_names.tsv",
                rb"^\w+\tdisease_name\b",
                rb"^[^#\t\n]+\t[^\t\n]+",
            ),
        ],
    ),
    "protein-location": Source(
        "known protein locations",
        "Gene Ontology Consortium; Himmelstein; SGD",
        [
            *(
                _file(
                    f"{_RAW}/dhimmel/gene-ontology/HEAD/annotations/taxid_{taxon}"
                    f"/GO_annotations-{taxon}-direct-expev.tsv",
                    f"protein-location/GO_CC-{taxon}-direct-expev.tsv",
                    rb"^go_id\t",
                    rb"^go_id\t.*|^.*\tcellular_component\t.*",
                )
                for taxon in (9606, 559292)
            ),
            _file(
                f"{_SGD}/literature/go_slim_mapping.tab",
                "protein-location/sgd_go_slim_component.tab",
                rb"\tGO:",
                rb"^.*\tC\t.*",
            ),
        ],
    ),
    "protein-protein": Source(
        "known protein interactions",
        "CCSB; Himmelstein and Baranzini",
        [
            _file(
                f"{_RAW}/CCSB-DFCI/ai-interactome-experimental-assessment"
                "/94d7b9aba28afabc93260291547846006f2c1c08/supplementary_tables/Lit-17-yeast.tsv",
                "protein-protein/Lit-17-yeast.tsv",
                rb"^orf_name_a\t",
            ),
            _file(
                f"{_RAW}/dhimmel/het.io-dag-data"
                "/d8028c8820322ae4ad7642998bccc3ee7318ff16/downloads/protein-interactions.txt.gz",
                "protein-protein/human_hetio_protein-interactions.txt.gz",
                rb"^source_code\t",
            ),
        ],
    ),
}

_SYNTAX = {
    "genia-pos": Source(
        "parts of speech",
        "GENIA Project",
        _files(
            f"{_RAW}/spyysalo/genia-pos/bdd1f9f814b63a2e39eaeede9fbaa11c2599d566",
            "genia-pos",
            ["GENIAtrain.pos", "GENIAtest.pos"],
            rb"/NN\b",
        ),
    ),
    "genia-treebank": Source(
        "sentences and phrases",
        "GENIA Project; split by McClosky",
        [
            Download(
                f"{_GENIA}/Treebank/GENIA_treebank_v1.tar.gz", {"genia-treebank/xml/": "*.xml"}, rb"<sentence"
            ),
            *_files(
                f"{_RAW}/allenai/genia-dependency-trees/734dea628dbdb46d47e4f5f2f8f138432e045c4d/mclosky",
                "genia-treebank/split",
                [f"{split}.pmids" for split in ("train", "dev", "test", "future_use")],
                rb"^\d+\s",
            ),
        ],
    ),
}

_VOCABULARIES = {
    "mesh": Source(
        "chemicals and diseases",
        "U.S. National Library of Medicine",
        [
            _file(f"{_MESH}/desc2025.gz", "vocab/mesh_descriptors.xml.gz", rb"<DescriptorRecordSet"),
            _file(f"{_MESH}/supp2025.gz", "vocab/mesh_supplementary.xml.gz", rb"<SupplementalRecordSet"),
        ],
    ),
    "chebi": Source("chemicals", "EMBL-EBI", _ontology("chebi", f"{_OBO}/chebi.obo")),
    "mondo": Source("diseases", "Monarch Initiative", _ontology("mondo", f"{_OBO}/mondo.obo")),
    "doid": Source("diseases", "Disease Ontology", _ontology("doid", f"{_OBO}/doid.obo")),
    "go": Source(
        "cellular components",
        "Gene Ontology Consortium",
        _ontology("go_cellular_component", f"{_OBO}/go/go-basic.obo"),
    ),
    "hgnc": Source(
        "human genes",
        "HUGO Gene Nomenclature Committee",
        [
            _file(
                "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt",
                "vocab/hgnc.tsv.gz",
                rb"^hgnc_id\t",
            )
        ],
    ),
    "ncbi_gene": Source(
        "human and mouse genes",
        "NCBI",
        [
            _file(
                f"{_NCBI}/gene/DATA/GENE_INFO/Mammalia/{species}.gene_info.gz",
                f"vocab/ncbi_gene_{name}.tsv.gz",
                rb"^#tax_id\t",
            )
            for name, species in (("human", "Homo_sapiens"), ("mouse", "Mus_musculus"))
        ],
    ),
    "sgd": Source(
        "yeast genes",
        "Saccharomyces Genome Database",
        [_file(f"{_SGD}/chromosomal_feature/SGD_features.tab", "vocab/SGD_features.tab.gz", rb"^S\d{9}\t")],
    ),
    "ncbi_taxonomy": Source(
        "species",
        "NCBI",
        [_file(f"{_NCBI}/pub/taxonomy/taxdump.tar.gz", "vocab/ncbi_taxonomy.tar.gz", rb"\t\|\t")],
    ),
}

# The names of the baseline's files change each year, so they are listed when they are asked for.
_ABSTRACTS = Source(
    f"unlabelled text: the last {BASELINE_FILES} files of MEDLINE's baseline",
    "U.S. National Library of Medicine",
    [Download(BASELINE, {"abstracts/": ""}, rb"<PubmedArticleSet")],
)

SOURCES = {**_ENTITIES, **_RELATIONS, **_SYNTAX, **_VOCABULARIES, "abstracts": _ABSTRACTS}
