import gzip
import io
import random
from datetime import date

import pytest
from lxml import etree

from medlode.errors import InputError
from medlode.formats import read_records
from medlode.formats.xml import document
from medlode.schemas import RECORDS
from tests.formats import reference
from tests.formats.reading import article, article_set, read, texts

MATH = '<m:math xmlns:m="http://www.w3.org/1998/Math/MathML">{}</m:math>'


def one(*args, **kwargs):
    (row,) = read(article_set(article(*args, **kwargs)))
    return row


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("C<sub>60</sub> and Ca<sup>2+</sup> in CD4<sup>+</sup>", "C60 and Ca2+ in CD4+"),
        ("10<sup>5</sup>, 10<sup>−3</sup>, 10<sup><i>7</i></sup>", "10^5, 10^−3, 10^7"),
        ("10<sup>-</sup><sup>1</sup><sup>2</sup> on the 5<sup>th</sup>", "10^-12 on the 5th"),
        ("in 2019 <sup>18</sup>F, SO<sub>4</sub><sup>2-</sup>", "in 2019 18F, SO4^2-"),
        (MATH.format("<m:msup><m:mn>10</m:mn> <m:mrow><m:mn>5</m:mn></m:mrow></m:msup>"), "10^5"),
        (MATH.format("<m:msub><m:mi>T</m:mi><m:mn>2</m:mn></m:msub><m:mspace/>"), "T2"),
        ("<i>" * 500 + "deep" + "</i>" * 500, "deep"),
        ("α\u2009β 𝛼 &#x1D6FC; &#946; &#8201;&lt;&amp;&quot;", 'α\u2009β 𝛼 𝛼 β \u2009<&"'),
        ("\n    one\r\n\t  <i>\n  two</i>  three\n  ", "one two  three"),
        ("a<!-- <b> -->b<?pi > ?>c<![CDATA[<i>&amp;]]]>", "abc<i>&amp;]"),
        ('<i title=\'>"\' lang = "a&amp;b" >x</i >', "x"),
    ],
)
def test_text(markup, expected):
    assert one(title=markup)["title"] == expected


def test_sections_are_joined_and_labels_set_apart():
    row = one(
        inside='<Abstract><AbstractText Label="AIM &amp; SCOPE">𝛼 rays.</AbstractText>'
        '<AbstractText Label="NONE"> </AbstractText><AbstractText>More.</AbstractText>'
        "<CopyrightInformation>Ours.</CopyrightInformation></Abstract>"
    )
    assert row["abstract"] == "𝛼 rays. More."
    assert [tuple(section.values()) for section in row["sections"]] == [("AIM & SCOPE", 0, 7), (None, 8, 13)]


def test_an_english_other_abstract_stands_in():
    others = (
        '<OtherAbstract Language="ger"><AbstractText>Deutsch.</AbstractText></OtherAbstract>'
        "<OtherAbstract><AbstractText>English.</AbstractText></OtherAbstract>"
    )
    own = "<Abstract><AbstractText>Own.</AbstractText></Abstract>"
    rows = read(article_set(article(1, citation=others), article(2, inside=own, citation=others), article(3)))
    assert [row["abstract"] for row in rows] == ["English.", "Own.", ""]


def test_ids_are_the_citations_own():
    row = one(
        7,
        citation='<CommentsCorrectionsList><CommentsCorrections RefType="Cites"><PMID>8</PMID>'
        "</CommentsCorrections></CommentsCorrectionsList>",
        data='<ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.1/other</ArticleId>'
        '</ArticleIdList></Reference></ReferenceList><ArticleIdList><ArticleId IdType="pmc">PMC9</ArticleId>'
        "</ArticleIdList>",
    )
    assert (row["doc_id"], row["pmid"], row["doi"], row["pmcid"]) == ("7", 7, None, "PMC9")


@pytest.mark.parametrize(
    ("published", "year"),
    [
        ("<Year>2001</Year>", 2001),
        ("<MedlineDate>Summer 2017</MedlineDate>", 2017),
        ("<MedlineDate>1998 Dec-1999 Jan</MedlineDate>", 1998),
        ("<MedlineDate>Spring</MedlineDate>", None),
    ],
)
def test_year(published, year):
    assert (
        one(inside=f"<Journal><JournalIssue><PubDate>{published}</PubDate></JournalIssue></Journal>")["year"]
        == year
    )


@pytest.mark.parametrize(("day", "expected"), [(29, date(2020, 2, 29)), (30, None), (0, None), ("x", None)])
def test_entrez_date(day, expected):
    entry = f'<PubMedPubDate PubStatus="entrez"><Year>2020</Year><Month>02</Month><Day>{day}</Day>'
    entry += "</PubMedPubDate>"
    assert one(data=f"<History>{entry}</History>")["entrez_date"] == expected


def test_retractions():
    link = '<CommentsCorrectionsList><CommentsCorrections RefType="{}"/></CommentsCorrectionsList>'
    kind = (
        "<PublicationTypeList><PublicationType>Retracted Publication</PublicationType></PublicationTypeList>"
    )
    retracted = [article(title="Retracted: X"), article(title="WITHDRAWN: X"), article(inside=kind)]
    others = [article(citation=link.format("RetractionOf")), article(title="Retracted papers: a review")]
    rows = read(article_set(*retracted, article(citation=link.format("RetractionIn")), *others))
    assert [row["retracted"] for row in rows] == [True] * 4 + [False] * 2


def test_books_deletions_and_rejects_keep_their_positions():
    book = "<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Book</BookTitle></Book>{}"
    book += "</BookDocument></PubmedBookArticle>"
    rows = read(
        article_set(
            book.format(""),
            book.format("<ArticleTitle>Chapter</ArticleTitle>"),
            "<PubmedArticle/>",
            article("x1"),
            article(3).replace('"1"', '"two"'),
            '<DeleteCitation><PMID Version="2">4</PMID><PMID>?</PMID></DeleteCitation>',
        )
    )
    assert [(r["position"], r["doc_id"], r["title"][:7], r["deleted"], bool(r["reason"])) for r in rows] == [
        (1, "2", "Book", False, False),
        (2, "2", "Chapter", False, False),
        (3, None, "", False, True),
        (4, "x1", "A title", False, True),
        (5, "3", "A title", False, True),
        (6, "4", "", True, False),
        (7, "?", "", False, True),
    ]
    assert rows[5]["version"] == 2


def test_older_sets_prefixes_and_joined_files():
    older = "<MedlineCitationSet><MedlineCitation><PMID>1</PMID></MedlineCitation></MedlineCitationSet>"
    prefixed = '<p:PubmedArticleSet xmlns:p="urn:p">' + article(2).replace("<", "<p:").replace("<p:/", "</p:")
    third = article_set(article(3), prolog='<?xml version="1.0"?><!DOCTYPE a SYSTEM "a.dtd">')
    joined = b"".join(
        gzip.compress(part.encode()) for part in (older, prefixed + "</p:PubmedArticleSet>", third)
    )
    assert [row["pmid"] for row in read(joined)] == [1, 2, 3]
    assert read(article_set()) == read("<PubmedArticleSet/>") == []


@pytest.mark.parametrize("encoding", ["iso-8859-1", "windows-1252", "utf-16", "shift_jis"])
def test_declared_encodings(encoding):
    content = article_set(article(title="5 ± 2°"), prolog=f'<?xml version="1.0" encoding="{encoding}"?>')
    assert texts(content.encode(encoding)) == [("1", "5 ± 2°", "")]


def test_character_names_of_the_dtd_are_known_without_loading_it():
    prolog = '<!DOCTYPE PubmedArticleSet SYSTEM "missing.dtd">'
    assert read(article_set(article(title="&alpha;&ndash;1"), prolog=prolog))[0]["title"] == "α–1"


@pytest.mark.parametrize(
    "markup",
    [
        *("<i>x</b>", "<i>x</ii>", "<i>x", "x</i>", "a < b", "a & b", "&alpha;", "&#0;", "&#xD800;", "&#;"),
        *("&#99999999999999999999;", "\x00", "\x0b", "<i a=b/>", "<i a='<'/>", "<i a='1'b='2'/>", "<1/>"),
        *("<i/ >", "<!DOCTYPE x>", "<![CDATA x]]>", "<!- x -->"),
    ],
)
def test_malformed_xml_is_refused(markup):
    with pytest.raises(InputError, match=r"^input: its XML is malformed in record 2,"):
        read(article_set(article(1), article(2, title=markup)))


@pytest.mark.parametrize("after", ["stray text", "<html/>", "</PubmedArticleSet>"])
def test_nothing_else_may_follow_the_root(after):
    with pytest.raises(InputError, match="malformed"):
        read(article_set(article()) + after)


def test_bytes_that_are_not_utf8_are_refused():
    with pytest.raises(InputError, match="not UTF-8"):
        read(article_set(article(citation="<Note>é</Note>")).encode("latin-1"))


def test_every_truncation_is_refused():
    content = article_set(article(title="é &#65;<![CDATA[x]]><!--y--><i a='b'/>")).strip().encode()
    for size in range(1, len(content)):
        with pytest.raises(InputError, match="truncated"):
            read(content[:size])


def random_markup(rng, depth=0):
    words = [
        "10",
        "5",
        "-",
        "Ca",
        "β",
        "𝛼",
        " ",
        "  ",
        "\n   ",
        "\r\n",
        "\t",
        "&lt;",
        "&#x3b1;",
        "&#10;",
        ">",
        "'",
    ]
    words += ["<!-- <a> -->", "<?x y?>", "<![CDATA[<&>]]>", "<i/>"]
    parts = []
    for _ in range(rng.randrange(7)):
        if depth < 4 and rng.random() < 0.3:
            tag = rng.choice(["i", "sub", "u"] + ["sup"] * 2 * (depth == 0))
            attribute = rng.choice(["", " a='>'", '\nb = "&amp;" '])
            lead = rng.choice(["2", "-3", "x"]) if tag == "sup" else ""
            parts.append(f"<{tag}{attribute}>{lead}{random_markup(rng, depth + 1)}</{tag}>")
        else:
            parts.append(rng.choice(words))
    return "".join(parts)


def random_document(rng):
    def sections():
        labels = ("", ' Label="AIM"', " Label='A &amp; B'")
        return "".join(
            f"<AbstractText{rng.choice(labels)}>{random_markup(rng)}</AbstractText>"
            for _ in range(rng.randrange(4))
        )

    records = [
        article(
            pmid,
            random_markup(rng),
            f"<Abstract>{sections()}</Abstract>",
            f'<OtherAbstract Language="{rng.choice(["eng", "fre"])}">{sections()}</OtherAbstract>'
            f"<KeywordList><Keyword>{random_markup(rng)}</Keyword></KeywordList>",
        )
        + rng.choice(["", "\n", "<!-- <PubmedArticle> -->"])
        for pmid in range(1, 13)
    ]
    return article_set(*records, "<DeleteCitation><PMID>1</PMID><PMID>2</PMID></DeleteCitation>").encode()


def assert_agrees(content):
    rows = (row for batch in read_records(io.BytesIO(content), "input") for row in batch.to_pylist())
    plain = gzip.GzipFile(fileobj=io.BytesIO(content)) if content[0] == 0x1F else io.BytesIO(content)
    for row, expected in zip(rows, reference.records(plain), strict=True):
        assert {name: row[name] for name in expected} == expected
        assert row["reason"] is None


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_lxml_on_random_documents_wherever_slices_end(seed, monkeypatch):
    rng = random.Random(seed)
    content = random_document(rng)
    monkeypatch.setattr(document, "SLICE_BYTES", rng.choice([29, 331, 1 << 20]) if seed else 1)
    assert_agrees(content)


def test_accepts_damaged_documents_only_where_lxml_does():
    rng = random.Random(0)
    content = article_set(article(title="a &amp; <i b='c'>é</i><![CDATA[d]]>"), prolog="").encode()
    for _ in range(400):
        at = rng.randrange(len("<PubmedArticleSet>"), len(content))
        damaged = (
            content[:at] + rng.choice([b"", *(bytes([b]) for b in b"<>&'\"/= x\0\xff")]) + content[at + 1 :]
        )
        try:
            etree.fromstring(damaged)
        except etree.XMLSyntaxError as error:
            if "]]>" not in error.msg:  # the scanner lets that stand as text
                with pytest.raises(InputError):
                    read(damaged)
        else:
            assert len(read(damaged)) == 1


def test_agrees_with_lxml_on_the_complete_files(nlm_files):
    for path in nlm_files:
        assert_agrees(path.read_bytes())


def test_agrees_with_lxml_on_nlms_samples(data):
    paths = [path for path in data.glob("medline/*/*") if path.suffix != ".md5"]
    assert paths
    for path in paths:
        assert_agrees(path.read_bytes())


def test_batches_are_bounded_and_numbered():
    content = article_set(*map(article, range(1, 4502))).encode()
    batches = list(read_records(io.BytesIO(content), "input"))
    assert [len(batch) for batch in batches] == [2000, 2000, 501]
    assert all(batch.schema == RECORDS and batch["position"] == batch["pmid"] for batch in batches)
