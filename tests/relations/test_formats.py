import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode.errors import InputError
from medlode.formats.relations import craven, read_relation_corpus
from medlode.formats.relations.tuples import TupleTable, read_tuples

POSITIVE = """"Mature Qrs4p stays in the cell wall. "
[QRS4/Qrs4p,cell wall/wall%2C outer]
[0,3]
0 NP_SEGMENT:PROTEIN mature{ADJ} qrs4p{UNK:PROTEIN}
1 VP_SEGMENT stays{V}
2 PP_SEGMENT in{PREP}
3 NP_SEGMENT:LOCATION the{ART} cell_wall{N:LOCATION}
"""


def test_a_sentence_is_written_as_it_was_read():
    sentence = craven.parse_sentence(POSITIVE)
    assert sentence["tuples"][0]["object_terms"] == ["cell wall", "wall, outer"]
    assert craven.format_sentence(sentence) == POSITIVE


def test_white_space_does_not_matter():
    first, rest = POSITIVE.split("\n", 1)
    loose = rest.replace("\n", " \r\n\n  ").replace("} ", "}\t ").replace("[0,3]", "[ 0 , 3 ]")
    assert craven.parse_sentence(f"{first}\r\n{loose}") == craven.parse_sentence(POSITIVE)


AWKWARD = st.text(',/[]{}%:2Cab"é ', min_size=1).map(str.strip).filter(bool)


@given(st.lists(AWKWARD, min_size=1), st.lists(AWKWARD, min_size=1), st.lists(AWKWARD, min_size=1))
def test_any_term_or_word_survives(subject, object, words):
    entry = {"subject_terms": subject, "object_terms": object, "subject_segment": 0, "object_segment": 0}
    segment = {
        "type": "NP_SEGMENT",
        "words": [{"text": word, "tag": "N", "domains": ["GENE"]} for word in words],
    }
    sentence = {"text": 'A "quoted" word', "tuples": [entry, entry], "segments": [segment]}
    assert craven.parse_sentence(craven.format_sentence(sentence)) == sentence


def test_a_layout_has_balanced_folds_and_is_read_back(tmp_path):
    positive = craven.parse_sentence(POSITIVE)
    sentences = [
        positive
        | {"doc_id": f"../{n}", "sentence": 0, "fold": n % 5 + 1}
        | ({"tuples": []} if n >= 10 else {})
        for n in range(40)
    ]
    craven.write_layout(sentences, tmp_path)
    assert [len(list((tmp_path / name).iterdir())) for name in ("all", "pos")] == [40, 10]
    documents = read_relation_corpus(tmp_path)
    assert [document.fold for document in documents] == sorted([1, 2, 3, 4, 5] * 8)
    assert [documents[0].text_of(label) for label in documents[0].labels] == ["mature qrs4p", "the cell_wall"]
    balanced = read_relation_corpus(tmp_path, "craven-equal")
    assert sorted(len(document.pairs) for document in balanced) == [0] * 10 + [1] * 10

    next((tmp_path / "all").iterdir()).write_text(POSITIVE.replace("[0,3]", "[0,9]"))
    with pytest.raises(InputError, match="past the last segment"):
        read_relation_corpus(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        "subject\tobject\nABC1|Abc1p\tnucleus\n",
        "ABC1|Abc1p\tnucleus\n\nABC1 | Abc1p\tnucleus\n",
        "\ufeffKnown places\r\n\r\nLocation;Protein;Protein synonyms;Note\r\nnucleus;ABC1;Abc1p;sure\r\n",
        'SUBJECT,Object\n"ABC1; Abc1p",nucleus\nDEF2,\n',
    ],
)
def test_tuple_tables_as_people_save_them(content, tmp_path):
    (tmp_path / "t").write_text(content, encoding="utf-8", newline="")
    assert read_tuples(TupleTable(tmp_path / "t"), ("gene", "location")) == [
        (("ABC1", "Abc1p"), ("nucleus",))
    ]


def test_chosen_columns_lists_of_entities_and_a_table_of_synonyms(tmp_path):
    (tmp_path / "t").write_text("x\tX:1\tA1|B2\ty\n")
    (tmp_path / "s").write_text("X:1\tgout, tophaceous\n")
    table = TupleTable(tmp_path / "t", ("3",), ("2",), several=True, synonyms=tmp_path / "s")
    assert read_tuples(table) == [((gene,), ("X:1", "gout, tophaceous")) for gene in ("A1", "B2")]


@pytest.mark.parametrize(
    ("content", "cause"), [("a\tb\tc\n", "more than two columns"), ("alone\n", "no tuple")]
)
def test_an_unclear_table_is_refused(content, cause, tmp_path):
    (tmp_path / "t").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_tuples(TupleTable(tmp_path / "t"))


def test_a_file_in_another_format_is_refused(tmp_path):
    (tmp_path / "x.xml").write_text("<corpus><document>")
    with pytest.raises(InputError, match="interaction-xml"):
        read_relation_corpus(tmp_path / "x.xml")


@pytest.mark.parametrize(
    ("archive", "files", "related"),
    [
        ("ppi", "AIMed-t*.xml", 991),
        ("ppi", "BioInfer-t*.xml", 2534),
        ("loctext", "../loctext", 550),
        ("euadr", "*target_disease.csv", 243),
        ("genia-event", "../genia-event", 1192),
    ],
)
def test_public_corpora(archive, files, related, unpacked):
    documents = [
        d for path in unpacked(f"relations/{archive}").glob(files) for d in read_relation_corpus(path)
    ]
    assert sum(sum(document.pairs.values()) for document in documents) == related
    assert all(document.text_of(label).strip() for document in documents for label in document.labels)
