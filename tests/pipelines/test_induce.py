import json
import random
import shutil

import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.models.words.files import read_paths, read_vectors

SLOTS = (
    "Aspirin Heparin Insulin Morphine",
    "blocks raises lowers",
    "the",
    "renal hepatic",
    "uptake flux",
    "today",
)
SMALL = ("--clusters", 6, "--dimensions", 8)


def run(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def rows():
    choose = random.Random(0).choice
    sentences = [" ".join(choose(slot.split()) for slot in SLOTS) + "." for _ in range(600)]
    return [
        {"pmid": 1 + 700 * at, "title": "Short note.", "abstract": " ".join(sentences[2 * at : 2 * at + 2])}
        for at in range(300)
    ]


@pytest.fixture(scope="module")
def induced(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("induce")
    source = write(folder / "all.jsonl", [*rows, {"title": "A record with no id at all."}])
    result = run("induce", source, "-o", folder / "words", *SMALL, "--workers", 1)
    assert result.exit_code == 0, result.output
    return folder / "words", result


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_words_that_fill_one_slot_share_a_cluster(induced):
    words, paths, counts = read_paths(induced[0] / "paths-6.txt")
    path = dict(zip(words.to_pylist(), paths.to_pylist(), strict=True))
    assert [len({path[word] for word in slot.lower().split()}) for slot in SLOTS] == [1] * 6
    assert len(set(path.values())) == 6 and "short" not in path
    assert counts.sum() == 600 * 7


def test_the_files_and_the_summary(induced):
    folder, result = induced
    vectors = read_vectors(folder / "vectors-8.txt")
    assert vectors.words == read_paths(folder / "paths-6.txt").words and vectors.values.shape == (14, 8)
    assert sorted(result.stdout.splitlines()) == sorted(map(str, folder.iterdir()))
    assert "Left out 1 record" in result.stderr and "14 words from 4,200 tokens" in result.stderr


def test_files_a_dataset_and_a_corpus_give_what_one_file_gives(induced, rows, tmp_path):
    assert run("annotate", write(tmp_path / "a.jsonl", rows[:150]), "-o", tmp_path / "dataset").exit_code == 0
    corpus = tmp_path / "corpus.pubtator"
    corpus.write_text(
        "".join("{pmid}|t|{title}\n{pmid}|a|{abstract}\n\n".format(**row) for row in rows[250:])
    )
    inputs = (write(tmp_path / "b.jsonl", rows[249:149:-1]), tmp_path / "dataset", "--corpus", corpus)
    result = run(
        "induce", *inputs, "-o", tmp_path / "words", *SMALL, "--workers", 2, "--scratch", tmp_path / "s"
    )
    assert result.exit_code == 0, result.output
    assert contents(tmp_path / "words") == contents(induced[0])
    assert not list((tmp_path / "s").iterdir())


def test_the_seed_changes_the_vectors(induced, rows, tmp_path):
    run("induce", write(tmp_path / "a.jsonl", rows), "-o", tmp_path / "words", "--dimensions", 8, "--seed", 1)
    [(name, vectors)] = contents(tmp_path / "words").items()
    assert vectors != contents(induced[0])[name]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "no text to learn from"),
        (("missing.xml",), 2, "no input file"),
        (("a.jsonl",), 2, "has 14 words"),
        (("a.jsonl", "--min-tokens", 50), 2, "has 0 words"),
        (("a.jsonl", "--runner", "FlinkRunner"), 2, "--scratch"),
        (("a.jsonl", "cut.xml.gz"), 1, "cut.xml.gz"),
    ],
)
def test_a_mistake_is_named_and_earlier_files_stay(
    induced, rows, tmp_path, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", rows)
    (tmp_path / "cut.xml.gz").write_bytes(b"\x1f\x8b\x08\x00")
    shutil.copytree(induced[0], "words")
    result = run("induce", *arguments, "-o", "words")
    assert result.exit_code == status and message in result.stderr
    assert contents(tmp_path / "words") == contents(induced[0])
