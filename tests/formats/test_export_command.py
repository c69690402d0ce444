import gzip
import os
import stat
import subprocess
import sys
from importlib.resources import files

import pyarrow.parquet as pq
import pytest
from bioc import biocxml, validate
from click.testing import CliRunner

from medlode.cli import export, program
from medlode.formats import exports
from medlode.store import DatasetChanged, Snapshot
from tests.formats.reading import texts

SAMPLE = files("medlode") / "sample.jsonl"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "sample"
    command = [sys.executable, "-m", "medlode", "annotate", SAMPLE, "-o", folder, "--workers", "1"]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture
def run(dataset, monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    return lambda *arguments: CliRunner().invoke(program, ["export", str(dataset), *map(str, arguments)])


def test_the_command_offers_every_format():
    assert tuple(exports.FORMATS) == export.FORMATS


@pytest.mark.parametrize("name", ["pubtator", "bioc-xml", "bioc-json", "jsonl"])
def test_an_export_gives_back_the_input(run, name):
    assert sorted(texts(run("--format", name).stdout_bytes)) == texts(SAMPLE.read_bytes())


def test_a_gzipped_file_holds_every_mention_and_relation(run, dataset, tmp_path):
    assert run("--format", "BioC-XML", "-o", tmp_path / "new/out.xml.gz").exit_code == 0
    with gzip.open(tmp_path / "new/out.xml.gz") as file:
        collection = biocxml.load(file)
    validate(collection)
    mentions = sum(len(passage.annotations) for d in collection.documents for passage in d.passages)
    assert mentions == pq.read_table(dataset / "mentions").num_rows > 0
    assert (
        sum(len(d.relations) for d in collection.documents) == pq.read_table(dataset / "relations").num_rows
    )


def test_a_failed_export_leaves_the_earlier_one(run, tmp_path, monkeypatch):
    def changed(*_):
        raise DatasetChanged("It was updated.")

    (tmp_path / "out.xml").write_text("earlier")
    monkeypatch.setattr(Snapshot, "read", changed)
    assert run("--format", "bioc-xml", "-o", tmp_path / "out.xml").exit_code == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_named_pipe_is_written_to_and_not_replaced(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert run("--format", "chemdner-cdi", "-o", pipe).exit_code == 0
        assert b"made-up-03\t" in reader.read()
    assert stat.S_ISFIFO(pipe.stat().st_mode)
