import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode.errors import InputError
from medlode.formats.tabular import read_rows

COLUMNS = {"name": ("term",), "type": (), "id": ("concept_id",)}
EXPECTED = [("β-lactam", "chemical"), ("2,4-D", "chemical")]


def rows(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return list(read_rows(content, "names", COLUMNS, ["name", "type"], **options))


def pairs(content, **options):
    return [(row.cells["name"], row.cells["type"]) for row in rows(content, **options)]


@pytest.mark.parametrize(
    "content",
    [
        "name\ttype\nβ-lactam\tchemical\n2,4-D\tchemical",
        'Type,TERM\r\nchemical,β-lactam\r\n\r\n,\r\nchemical,"2,4-D"\r\n',
        "\ufeffsep=;\nMy names, 2024;\n\n Name ;Type;\nβ-lactam;chemical;\nName;Type;\n2,4-D;chemical;\n",
        '#name, type\rβ-lactam, chemical\r# a note\r"2,4-D", chemical\r',
        "name|type\nβ-lactam|chemical\n2,4-D|chemical\n".encode("utf-16"),
        gzip.compress("name\ttype\nβ-lactam\tchemical\n2,4-D\tchemical".encode()),
    ],
    ids=range(6),
)
def test_however_it_was_saved(content):
    assert pairs(content) == EXPECTED


@pytest.mark.parametrize("separator", "\t;|")
def test_without_a_header(separator):
    content = "".join(separator.join(pair) + "\n" for pair in EXPECTED)
    assert pairs(content, headerless=["name", "type", "id"]) == EXPECTED
    with pytest.raises(InputError, match=r"^names: no row names the columns name, type"):
        rows(content)


def test_unquoted_text_between_tabs_keeps_its_quotation_marks():
    names = ['"Click" reagent', '"open', "5' end", 'a "b"', '"never closed']
    assert pairs("name\ttype\n" + "".join(f"{name}\tx\n" for name in names)) == [
        (name, "x") for name in names
    ]


def test_a_broken_row_spoils_only_itself():
    found = rows('name,type\n2,4-D,chemical\n"open,gene\n"two\nlines",gene\nlast,gene\n')
    assert [(row.line, bool(row.problem)) for row in found] == [(2, True), (3, True), (4, False), (6, False)]


@pytest.mark.parametrize("content", ['name,type\na,"gen', "name,type,id\na,gene,1\nb,ge"])
def test_truncation(content):
    with pytest.raises(InputError, match="truncated"):
        rows(content)


@given(
    st.lists(st.tuples(st.text('a ,;\t"\r\né').map("n".__add__), st.text('a ,"\n'))), st.sampled_from(",;\t")
)
def test_reads_what_csv_writes(table, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("name", "type"), *table])
    assert pairs(text.getvalue()) == table
