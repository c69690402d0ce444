"""Tiny made-up vocabularies, each in its publisher's format. Ids are real only where a rule needs them."""

import gzip
import io
import tarfile

from medlode.models.lexicon.build import LexiconSpec, Source

DESCRIPTORS = [
    ("D900001", "Neoplasms", "C04", "Tumor", "Cancer"),
    ("D900002", "Breast Neoplasms", "C04.1", "Neoplasms, Breast"),
    ("D900003", "Ovarian Neoplasms", "C04.2"),
    ("D900004", "Kidney Diseases", "C12"),
    ("D900005", "Hepatitis", "C06.1"),
    ("D900006", "Chemical and Drug Induced Liver Injury", "C06.2"),
    ("D900007", "Leukemia, Myeloid, Acute", "C04.3"),
    ("D900008", "Anemia, Hemolytic", "C15"),
    ("D900009", "Head and Neck Neoplasms", "C04.4"),
    ("D900010", "Nausea", "C23.1"),
    ("D900011", "Vomiting", "C23.2"),
    ("D900012", "Lymphoma", "C04.5"),
    ("D900013", "Hodgkin Lymphoma", "C04.5.1"),
    ("D900020", "Aspirin", "D02.1", "Acetylsalicylic Acid"),
    ("D900021", "Valproic Acid", "D02.2"),
    ("D900022", "Leucine", "D12.125"),
    ("D900023", "beta Carotene", "D02.3"),
    ("D900024", "Carbon Monoxide", "D01.1"),
    ("D900025", "Cobalt", "D01.2"),
    ("D900026", "Sulfonamides", "D02.4"),
    ("D900027", "Lidocaine", "D02.5"),
    ("D900028", "Collagens", "D12.776.1"),
    ("D900030", "Bacteria", "B03", "txid2"),
    ("D900031", "Staphylococcus aureus", "B03.1", "txid1280"),
    ("D900032", "Horses", "B01.1", "txid9798"),
    ("D900033", "Blue Fever Virus", "B04.1", "txid900900"),
    ("D900040", "Kidney", "A05"),
]
SUPPLEMENTARY = [
    ("C900001", "zorbamycin", "D900026", "ZB-4411"),
    ("C900002", "1,2-dichlorozorbane", "D900026"),
    ("C900003", "TP53 protein, human", "D900028", "guardian antigen, human"),
]
CHEBI = """format-version: 1.2

[Term]
id: CHEBI:1
name: acetylsalicylic acid
synonym: "Zorprin" RELATED BRAND_NAME []
synonym: "C9H8O4" RELATED FORMULA []

[Term]
id: CHEBI:2
name: quibbolide
is_a: CHEBI:1 ! acetylsalicylic acid
synonym: "QB" RELATED []

[Term]
id: CHEBI:3
name: lidocaine hydrochloride

[Term]
id: CHEBI:4
name: withdrawnol
is_obsolete: true

[Typedef]
id: has_part
"""
MONDO = """[Term]
id: MONDO:1
name: nephropathia vaga
xref: MESH:D900004 {source="MONDO:equivalentTo"}
synonym: "wandering renal ailment" EXACT []
synonym: "backache" RELATED []
"""
GO = """[Term]
id: GO:0005634
name: nucleus
namespace: cellular_component

[Term]
id: GO:0005730
name: nucleolus
namespace: cellular_component
relationship: part_of GO:0005634 ! nucleus

[Term]
id: GO:0006915
name: apoptotic process
namespace: biological_process
"""
HGNC = """hgnc_id symbol name locus_type status alias_symbol prev_symbol entrez_id mgd_id
HGNC:1 TP53 tumor_protein_p53 gene_with_protein_product Approved "p53|LFS1" - 7157 MGI:1
HGNC:2 MAPK3 mitogen-activated_protein_kinase_3 gene_with_protein_product Approved ERK1 - 5595 -
HGNC:3 MAPK1 mitogen-activated_protein_kinase_1 gene_with_protein_product Approved ERK2 - 5594 -
HGNC:4 IL2 interleukin_2 gene_with_protein_product Approved - - 3558 MGI:2
HGNC:5 IL2RA interleukin_2_receptor_subunit_alpha gene_with_protein_product Approved - - 3559 -
HGNC:6 QRX1 quorax_kinase_1 gene_with_protein_product Approved "MRI|collagen" - 9001 -
HGNC:7 CAT catalase gene_with_protein_product Approved - - 847 -
HGNC:8 MIR21 microRNA_21 RNA,_micro Approved - - 406991 -
HGNC:9 GONE1 withdrawn_gene unknown Entry_Withdrawn - - 9002 -
"""
GENE_INFO = """#tax~id GeneID Symbol Synonyms dbXrefs description type~of~gene Other~designations
9606 7157 TP53 BCC7 HGNC:HGNC:1 tumor_protein_p53 protein-coding -
10090 22059 Trp53 p53 MGI:MGI:1 transformation_related_protein_53 protein-coding -
10090 16183 Il2 - MGI:MGI:2 - protein-coding -
10116 24842 Tp53 - - - protein-coding -
"""
SGD = "S000000364\tORF\tVerified\tYBR160W\tCDC28\tSRM5\tchromosome 2\nS000000001\tCDS\t\t\t\t\tYBR160W\n"
TAXA = [
    (1, 1, "no rank", "root"),
    (2, 1, "superkingdom", "Bacteria"),
    (1279, 2, "genus", "Staphylococcus"),
    (1280, 1279, "species", "Staphylococcus aureus"),
    (1281, 1279, "species", "Staphylococcus fictus"),
    (1282, 1279, "species", "Staphylococcus sp. X1"),
    (4932, 1, "species", "Saccharomyces cerevisiae"),
    (7000, 1, "species", "Sorex aureus", "golden shrew"),
    (9606, 1, "species", "Homo sapiens"),
    (9798, 1, "species", "Equus przewalskii"),
    (10090, 1, "species", "Mus musculus"),
    (10116, 1, "species", "Rattus norvegicus"),
    (629395, 1, "genus", "Bacteria"),
]
# Each row is a document with one label.
LABELS = [
    *[("hepatitis", "Disease", "D900006")] * 3,
    ("queasiness", "Disease", "D900010"),
    ("tumor", "Disease", "D900002"),
    ("severe nausea", "Disease", "D900010"),
    ("heldoutol", "Chemical", "D900020"),
]


def _mesh_xml(kind, rows):
    records = []
    for id, name, place, *more in rows:
        terms = "".join(f"<Term><String>{t}</String></Term>" for t in (name, *more) if t[:4] != "txid")
        numbers = "".join(f"<RegistryNumber>{t}</RegistryNumber>" for t in more if t[:4] == "txid")
        where = f"<TreeNumberList><TreeNumber>{place}</TreeNumber></TreeNumberList>"
        if kind != "Descriptor":
            cited = f"<DescriptorReferredTo><DescriptorUI>*{place}</DescriptorUI></DescriptorReferredTo>"
            where = f"<HeadingMappedToList><HeadingMappedTo>{cited}</HeadingMappedTo></HeadingMappedToList>"
        record = kind.removesuffix("Record") + "Record"
        records.append(
            f"<{record}><{kind}UI>{id}</{kind}UI><{kind}Name><String>{name}</String></{kind}Name>{where}"
            f"<ConceptList><Concept>{numbers}<TermList>{terms}</TermList></Concept></ConceptList></{record}>"
        )
    return f'<?xml version="1.0"?>\n<Set>{"".join(records)}</Set>'


def _tabs(text):
    header, _, rows = text.replace(" ", "\t").partition("\n")
    return header.replace("~", "_") + "\n" + rows.replace("_", " ")


def _taxdump():
    nodes = [(id, parent, rank) for id, parent, rank, *_ in TAXA]
    names = [
        (id, name, "", kind)
        for id, _, _, *texts in TAXA
        for name, kind in zip(texts, ("scientific name", "genbank common name"), strict=False)
    ]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for member, rows in (("names.dmp", names), ("nodes.dmp", nodes)):
            content = "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows).encode()
            info = tarfile.TarInfo(member)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def _pubtator(numbered):
    return "".join(
        f"{number}|t|Case {number}\n{number}|a|{text} was seen.\n"
        f"{number}\t11\t{11 + len(text)}\t{text}\t{type}\t{id}\n\n"
        for number, (text, type, id) in numbered
    )


def write_vocabularies(folder):
    def write(name, content):
        content = content.encode() if isinstance(content, str) else content
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return (folder / name,)

    descriptors = write("desc.xml.gz", _mesh_xml("Descriptor", DESCRIPTORS))
    numbered = list(enumerate(LABELS, 10001))
    return LexiconSpec(
        mesh=Source(
            "MeSH 2030", descriptors + write("supp.xml", _mesh_xml("SupplementalRecord", SUPPLEMENTARY))
        ),
        chebi=Source("ChEBI 1", write("chebi.obo.gz", CHEBI)),
        disease_ontologies=Source("", write("mondo.obo", MONDO)),
        go=Source("GO 1", write("go.obo", GO)),
        taxonomy=Source("NCBI Taxonomy 1", write("taxdump.tar.gz", _taxdump())),
        hgnc=Source("HGNC 1", write("hgnc.txt", _tabs(HGNC))),
        ncbi_gene=Source("NCBI Gene 1", write("gene_info.gz", _tabs(GENE_INFO))),
        sgd=Source("SGD 1", write("SGD_features.tab", SGD)),
        corpora=write("train.pubtator", _pubtator(numbered)),
        exclude=write("test.pubtator", _pubtator(numbered[-1:])),
    )
