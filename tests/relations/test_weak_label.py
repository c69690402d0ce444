"""From a table of tuples to a data set, and on to a bundle with a new relation."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.formats.relations import craven
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger

DRUGS = ("Gefitinib", "Imatinib", "Aspirin", "Rapamycin", "Tamoxifen", "Metformin")
GENES = ("EGFR", "ABL1", "PTGS1", "MTOR", "ESR1", "PRKAA1")


def medlode(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak")
    rows = "".join(f"{drug},{gene}\n" for drug, gene in zip(DRUGS, GENES, strict=True))
    (folder / "targets.csv").write_text(f"subject,object\n{rows}Zorbanib,Qxr-like factor\n")
    abstracts = [
        f"{DRUGS[n % 6]} potently inhibits {GENES[n % 6]} in cells. That was all. "
        f"{DRUGS[n % 6]} was stored apart from the {GENES[(n + 1) % 6]} protein."
        for n in range(60)
    ] + ["Surely zorbanib inhibits Qxr-like factor.", "Nothing is named here."]
    records = [json.dumps({"pmid": n + 1, "abstract": text}) for n, text in enumerate(abstracts)]
    for name in ("a.jsonl", "again.jsonl"):
        (folder / name).write_text("\n".join(records))
    inputs = (folder / "a.jsonl", folder / "again.jsonl")
    result = medlode(
        "weak-label", *inputs, "--tuples", folder / "targets.csv", "-o", folder / "set", "--workers", 1
    )
    assert result.exit_code == 0, result.output
    return folder


def test_sentences_are_labelled_once_and_folds_keep_abstracts_whole(work):
    rows = pq.read_table(work / "set" / "sentences.parquet").to_pylist()
    assert len(rows) == 181
    assert all(row["positive"] == ("inhibits" in row["text"]) for row in rows)
    assert len({(row["doc_id"], row["fold"]) for row in rows}) == 61
    for row in rows:
        name = f"{row['doc_id']}-{row['sentence']}"
        assert name in (work / "set" / f"fold{row['fold']}.files").read_text().split()
        assert (work / "set" / "pos" / name).exists() == row["positive"]


def test_terms_are_marked_and_joined_even_if_the_lexicon_lacks_them(work):
    sentence = craven.parse_sentence((work / "set" / "pos" / "61-0").read_text())
    (entry,) = sentence["tuples"]
    marked = {
        side: [(w["text"], *w["domains"]) for w in sentence["segments"][entry[side]]["words"] if w["domains"]]
        for side in ("subject_segment", "object_segment")
    }
    assert list(marked.values()) == [[("zorbanib", "CHEMICAL")], [("qxr-like_factor", "PROTEIN")]]


def test_a_dataset_gives_the_same_sentences(work, tmp_path):
    assert medlode("annotate", work / "a.jsonl", "-o", tmp_path / "dataset", "--workers", 1).exit_code == 0
    options = ("--tuples", work / "targets.csv", "--workers", 1)
    assert medlode("weak-label", tmp_path / "dataset", *options, "-o", tmp_path / "set").exit_code == 0
    order = [("doc_id", "ascending"), ("sentence", "ascending")]
    ours, theirs = (pq.read_table(x / "set" / "sentences.parquet").sort_by(order) for x in (tmp_path, work))
    assert ours == theirs


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--types", "chemical,planet"), 2, "two entity types"),
        (("--symmetric",), 2, "cannot be symmetric"),
        (("--subject", "drug", "--object", "target"), 1, "no row names the columns"),
        (("--types", "gene,chemical"), 2, "order of the table's columns"),
        (("--subject", "subject", "--object", "subject"), 1, "No sentence mentions both"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(work, tmp_path, options, status, cause):
    given = (work / "a.jsonl", "--tuples", work / "targets.csv", "-o", tmp_path / "set", "--workers", 1)
    result = medlode("weak-label", *given, *options)
    assert (result.exit_code, cause in result.output, list(tmp_path.iterdir())) == (status, True, [])


def test_an_existing_folder_is_kept(work):
    result = medlode("weak-label", work / "a.jsonl", "--tuples", work / "targets.csv", "-o", work)
    assert (result.exit_code, "already exists" in result.output) == (2, True)


RECIPE = """
[relations]
abstracts = ["a.jsonl"]
[relations.models.inhibits]
tuples = [{ path = "targets.csv" }]
[relations.models.from_parquet]
types = ["chemical", "gene"]
extractor = "phrase-hmm"
corpora = [{ path = "set" }]
[relations.models.from_layout]
types = ["chemical", "gene"]
extractor = "hierarchical-hmm"
corpora = [{ path = "set", format = "craven" }]
[relations.models.from_balanced_layout]
types = ["chemical", "gene"]
segments = true
corpora = [{ path = "set", format = "craven-equal" }]
"""


def test_new_relations_are_added_to_the_default_ones(work, tmp_path):
    (work / "recipe.toml").write_text(RECIPE)
    result = medlode("train", work / "recipe.toml", "-o", tmp_path / "bundle")
    assert result.exit_code == 0, result.output
    bundle = open_bundle(tmp_path / "bundle")
    scores = bundle.manifest["scores"]["relations"]
    assert all(
        scores[name]["f1"] > 90
        for name in ("inhibits", "from_parquet", "from_layout", "from_balanced_layout")
    )

    texts = [
        "Erlotinib potently inhibits KRAS in cells.",
        "Erlotinib was stored apart from the KRAS protein.",
    ]
    documents = pa.table(
        {"doc_id": ["1", "2"], "title": ["", "BRCA1 interacts with BARD1."], "abstract": texts}
    )
    found = {
        (x["doc_id"], x["relation"]) for x in Tagger(bundle).annotate(documents)["relations"].to_pylist()
    }
    assert found >= {("1", "inhibits"), ("1", "from_parquet"), ("2", "protein_interaction")}
    assert ("2", "inhibits") not in found
