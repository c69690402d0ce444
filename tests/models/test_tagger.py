import os
import subprocess
import sys

import pyarrow as pa
import pytest

from medlode.errors import UsageError
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger, packed_weights
from medlode.schemas import TABLES
from tests.made_up import random_documents, table_of


@pytest.fixture(scope="module")
def tagger():
    return Tagger(open_bundle())


def found(tagger, text):
    return [
        (row["text"], row["type"], row["concept_id"])
        for row in tagger.annotate(table_of([text]))["mentions"].to_pylist()
    ]


def test_five_types_are_found_and_linked(tagger):
    assert found(tagger, "Aspirin eased asthma in human volunteers, and TP53 stayed in the nucleus.") == [
        ("Aspirin", "chemical", "MESH:D001241"),
        ("asthma", "disease", "MESH:D001249"),
        ("human", "species", "NCBITaxon:9606"),
        ("TP53", "gene", "NCBIGene:7157"),
        ("nucleus", "location", "GO:0005634"),
    ]


@pytest.mark.parametrize(
    ("long_form", "type"),
    [("pulmonary arterial hypertension", "disease"), ("phenylalanine hydroxylase", "gene")],
)
def test_a_short_form_means_what_its_document_says(tagger, long_form, type):
    mentions = found(
        tagger, f"We studied {long_form} (PAH). Then PAH was assessed. Exposure to PAH was rare."
    )
    (meaning,) = [mention[1:] for mention in mentions if mention[0] == long_form]
    assert meaning[0] == type
    assert [mention[1:] for mention in mentions if mention[0] == "PAH"] == [meaning] * 3


def test_a_short_form_of_two_letters_follows_its_long_form_too(tagger):
    mentions = found(tagger, "Striatal dopamine (DA) was depleted. DA release fell.")
    assert mentions == [(text, "chemical", "MESH:D004298") for text in ("dopamine", "DA", "DA")]


def test_a_short_form_of_something_else_is_no_entity(tagger):
    mentions = found(
        tagger, "We used a clinical assessment tool (CAT). CAT expression was scored, and CAT rose."
    )
    assert [mention for mention in mentions if mention[0] == "CAT"] == []


def test_rows_have_the_schemas_and_select_their_text(tagger):
    documents = random_documents(300)
    tables, rows = tagger.annotate(documents), documents.to_pylist()
    for name in ("mentions", "doc_entities", "entity_index", "relations"):
        assert tables[name].schema == TABLES[name]
        assert len(tables[name])
    for mention in tables["mentions"].to_pylist():
        passage = rows[int(mention["doc_id"])][mention["passage"]]
        assert passage[mention["start_char"] : mention["end_char"]] == mention["text"]
        assert 0 < mention["confidence"] <= 1


def test_batching_changes_no_row(tagger):
    documents = random_documents(120, seed=1)
    whole = tagger.annotate(documents)
    fresh = Tagger(tagger.bundle, weights=packed_weights(tagger.bundle))
    parts = [
        fresh.annotate(documents.slice(start, size)) for start, size in ((0, 1), (1, 0), (1, 50), (51, 69))
    ]
    for name in ("mentions", "doc_entities", "relations"):
        assert pa.concat_tables(part[name] for part in parts) == whole[name]


def test_asking_for_some_types_keeps_just_their_mentions(tagger):
    documents = random_documents(60)
    everything = tagger.annotate(documents)["mentions"].to_pylist()
    some = Tagger(tagger.bundle, "Genes, chemical").annotate(documents)["mentions"].to_pylist()
    assert some == [row for row in everything if row["type"] in ("gene", "chemical")] != everything
    with pytest.raises(UsageError, match="no type 'drug'"):
        Tagger(tagger.bundle, ["drug"])


def test_kernels_stay_within_their_arrays(tmp_path):
    script = """
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from tests.made_up import random_documents, table_of
tagger = Tagger(open_bundle())
edges = [table_of([]), table_of([""]), table_of(["a (A", "("])]
for documents in edges + [random_documents(100, seed) for seed in range(10)]:
    count = len(tagger.annotate(documents)["mentions"])
print(count)
"""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=checked)) > 100
