"""The default bundle's relations, on made-up text."""

import pyarrow as pa
import pytest

from medlode import schemas
from medlode.models.tagger import Tagger

STATED = [
    ("BRCA1 interacts with BARD1.", "protein_interaction", {"BRCA1", "BARD1"}),
    ("MDM2 binds p53 and promotes its degradation.", "protein_interaction", {"MDM2", "p53"}),
    ("RAD51 and BRCA2 form a complex.", "protein_interaction", {"RAD51", "BRCA2"}),
    ("We show that TP53 localizes to the nucleus.", "subcellular_localization", {"TP53", "nucleus"}),
    ("PINK1 is a mitochondrial protein.", "subcellular_localization", {"PINK1", "mitochondrial"}),
    ("Mutations in CFTR cause cystic fibrosis.", "disease_association", {"CFTR", "cystic fibrosis"}),
    ("BRCA1 is associated with breast cancer.", "disease_association", {"BRCA1", "breast cancer"}),
    (
        "Cisplatin-induced nephrotoxicity in rats.",
        "chemical_induces_disease",
        {"Cisplatin", "nephrotoxicity"},
    ),
    ("Haloperidol caused catalepsy in mice.", "chemical_induces_disease", {"Haloperidol", "catalepsy"}),
]
NOT_STATED = [
    "BRCA1 does not interact with BARD1.",
    "We measured BRCA1, BARD1, TP53 and EGFR.",
    "Epidermal growth factor receptor (EGFR) binds the antibody.",
    "TP53 binds TP53.",
    "miR-21 directly binds to PTEN.",
    "TP53 was not found in the nucleus.",
    "We found no association between BRCA1 and asthma.",
    "Haloperidol did not cause catalepsy.",
    "Metformin is an effective treatment for diabetes.",
    "Aspirin, asthma, BRCA1, nucleus, TP53.",
    "",
]


def batch(texts):
    return pa.table(
        {"doc_id": list(map(str, range(len(texts)))), "title": [""] * len(texts), "abstract": texts}
    )


def relations(tagger, texts):
    return tagger.annotate(batch(texts))["relations"]


@pytest.mark.parametrize(("text", "relation", "names"), STATED)
def test_stated_relations(tagger, text, relation, names):
    (row,) = relations(tagger, [text]).to_pylist()
    assert (row["relation"], {row["subject_text"], row["object_text"]}) == (relation, names)
    for side in ("subject", "object"):
        assert text[row[f"{side}_start_char"] : row[f"{side}_end_char"]] == row[f"{side}_text"]
    assert 0 < row["confidence"] == round(row["confidence"], 4) <= 1


@pytest.mark.parametrize("text", NOT_STATED)
def test_what_is_no_relation(tagger, text):
    assert relations(tagger, [text]).to_pylist() == []


def test_an_interaction_is_stored_once(tagger):
    (row,) = relations(tagger, ["BRCA1 interacts with BARD1. BARD1 binds to BRCA1."]).to_pylist()
    assert row["subject"] < row["object"]


def test_rows_do_not_depend_on_the_batch(tagger):
    texts = [text for text, *_ in STATED] + NOT_STATED
    texts += [" ".join(texts[start::3]) for start in range(3)]
    alone = pa.concat_tables(relations(tagger, [text]) for text in texts)
    assert relations(tagger, texts).drop_columns("doc_id") == alone.drop_columns("doc_id")


def test_an_empty_batch_and_a_subset_of_types(tagger):
    assert tagger.annotate(batch([""]).slice(0, 0))["relations"] == schemas.RELATIONS.empty_table()
    found = relations(Tagger(tagger.bundle, ["gene"]), [text for text, *_ in STATED])
    assert set(found["relation"].to_pylist()) == {"protein_interaction"}
