"""Every input format but MEDLINE XML."""

import gzip
import io
import json
import re
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from Bio import Medline
from hypothesis import given, settings
from hypothesis import strategies as st

from medlode.errors import InputError
from medlode.formats import read_records
from medlode.formats.readers.fields import HEADINGS
from tests.formats.reading import read, texts

TITLE, ABSTRACT = "β-Lactams, tested.", 'They "work" at 10^5 units.'
PASSAGES = [{"infons": {"type": "title"}, "text": TITLE}, {"infons": {"type": "abstract"}, "text": ABSTRACT}]
BIOC = {"id": "12", "passages": PASSAGES}
ROW = {"PMID": 12, "Title": TITLE, "abstract": ABSTRACT}


def parquet(rows):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), stream)
    return stream.getvalue()


def jats(meta):
    return f"<article><front><article-meta>{meta}</article-meta></front><body><p>Body.</p></body></article>"


SAME_CITATION = {
    "json lines": json.dumps(ROW) + "\n\n",
    "json lines after a comment": f"# My search\n{json.dumps(ROW)}\n",
    "json array": json.dumps([ROW]),
    "indented json": json.dumps(ROW, indent=1),
    "csv": f'pmid,title,abstract\n12,"{TITLE}","{ABSTRACT.replace(chr(34), chr(34) * 2)}"\n',
    "tsv": f"My search\n\nText\tPubMed ID\tTITLE\r\n{ABSTRACT}\t12.0\t{TITLE}\r\n",
    "parquet": parquet([ROW]),
    "medline text": f'\nPMID- 12\nTI  - {TITLE}\nAB  - They "work" at \n      10^5 units.\n',
    "pubtator": f"12|t|{TITLE}\n12|a|{ABSTRACT}\n12\t0\t9\tβ-Lactams\tChemical\t-\n",
    "bioc json": json.dumps({"source": "x", "documents": [BIOC]}),
    "bioc json lines": json.dumps(BIOC) + "\n",
    "pubtator3 json": json.dumps({"PubTator3": [BIOC]}),
    "bioc xml": '<!DOCTYPE collection SYSTEM "BioC.dtd"><collection><document><id>12</id>'
    + "".join(
        f'<passage><infon key="type">{p["infons"]["type"]}</infon><text>{p["text"]}</text></passage>'
        for p in PASSAGES
    )
    + "</document></collection>",
    "jats": jats(
        f'<article-id pub-id-type="pmid">12</article-id><title-group><article-title>{TITLE}</article-title>'
        '</title-group><abstract><p>They "work" at 10<sup>5</sup> units.</p></abstract>'
    ),
}


@pytest.mark.parametrize("name", SAME_CITATION)
def test_every_format_is_recognised_however_it_is_stored(name):
    content = SAME_CITATION[name]
    forms = (
        [content]
        if isinstance(content, bytes)
        else [content.encode(e) for e in ("utf-8", "utf-8-sig", "utf-16")]
    )
    for form in forms + [gzip.compress(form) for form in forms]:
        assert texts(form) == [("12", TITLE, ABSTRACT)]
    assert read(content)[0]["pmid"] == 12


@pytest.mark.parametrize("name", ["json lines", "json array", "parquet", "bioc json", "bioc xml", "jats"])
def test_truncation(name):
    with pytest.raises(InputError, match="truncated"):
        read(SAME_CITATION[name][:-12])


def test_plain_text_is_stored_unchanged():
    text = "  10<sup>5</sup> &amp;\r\n\tNA\u2028\x00 "
    assert texts(json.dumps({"id": "a", "text": text}, ensure_ascii=False)) == [("a", "", text)]
    assert texts(f'id,text\n{"a" * 300},"{text}"\n')[0][2] == text


@pytest.mark.parametrize(
    ("ids", "doc_id", "pmid"),
    [
        ({"pmid": " 012 "}, "12", 12),
        ({"pmid": "1.2345678E+07"}, "12345678", 12345678),
        ({"pmid": "１２"}, "12", 12),
        ({"pmid": "PMC12"}, "PMC12", None),
        ({"pmid": 12.0}, "12", 12),
        ({"pmid": "PMID: 12"}, "12", 12),
        ({"pmid": "12,345,678"}, "12345678", 12345678),
        ({"pmid": 12, "id": "x"}, "12", 12),
        ({"pmid": None, "Doc_ID": "10.1/x"}, "10.1/x", None),
        ({"pmid": "NA", "id": "007"}, "007", None),
        ({"id": 12}, "12", None),
    ],
)
def test_ids(ids, doc_id, pmid):
    (row,) = read(json.dumps(ids | {"title": "T", "abstract": float("nan")}))
    assert (row["doc_id"], row["pmid"], row["abstract"], row["reason"]) == (doc_id, pmid, "", None)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"pmid": null, "title": "T"}', "no pmid"),
        (b'{"pmid": "1.23E+07", "title": "T"}', "not a whole number"),
        (b'{"pmid": "about 12", "title": "T"}', "not a whole number"),
        (b'{"pmid": "#DIV/0!", "title": "T"}', "no pmid"),
        (b'{"id": [1], "title": "T"}', "neither text nor a number"),
        (b'{"id": "a\\u001b", "title": "T"}', "control character"),
        (b'{"id": "a"}', "no title"),
        (b'{"id": "a", "abstract": ["x"]}', "not text"),
        (b'{"id": "a", "title": "\\ud800"}', "UTF-8"),
        (b'{"id": "a", "title": "caf\xe9"}', "UTF-8"),
        (b'{"id": "a", "title": ', "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"id": "a", "passages": [3]}', "BioC"),
    ],
)
def test_a_bad_line_is_one_reject(line, reason):
    good = b'{"id": "g", "text": "x"}\n'
    first, bad, last = read(good + line + b"\n" + good)
    assert reason in bad["reason"] and bad["position"] == 2
    assert first["reason"] is last["reason"] is None


@pytest.mark.parametrize(
    "content", ['{"key": 1, "body": "x"}\n', parquet([{"key": 1, "body": "x"}])], ids=range(2)
)
def test_wrong_names_are_one_message_and_not_a_reject_each(content):
    with pytest.raises(InputError, match="pmid, doc_id or id"):
        read(content)


KEYS = [*HEADINGS, "label", "name", "start_char", "end_char", "passages", "infons", "sentences", "type"]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0129-/.٣²a \ud800", max_size=10),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=20)
@given(st.lists(JSON_VALUES, min_size=5, max_size=5))
def test_a_value_of_any_type_in_any_field_gives_a_row(values):
    rows = [ROW, *(base | {key: value} for base in (ROW, BIOC) for key in KEYS for value in values)]
    assert len(read("".join(json.dumps(row) + "\n" for row in rows))) == len(rows)


def test_a_table_without_abstracts_says_so():
    content = b"PMID,Title,Journal/Book,Publication Year,Create Date,PMCID\n1,T,J,2020,2019/03/04,PMC5\n"
    messages = []
    (batch,) = read_records(io.BytesIO(content), "export.csv", messages.append)
    assert batch.schema.metadata == {b"titles_only": b"1"}
    assert len(messages) == 1 and messages[0].startswith("export.csv: it has no abstracts")
    (row,) = batch.select(["journal", "year", "entrez_date", "pmcid"]).to_pylist()
    assert list(row.values()) == ["J", 2020, date(2019, 3, 4), "PMC5"]


@pytest.mark.parametrize(
    "written",
    [
        "2019-03-30T06:00",
        "20190330",
        "3/30/2019",
        "30/03/2019",
        "30.03.2019",
        "30 Mar 2019",
        "March 30, 2019",
    ],
)
def test_dates(written):
    assert read(f"id;text;entrez_date\na;b;{written}\n")[0]["entrez_date"] == date(2019, 3, 30)


def test_an_ambiguous_date_is_not_guessed():
    messages = []
    (row,) = read("id,text,entrez_date\na,b,03/04/2019\n", messages.append)
    assert row["entrez_date"] is row["reason"] is None
    assert "'03/04/2019'" in messages[0] and "YYYY-MM-DD" in messages[0]


def test_medline_text():
    first, second, third = read(
        "PMID- 1\nDP  - 1998 Dec-1999 Jan\nTI  - One.\nLID - 10.1/a [doi]\n"
        "AB  - AIM: To see. HIV: a virus. MATERIALS AND\n      METHODS: We looked.\nRIN - J. 2001\n"
        "MH  - Asthma/*drug\n      therapy\nMH  - Humans\nEDAT- 1999/01/02 06:00\nCRDT- 1999/01/01 00:00\n"
        "PMID- 2\nBTI - A book\nOAB - English.\nOABL- eng\nTI  - Two.\n\nOWN - NLM\nTI  - No PMID.\n"
    )
    assert first["abstract"] == "To see. HIV: a virus. We looked."
    assert [tuple(part.values()) for part in first["sections"]] == [
        ("AIM", 0, 21),
        ("MATERIALS AND METHODS", 22, 32),
    ]
    assert [(term["name"], term["major"]) for term in first["mesh"]] == [("Asthma", True), ("Humans", False)]
    assert (first["year"], first["entrez_date"], first["doi"]) == (1998, date(1999, 1, 1), "10.1/a")
    assert first["retracted"] and not second["retracted"]
    assert (second["title"], second["abstract"]) == ("Two.", "English.")
    assert "no pmid" in third["reason"]


def test_medline_text_agrees_with_biopython(data):
    for path in (data / "formats/medline_text").iterdir():
        with path.open(encoding="utf-8") as lines:
            for row, expected in zip(read(path.read_bytes()), Medline.parse(lines), strict=True):
                labelled = " ".join(
                    (f"{part['label']}: " if part["label"] else "")
                    + row["abstract"][part["start_char"] : part["end_char"]]
                    for part in row["sections"]
                )
                assert (row["doc_id"], row["title"]) == (expected["PMID"], expected["TI"])
                assert (labelled or row["abstract"]).split() == expected.get("AB", "").split()


def test_a_wrapped_pubtator_line_is_a_reject_and_not_a_shorter_abstract():
    rows = read("1|t|T\n1|a|First half\nsecond half\n\nUS2|t|U\nUS2|a|\n")
    assert [(row["doc_id"], row["pmid"], bool(row["reason"])) for row in rows] == [
        ("1", 1, True),
        ("US2", None, False),
    ]


def test_only_the_abstract_of_bioc_full_text_is_read():
    kinds = [
        ("front", "TITLE"),
        ("abstract_title_1", "ABSTRACT"),
        ("abstract", "ABSTRACT"),
        ("paragraph", "INTRO"),
    ]
    passages = [
        {"infons": {"type": kind, "section_type": section, "article-id_pmc": "77"}, "text": kind}
        for kind, section in kinds
    ]
    messages = []
    (row,) = read(json.dumps([{"documents": [{"id": "77", "passages": passages}]}]), messages.append)
    assert (row["doc_id"], row["pmid"], row["title"], row["abstract"]) == ("PMC77", None, "front", "abstract")
    assert row["sections"][0]["label"] == "abstract_title_1" and "full text" in messages[0]


def test_jats():
    first, second = read(
        "<pmc-articleset>"
        + jats(
            '<article-id pub-id-type="pmc">5</article-id>'
            '<abstract abstract-type="teaser"><p>No.</p></abstract>'
            "<abstract><title>Abstract</title><sec><title>Aim:</title>"
            "<p>A<list><list-item><p>b</p></list-item></list>"
            r"</p></sec><p><tex-math>\documentclass{minimal}\begin{document}$x$\end{document}</tex-math>"
            "</p></abstract>"
        )
        + jats("")
        + "</pmc-articleset>"
    )
    assert (first["doc_id"], first["abstract"]) == ("PMC5", "A b $x$")
    assert [part["label"] for part in first["sections"]] == ["Aim", None]
    assert second["reason"] == "it has no PMID, PMCID or DOI"


def test_real_exports_are_read_whole(data):
    paths = list(data.glob("formats/*/*"))
    assert paths
    for path in paths:
        rows = read(path.read_bytes())
        assert rows and all(row["title"] and row["reason"] is None for row in rows), path
        assert all(re.fullmatch(r"(PMC)?\d+", row["doc_id"]) for row in rows), path
        assert path.suffix == ".pubtator" or all(row["year"] for row in rows), path
