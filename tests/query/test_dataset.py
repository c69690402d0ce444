import json
import subprocess
import sys

import pytest

import medlode
from medlode import schemas
from medlode.errors import MedlodeError, UsageError
from medlode.query.dataset import read_consistently
from medlode.store import DatasetChanged


@pytest.mark.parametrize("name", [name for name in schemas.TABLES if name != "concepts"])
def test_tables_have_their_schemas(dataset, name):
    assert dataset.table(name).schema == schemas.TABLES[name]
    assert len(dataset.table(name)) == sum(map(len, dataset.scan(name)))
    assert len(dataset.table(name, doc_ids=[])) == 0


def test_some_columns_of_some_documents(dataset, sql):
    assert len(dataset) == sql("SELECT count(*) FROM documents")[0][0]
    assert dataset.table("documents", ["year"], doc_ids=[100001, "none"]).to_pylist() == [{"year": 2001}]
    assert dataset.table("entity_index", ["doc_id"], doc_ids=100001)["doc_id"].unique().to_pylist() == [
        "100001"
    ]
    with pytest.raises(UsageError, match="no column 'yr'"):
        dataset.table("documents", ["yr"])


@pytest.mark.parametrize("typed", [100001, "PMID: 100001", "https://pubmed.ncbi.nlm.nih.gov/100001/"])
def test_a_document_has_all_its_mentions(dataset, sql, typed):
    document = dataset.document(typed)
    assert len(document.mentions) == sql("SELECT count(*) FROM mentions WHERE doc_id = '100001'")[0][0]
    assert document.mentions[0].name == "Cyclosporine"


def test_no_dataset(tmp_path):
    with pytest.raises(MedlodeError, match="no dataset"):
        medlode.Dataset(tmp_path)


def test_a_read_that_an_update_overtakes_starts_again(papers):
    snapshots = []

    def read(snapshot):
        snapshots.append(snapshot)
        if len(snapshots) == 1:
            raise DatasetChanged("updated")
        return snapshot

    assert read_consistently(papers, read) is snapshots[1] is not snapshots[0]


def test_show(run, papers):
    text = run("show", papers, 100001).stdout
    assert "RESULTS\nWe gave cyclosporine." in text
    assert "MESH:D016572" in text
    assert run("show", papers, 300003).stdout.startswith("RETRACTED")
    assert json.loads(run("show", papers, 100001, "--json").stdout)["entrez_date"] == "2001-03-01"
    missing = run("show", papers, 5)
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "holds no document '5'" in missing.stderr
    assert "holds no document" in run("show", papers, "\udcff").stderr


@pytest.mark.parametrize("command", [("show", 800008), ("search", "heparin")])
def test_a_text_cannot_command_the_terminal(run, papers, command):
    text = run(command[0], papers, command[1], color=True).stdout
    assert "\x1b[36m" in text
    assert "\x1b[2J" not in text
    assert "[red]x[/red]" in text


def test_search_and_show_import_nothing_heavy(papers):
    code = f"""
import sys
from medlode.cli import program
for arguments in (["search", {str(papers)!r}, "stroke"], ["show", {str(papers)!r}, "100001"]):
    program(arguments, standalone_mode=False)
sys.exit(str({{"numba", "pandas", "apache_beam", "smart_open", "pyarrow.dataset"}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.endswith(
        "set()\n"
    )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("search DATASET cyclosporin", "cyclosporine"),
        ("tag --types gene,d", "gene,disease"),
        ("rela", "relations"),
    ],
)
def test_shell_completion(run, papers, typed, expected):
    words = f"medlode {typed.replace('DATASET', str(papers))}"
    environment = {
        "_MEDLODE_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert run(env=environment, prog_name="medlode").stdout == f"plain,{expected}\n"
