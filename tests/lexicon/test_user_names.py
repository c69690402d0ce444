import pytest

from medlode import schemas
from medlode.errors import InputError
from medlode.models.lexicon.user_names import UserName, concepts_table, read_user_names

CLEAN = "name\tid\ttype\nXY-1\tLAB:1\tchemical\nlead\tblock\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"XY-1\tLAB:1\tchemical\nlead\tblock\n",
        b"XY-1\tchemical\tLAB:1\nlead\t\t\tBlock\n",
        b"XY-1,LAB:1,chemical\nlead,block\n",
        b"Our compounds\n\nType;Concept ID;Term;Blocked\nChemicals; LAB:1 ;XY-1;no\n;;;\n;;lead;yes\n",
    ],
)
def test_a_file_as_people_save_it(lexicon, content):
    assert read_user_names(content, lexicon.folder) == [
        UserName("XY-1", "chemical", "LAB:1", "XY-1", False),
        UserName("lead", None, None, "lead", True),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("AB-2\tLAB:2", "has no type"),
        ("AB-2\tLAB:2\tmineral", "no entity type"),
        ("AB-2\t0042\tgene", "prefix, a colon and a code"),
        ("AB-2\tLAB:2\tgene\tmaybe", "no action"),
        ("---\tLAB:2\tgene", "no Latin or Greek letter"),
        ("xy 1\tLAB:2\tgene", "also listed as a chemical"),
        ("Lead\tLAB:2\tgene", "both added and blocked"),
    ],
)
def test_a_bad_row_is_named(lexicon, row, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        read_user_names((CLEAN.replace("type", "type\taction") + row + "\n").encode(), lexicon.folder)


def test_a_bundle_s_own_type(lexicon):
    assert read_user_names(b"HeLa\t\tCell_line\n", lexicon.folder, ["cell_line"])[0].type == "cell_line"


def test_the_user_s_concepts_join_the_table(lexicon):
    assert concepts_table(lexicon.folder, None, b"ASA\tMESH:D900020\n") == lexicon.folder / "concepts.parquet"
    table = concepts_table(lexicon.folder, ["chemical"], (CLEAN + "Zorbex\tLAB:1\tchemical\n").encode())
    assert table.schema == schemas.CONCEPTS
    assert set(table["type"].to_pylist()) == {"chemical"}
    assert [row["name"] for row in table.to_pylist() if row["concept_id"] == "LAB:1"] == ["XY-1"]
