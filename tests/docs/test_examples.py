"""Runs the `sh`, `python` and `sql` blocks of the user's guides, in order, in one folder."""

import json
import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from docs import make_commands

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"^```(sh|python|sql)\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"
    return result.stdout


def run_page(page, folder):
    """What the page prints. Each of its queries has to find something."""
    output, program = "", ""
    for language, code in blocks(page):
        if language == "sh":
            output += run(["sh", "-ec", code], folder)
        else:
            program += code if language == "python" else f"assert db.sql({code!r}).fetchall(), {code!r}\n"
    return output + (run([sys.executable, "-c", program], folder) if program else "")


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder and output of someone who followed the tutorial, with the sample as their PubMed export."""
    folder = tmp_path_factory.mktemp("tutorial")
    rows = map(json.loads, (files("medlode") / "sample.jsonl").read_text().splitlines())
    records = (
        f"PMID- {pmid}\nDP  - {row['year']}\nTI  - {row['title']}\nAB  - {row['abstract']}\n"
        for pmid, row in enumerate(rows, 9001)
    )
    (folder / "citations.nbib").write_text("\n".join(records))
    return folder, run_page("tutorial.md", folder)


def test_tutorial(tutorial):
    folder, output = tutorial
    assert output.count("Aspirin-induced asthma is associated") >= 3
    assert "chemical_induces_disease  Asthma" in output
    assert "Aspirin" in (folder / "papers.html").read_text()


def test_cookbook(tutorial):
    assert "MESH:D002945" in run_page("cookbook.md", tutorial[0])
    assert "9003" in (tutorial[0] / "pmids.txt").read_text().split()


def test_python(tutorial):
    assert "Cisplatin chemical MESH:D002945 0" in run_page("python.md", tutorial[0])
    assert sorted((tutorial[0] / "chemicals.tsv").read_text().splitlines()) == ["Aspirin\t2", "Warfarin\t1"]


def test_the_command_reference_is_current():
    assert make_commands.PAGE.read_text() == make_commands.page(), "run `python -m docs.make_commands`"


def test_every_command_has_examples():
    sections = make_commands.page().split("\n## ")[3:]
    assert len(sections) == 16
    assert all(f"Examples:\n\n```\nmedlode {section.split()[0]} " in section for section in sections)
