"""Hostile or oversized input gets a refusal that names the limit."""

import gzip
import io
import json
import lzma
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from medlode.errors import InputError
from medlode.formats import limits, read_records
from medlode.formats.xml import document
from tests.formats.reading import article, article_set, read, texts

BIOC = "<collection><document><id>1</id><passage><text>{}</text></passage></document></collection>"
LINE = b'{"id": "a", "text": "b"}\n'


@pytest.mark.parametrize(
    "body", [article_set(article(title="&e9;"), prolog=""), BIOC.format("&e9;"), "<article/>"]
)
def test_entities_are_never_expanded(body, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private words")
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for declarations in (laughs, f'<!ENTITY e9 SYSTEM "{private.as_uri()}">', '<!ENTITY % p SYSTEM "p">%p;'):
        with pytest.raises(InputError, match="entities are never expanded"):
            read(f"<!DOCTYPE x [{declarations}]>{body}")


def test_a_later_document_may_not_declare_entities_either():
    with pytest.raises(InputError, match="malformed"):
        read(article_set() + '<!DOCTYPE x [<!ENTITY e "x">]>' + article_set(prolog=""))


@pytest.mark.parametrize(
    "content",
    [
        article_set(article(title="<i>" * 100_000)),
        article_set("<x>" * 100_000),
        BIOC.format("<i>" * 100_000),
        "[" * 100_000,
        '{\n"a":' * 100_000,
    ],
    ids=range(5),
)
def test_deep_nesting(content):
    with pytest.raises(InputError, match="limit"):
        read(content)


def test_a_deeply_nested_line_is_one_reject():
    rows = read(LINE + b'{"a":' * 100_000 + b"\n" + LINE)
    assert [row["reason"] for row in rows] == [None, "line 2 is nested too deeply", None]


def test_a_compression_bomb_is_refused_long_before_its_end():
    bomb = io.BytesIO(gzip.compress(b"<PubmedArticleSet>") + gzip.compress(b" " * (16 << 20)) * 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        list(read_records(bomb, "input"))
    assert bomb.tell() < len(bomb.getvalue()) / 10


def test_a_bomb_is_refused_before_its_records_are_parsed():
    bomb = gzip.compress(b"id,text\n") + gzip.compress(b"1,a\n" * (4 << 20)) * 100
    with pytest.raises(InputError, match="expands past the limit"):
        next(read_records(io.BytesIO(bomb), "input"))


def test_a_parquet_dictionary_cannot_expand_without_bound(monkeypatch):
    monkeypatch.setattr(limits, "GROWTH_ALLOWANCE", 1 << 20)
    text = pa.DictionaryArray.from_arrays([0] * 1000, ["a" * 10_000])
    stream = io.BytesIO()
    pq.write_table(pa.table({"id": ["a"] * 1000, "text": text}), stream, store_schema=False)
    with pytest.raises(InputError, match="expands past the limit"):
        read(stream.getvalue())


@pytest.mark.parametrize(
    "template",
    [
        article_set(article(citation="<Note>@</Note>")),
        article_set("<!--@-->"),
        BIOC.format("@"),
        '{"id": "a", "text": "@"}',
        '[{"id": "a", "text": "@"}]',
        'id,text\na,"@"',
        "PMID- 1\nAB  - @",
        "1|t|@",
    ],
    ids=range(8),
)
@pytest.mark.parametrize("filling", ["a" * 100, "a" * 99 + "\n"], ids=["one line", "lines"])
def test_a_huge_record(template, filling, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100_000)
    monkeypatch.setattr(document, "SLICE_BYTES", 30_000)
    if '"id"' in template:
        filling = json.dumps(filling)[1:-1]
    with pytest.raises(InputError, match="larger than the limit"):
        read(template.replace("@", filling * 3000))


def test_overlong_text_is_one_reject():
    titles = ["a" * limits.MEGABYTE, "a" * (limits.TEXT_BYTES + 1), "a"]
    rows = read(article_set(*(article(title=title) for title in titles)))
    assert [(len(row["title"]), bool(row["reason"])) for row in rows] == [
        (1 << 20, False),
        (0, True),
        (1, False),
    ]


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_damaged_compression(compress):
    content = b"".join(b'{"id": "%d", "text": "b"}\n' % random.Random(n).getrandbits(40) for n in range(300))
    packed = compress(content)
    assert texts(packed) == texts(content) == texts(gzip.compress(packed))
    for size in (7, len(packed) // 2, len(packed) - 1):
        with pytest.raises(InputError, match="truncated"):
            read(packed[:size])
    with pytest.raises(InputError, match="corrupt"):
        read(packed[:-6] + b"xx" + packed[-4:])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04....[Content_Types].xml", "Office file"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"<eFetchResult><ERROR>No ids</ERROR></eFetchResult>", "root 'eFetchResult'"),
        (b'<?xml version="1.0" encoding="rot13"?><PubmedArticle/>', "unknown encoding"),
        (b"Just some words.\n", "not recognised"),
        (bytes(range(256)), "not UTF-8 text"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
        (b"PAR1 and no more", "corrupt Parquet"),
        ("id,text\n1,caf\xe9 au lait".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_other_files_are_named_for_what_they_are(content, cause):
    with pytest.raises(InputError, match=f"^input: .*{cause}"):
        read(content)
