from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from medlode import schemas
from medlode.errors import InputError
from medlode.models.lexicon import sources
from medlode.models.lexicon.build import LexiconSpec, Source, build_lexicon
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.matching import Lexicon
from medlode.models.linking.linker import Linker
from tests.linking.marked import names


def test_the_concepts_table(lexicon):
    table = pq.read_table(lexicon.folder / "concepts.parquet")
    assert table.schema == schemas.CONCEPTS
    rows = {row.pop("concept_id"): tuple(row.values()) for row in table.to_pylist()}
    assert list(rows) == sorted(rows)
    assert rows["MESH:D900013"] == (
        "disease",
        "Hodgkin Lymphoma",
        ["MESH:D900001", "MESH:D900012"],
        [],
        None,
        "MeSH 2030",
    )
    assert rows["MESH:D900020"][3] == ["CHEBI:1"]
    assert rows["CHEBI:2"][2] == ["MESH:D900020"]
    assert rows["GO:0005730"][2] == ["GO:0005634"]
    assert rows["NCBITaxon:1280"][2] == ["NCBITaxon:1", "NCBITaxon:1279", "NCBITaxon:2"]
    assert rows["NCBIGene:22059"] == ("gene", "Trp53", [], ["MGI:1"], "NCBITaxon:10090", "NCBI Gene 1")
    left_out = {
        "CHEBI:1",
        "CHEBI:4",
        "GO:0006915",
        "NCBIGene:9002",
        "NCBIGene:24842",
        "NCBITaxon:1282",
        "MESH:D900040",
    }
    assert not left_out & rows.keys()


def test_a_build_is_repeatable(spec, lexicon, tmp_path):
    build_lexicon(spec, tmp_path)
    assert all(path.read_bytes() == (tmp_path / path.name).read_bytes() for path in lexicon.folder.iterdir())


@pytest.mark.parametrize("keep", [(), ("sgd",)])
def test_vocabularies_may_be_left_out(spec, tmp_path, keep):
    build_lexicon(LexiconSpec(**{name: getattr(spec, name) for name in keep}), tmp_path)
    found = names(Linker(Lexicon(tmp_path)), "{g:Cdc28p} {d:severe nausea} {s:mice}")
    assert found == [None, None, None]  # an unknown species is named, so the gene is not taken for yeast's
    assert bool(Catalogue(tmp_path).resolve("cdc28")) == bool(keep)


@pytest.mark.parametrize("content", [b"", b"<Set><DescriptorRecord>", b"just words\n", b"\xff\xfe\x00", None])
@pytest.mark.parametrize("key", ["mesh", "chebi", "hgnc", "taxonomy", "sgd"])
def test_a_bad_file_is_named(tmp_path, key, content):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=r"Cannot read the vocabulary .*bad"):
        build_lexicon(replace(LexiconSpec(), **{key: Source("", (tmp_path / "bad",))}), tmp_path / "out")


@pytest.mark.parametrize(
    ("reader", "file", "id", "name"),
    [
        (sources.read_mesh, "mesh_descriptors.tsv.gz", "MESH:D001241", "Aspirin"),
        (sources.read_mesh, "mesh_2026_headings.csv.gz", "MESH:D001241", "Aspirin"),
        (sources.read_ontology, "go_cellular_component.tsv.gz", "GO:0005634", "nucleus"),
        (sources.read_hgnc, "hgnc.tsv.gz", "NCBIGene:7157", "TP53"),
        (sources.read_ncbi_gene, "ncbi_gene_human.tsv.gz", "NCBIGene:7157", "TP53"),
        (sources.read_mgi, "mgi_mouse_genes.tsv.gz", "MGI:98834", "Trp53"),
        (sources.read_sgd, "SGD_features.tab.gz", "SGD:S000000364", "CDC28"),
        (sources.read_taxonomy, "ncbi_taxonomy.tsv.gz", "NCBITaxon:562", "Escherichia coli"),
    ],
)
def test_tabular_copies(data, reader, file, id, name):
    assert next(term for term in reader(data / "vocab" / file) if term.id == id).name == name
