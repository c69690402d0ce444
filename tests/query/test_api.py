import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medlode
from medlode.cli import tag, terminal
from medlode.errors import UsageError
from medlode.query import api
from medlode.query.documents import Mention
from medlode.query.highlight import concept_url, document_url, pieces

TEXT = "𝛂 Cisplatin induced nephrotoxicity in rats."


@pytest.fixture(scope="module")
def tagger():
    return medlode.load()


def test_one_string(tagger):
    document = tagger(TEXT)
    assert [(m.type, TEXT[m.start_char : m.end_char]) for m in document.mentions] == [
        ("chemical", "Cisplatin"),
        ("disease", "nephrotoxicity"),
        ("species", "rats"),
    ]
    assert [row.relation for row in document.relations] == ["chemical_induces_disease"]
    assert "MESH:D002945" in document._repr_html_()


def test_many_texts_keep_their_order_and_ids_whatever_the_batches(tagger, monkeypatch):
    texts = [
        TEXT,
        "",
        {"PMID": 7, "title": "Aspirin"},
        {"id": 7, "text": TEXT},
        None,
        "We (\ud800) gave aspirin.",
    ]
    documents = tagger.tag(iter(texts))
    assert [(d.doc_id, len(d.mentions)) for d in documents] == list(
        zip("017745", [3, 0, 1, 3, 0, 1], strict=True)
    )
    monkeypatch.setattr(api, "_BATCH_ROWS", 2)
    assert tagger.tag(texts) == documents
    assert tagger.tables(texts)["mentions"]["doc_id"].to_pylist() == list("00077775")
    assert tagger.tag([]) == []
    assert len(tagger.tables([])["relations"]) == 0


def test_a_data_frames_column_but_not_the_frame(tagger):
    frame = pd.DataFrame({"abstract": [TEXT, None]})
    assert [len(document.mentions) for document in tagger(frame["abstract"])] == [3, 0]
    for wrong in (frame, b"bytes", [3]):
        with pytest.raises(TypeError):
            tagger(wrong)


def test_the_tagger_agrees_with_the_dataset(tagger, dataset):
    stored = dataset.document("made-up-02")
    assert tagger({"title": stored.title, "abstract": stored.abstract}).annotations() == stored.annotations()


def test_types_and_names(tmp_path):
    (tmp_path / "names.tsv").write_text("name\ttype\tid\nblue powder\tchemical\tLAB:1\n")
    tagger = medlode.load(types="Chemical", names=tmp_path / "names.tsv")
    assert [(m.concept_id, m.confidence) for m in tagger("Rats ate blue powder.").mentions] == [
        ("LAB:1", None)
    ]
    with pytest.raises(UsageError, match="plant"):
        medlode.load(types=["plant"])


def test_a_text_stays_text_in_a_notebook(tagger):
    html = tagger(["<img src=x onerror=alert(1)> aspirin"])._repr_html_()
    assert "<img" not in html
    assert "&lt;img" in html


def test_the_command_gives_a_line_for_each_line(run):
    result = run("tag", input=f"\ufeff{TEXT}\r\n\r\n".encode() + b"We (\xff) gave aspirin.")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["text"], len(row["mentions"])) for row in rows] == [
        (TEXT, 3),
        ("", 0),
        ("We (\ufffd) gave aspirin.", 1),
    ]
    assert "\x1b[36m\x1b[1mCisplatin" in run("tag", "--no-json", TEXT, color=True).stdout


@given(st.lists(st.text("aé𝛂 ")), st.integers(1, 9))
def test_lines_survive_any_chunking(lines, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tag, "_CHUNK", size)
        stream = io.BytesIO("".join(f"{line}\n" for line in lines).encode())
        assert [line for batch in tag._waiting_lines(stream) for line in batch] == lines


def mention(start, end):
    return Mention("", "gene", None, "abstract", start, end, 0, None, "", "")


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 8)), max_size=5), st.integers(0, 5))
def test_each_character_takes_the_shortest_mention_over_it(spans, first):
    text, mentions = "abcdefghijklmnopqrst", [mention(start, start + size) for start, size in spans]
    runs = list(pieces(text, mentions, first, 15))
    assert "".join(run for run, _ in runs) == text[first:15]
    for run, chosen in runs:
        for at in map(text.index, run):
            sizes = [m.end_char - m.start_char for m in mentions if m.start_char <= at < m.end_char]
            assert (chosen and chosen.end_char - chosen.start_char) == min(sizes, default=None)


def test_a_terminal_gets_whole_words_on_each_line(monkeypatch):
    import click

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "23")
    text = "one two three four five six seven " + "x" * 30 + " end"
    lines = click.unstyle(terminal.coloured(pieces(text, [mention(14, 27)]), indent="  ")).split("\n")
    assert lines == ["  one two three four", "  five six seven", "  " + "x" * 30, "  end"]


def test_links_go_only_to_known_places():
    assert concept_url("NCBIGene:7157") == "https://www.ncbi.nlm.nih.gov/gene/7157"
    assert concept_url("javascript:alert(1)") is document_url("javascript:alert(1)") is None
    assert document_url('10.1/a"b') == "https://doi.org/10.1/a%22b"
