import json

import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.labelled import LabelledDocument
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from medlode.models.training.entities import EntitiesSpec, divide
from medlode.models.training.toml import parse_toml
from tests.made_up import cell_line_documents, table_of, write_pubtator

CELL_LINES = '[entities.cell_line]\ntraining = { path = "train.txt", labels = ["CellLine"] }\n'


def run(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


def train(folder, recipe, name="bundle", documents=40):
    write_pubtator(folder / "train.txt", cell_line_documents(documents))
    (folder / "recipe.toml").write_text(recipe)
    return run("train", folder / "recipe.toml", "-o", folder / name)


def test_a_user_trains_and_scores_a_type_of_their_own(tmp_path):
    result = train(tmp_path, "crf = { iterations = 20 }\n" + CELL_LINES)
    assert json.loads(result.stdout)["entities/cell_line"]["development"]["cem"]["f1"] > 90
    bundle = open_bundle(tmp_path / "bundle")
    assert bundle.types == ("cell_line",)
    assert (bundle.path / "recipe.toml").read_text().endswith(CELL_LINES)

    held_out = cell_line_documents(20, seed=1)
    held_out[0].labels.pop(0)
    corpus = write_pubtator(tmp_path / "test.txt", held_out)
    options = ("--model", bundle.path, "--type", "cell_line", "--labels", "CellLine", "--errors", 1)
    report = json.loads(run("evaluate", corpus, *options, "--json").stdout)
    score = report["scores"]["cell_line"]["cem"]
    assert 90 < score["f1_interval"][0] < score["f1"] < 100
    assert [error["kind"] for error in report["errors"]] == ["wrong"]
    assert f"[[{report['errors'][0]['text']}]] cells" in run("evaluate", corpus, *options).stdout
    assert "its labels: CellLine" in run("evaluate", corpus).stderr


def test_training_is_seeded_and_can_keep_the_default_types(tmp_path):
    recipe = 'keep = ["chemical"]\ncrf = { trainer = "adagrad", iterations = 4, c2 = 1 }\n' + CELL_LINES
    for name in ("first", "second"):
        assert train(tmp_path, recipe, name).exit_code == 0
    first, second = open_bundle(tmp_path / "first"), open_bundle(tmp_path / "second")
    assert first.digest == second.digest
    mentions = Tagger(first).annotate(table_of(["We cultured KZM-4 cells with aspirin."]))["mentions"]
    assert mentions.select(["text", "type"]).to_pydict() == {
        "text": ["KZM-4", "aspirin"],
        "type": ["cell_line", "chemical"],
    }


def test_enough_development_data_gives_a_second_pass(tmp_path):
    recipe = 'refit = false\ncrf = { trainer = "adagrad", iterations = 2, c2 = 1 }\n' + CELL_LINES
    result = train(tmp_path, recipe.replace('"] }', '"], hold_out = 0.9 }'), documents=900)
    assert json.loads(result.stdout)["entities/cell_line"]["development"]["cem"]["f1"] > 95
    assert Tagger(open_bundle(tmp_path / "bundle")).recogniser.models["cell_line"].network


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("[features]\nwindw = 2", "unknown key 'features.windw'; did you mean 'window'?"),
        ('[features]\nwindow = "two"', "'features.window' is 'two'; make it a whole number"),
        ('[features]\ngroups = ["words"]', "no feature group 'words'"),
        ('[crf]\nscheme = "IO"', "choose BIO or BIOES"),
        ("[crf]\norder = 3", "choose 1 or 2"),
        ("[entities.drug]", "lacks 'entities.drug.training'"),
        ('[entities."../up"]\ntraining = "train.txt"', "cannot name an entity type"),
        ('[entities.drug]\ntraining = "train.txt"', "no label for 'drug' (its labels: CellLine)"),
        ('features = { groups = ["vectors"] }\n' + CELL_LINES, "'vectors' lacks its data"),
        ('keep = ["gene"]\nfeatures = { window = 1 }\n' + CELL_LINES, "trained on other features"),
        ("window = = 2", "not valid TOML"),
    ],
)
def test_a_wrong_recipe_gets_one_sentence_and_leaves_nothing(tmp_path, recipe, message):
    result = train(tmp_path, recipe)
    assert result.exit_code == 2
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["recipe.toml", "train.txt"]


def test_an_existing_folder_is_not_overwritten(tmp_path):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle" / "notes.txt").write_text("mine")
    assert "already exists" in train(tmp_path, CELL_LINES).stderr
    assert (tmp_path / "bundle" / "notes.txt").read_text() == "mine"


def test_a_test_document_is_dropped_under_any_id(tmp_path):
    documents = cell_line_documents(30)
    write_pubtator(tmp_path / "train.txt", documents)
    write_pubtator(
        tmp_path / "test.txt", [LabelledDocument("other", documents[3].title, documents[3].abstract)]
    )
    spec = parse_toml(EntitiesSpec, 'exclude = "test.txt"\n' + CELL_LINES, tmp_path)
    first, development, final = (
        {example.document.doc_id for example in part} for part in divide(spec)["cell_line"]
    )
    assert first.isdisjoint(development)
    assert first | development == final == {document.doc_id for document in documents} - {documents[3].doc_id}
