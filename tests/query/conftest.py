"""One small dataset from the real job and model: the made-up sample, and citations made for these tests."""

import json
import subprocess
import sys
from importlib.resources import files

import duckdb
import pandas  # noqa: F401  (Arrow should meet pandas before a command that runs in this process hides it)
import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.query.dataset import Dataset

MARKUP = '<script>document.title="run"</script> [red]x[/red] \x1b[2J {{ 7 * 7 }}'
HARM = "Cisplatin induced nephrotoxicity in rats."
CITATIONS = [
    # pmid, year, entry date, title, abstract
    (
        100001,
        2001,
        "2001-03-01",
        "Cyclosporine in stroke.",
        "We gave cyclosporine. Cyclosporine prevented stroke in patients.",
    ),
    (
        200002,
        2010,
        "2010-06-30",
        "A survey.",
        "Patients had diabetes and hypertension. A few took cyclosporine.",
    ),
    (300003, 2020, "2020-12-31", "Retracted: Cyclosporine for all.", "Cyclosporine prevented stroke."),
    (400004, 2021, "2021-01-01", "Tamoxifen.", "Tamoxifen was given to women with breast cancer."),
    (450004, 2021, "2021-01-01", "A clinic.", "Patients had tuberculosis (TB). TB was treated."),
    (500005, 2015, "2015-01-01", "A first dose.", HARM),
    (600006, 2016, "2016-01-01", "A second dose.", HARM),
    (700007, 2017, "2017-01-01", "Retracted: A third dose.", HARM),
    (800008, 2018, "2018-01-01", f"Heparin {MARKUP}", f"Heparin was given to 𝛂 patients. {MARKUP}"),
]


def _article(pmid, year, entered, title, abstract):
    from xml.sax.saxutils import escape

    y, m, d = entered.split("-")
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><Journal><JournalIssue><PubDate><Year>{year}"
        f"</Year></PubDate></JournalIssue></Journal><ArticleTitle>{escape(title)}</ArticleTitle><Abstract>"
        f'<AbstractText Label="AIM">We looked.</AbstractText><AbstractText Label="RESULTS">{escape(abstract)}'
        "</AbstractText></Abstract></Article></MedlineCitation><PubmedData><History>"
        '<PubMedPubDate PubStatus="entrez">'
        f"<Year>{y}</Year><Month>{m}</Month><Day>{d}</Day></PubMedPubDate></History></PubmedData></PubmedArticle>"
    )


@pytest.fixture(scope="session")
def papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    *articles, (pmid, year, _, title, abstract) = CITATIONS
    xml = "".join(_article(*citation) for citation in articles)
    (folder / "a.xml").write_text(f"<PubmedArticleSet>{xml}</PubmedArticleSet>")
    (folder / "b.jsonl").write_text(
        json.dumps({"pmid": pmid, "year": year, "title": title, "abstract": abstract})
    )
    inputs = [folder / "a.xml", folder / "b.jsonl", files("medlode") / "sample.jsonl"]
    command = [
        sys.executable,
        "-m",
        "medlode",
        "annotate",
        *inputs,
        "-o",
        folder / "papers",
        "--workers",
        "1",
    ]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "papers"


@pytest.fixture(scope="session")
def dataset(papers):
    return Dataset(papers)


@pytest.fixture(scope="session")
def sql(papers):
    """Answers from DuckDB, which shares no code with ours."""
    connection = duckdb.connect()
    for table in ("documents", "mentions", "doc_entities", "relations", "concepts"):
        connection.execute(f"CREATE VIEW {table} AS FROM '{papers}/{table}/*.parquet'")
    return lambda query, *values: connection.execute(query, values).fetchall()


@pytest.fixture
def run(monkeypatch):
    """Runs a command in this process."""
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    return lambda *arguments, **options: CliRunner().invoke(program, list(map(str, arguments)), **options)
