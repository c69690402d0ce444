import json

import bioc
import pytest
from bioc import biocjson, biocxml

from medlode.errors import InputError, UsageError
from medlode.formats.corpora import read_corpus
from medlode.formats.corpora.labels import split_ids
from medlode.formats.corpora.loctext import read_with_pairs

TITLE, ABSTRACT = "β-Carotene in rats.", "It eased gout."
EXPECTED = [("title", "β-Carotene"), ("abstract", "gout")]
PUBTATOR = (
    f"7|t|{TITLE}\n7|a|{ABSTRACT}\n7\t0\t10\tβ-Carotene\tChemical\tD1\n"
    "7\t29\t33\tgout\tDisease\tD2|-1|D3\n7\tCID\tD1\tD2\n"
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder / next(iter(files))


def texts(document):
    return [(label.passage, document.text_of(label)) for label in document.labels]


def test_chemdner(tmp_path):
    files = {
        "a.abstracts.txt": f"7\t{TITLE}\t{ABSTRACT}\n",
        "a.annotations.txt": "7\tA\t9\t13\tgout\tNO CLASS\n7\tT\t0\t10\tβ-Carotene\tTRIVIAL\n",
    }
    [document] = read_corpus(write(tmp_path, files))
    assert texts(document) == EXPECTED
    assert document.labels[1].type == "NO CLASS"


@pytest.mark.parametrize("text", [PUBTATOR, "\ufeff\r\n" + PUBTATOR.replace("\n", "\r\n"), PUBTATOR * 2])
def test_pubtator_as_saved_on_windows_or_repeated(tmp_path, text):
    [document] = read_corpus(write(tmp_path, {"a.txt": text}))
    assert texts(document) == EXPECTED
    assert [label.ids for label in document.labels] == [("D1",), ("D2", "D3")]
    assert document.relations == [("CID", "D1", "D2")]


def test_a_variant_is_one_id():
    assert split_ids("c|DEL|12|A") == ("c|DEL|12|A",)
    assert split_ids("1,2; 3") == ("1", "2", "3")


def test_misplaced_labels_fail_with_their_line_unless_they_are_rare(tmp_path, caplog):
    wrong = PUBTATOR.replace("29\t33", "28\t32")
    with pytest.raises(InputError, match=r"a\.txt, line 4: .* select ' gou', not 'gout'"):
        read_corpus(write(tmp_path, {"a.txt": wrong}))
    many = wrong + "".join(PUBTATOR.replace("7", f"10{n}") for n in range(50))
    assert texts(read_corpus(write(tmp_path, {"a.txt": many}))[0]) == EXPECTED[:1]
    assert "line 4" in caplog.text


def test_bc2gm_offsets_skip_spaces(tmp_path):
    files = {
        "a.in": "S1 The red kinase rose.\n",
        "GENE.eval": "S1|3 11|red kinase\n",
        "ALTGENE.eval": "S1|6 11|kinase\n",
    }
    [document] = read_corpus(write(tmp_path, files))
    assert texts(document) == [("abstract", "red kinase")]
    assert document.text_of(document.alternatives[0]) == "kinase"


def test_brat(tmp_path):
    rows = "T1\tChemical 0 10\tβ-Carotene\nT2\tDisease 30 34\tgout\nN1\tReference T1 MESH:D1\tx\n"
    rows += "N2\tReference T2 MESH:D2\tx\nR1\tTreats Arg1:T1 Arg2:T2\n"
    write(
        tmp_path, {"PMID-7.txt": f"{TITLE}\r\n{ABSTRACT}\n", "PMID-7.ann": rows, "README.txt": "Not a text."}
    )
    [document] = read_corpus(tmp_path)
    assert (document.doc_id, texts(document)) == ("7", EXPECTED)
    assert document.relations == [("Treats", "MESH:D1", "MESH:D2")]


@pytest.mark.parametrize("module", [biocxml, biocjson])
def test_bioc(tmp_path, module):
    source = bioc.BioCDocument.of_passages(
        bioc.BioCPassage.of_text(TITLE, 0), bioc.BioCPassage.of_text(ABSTRACT, 50)
    )
    source.id, source.passages[0].infons["type"] = "7", "title"
    for passage, start, text in zip(source.passages, (0, 59), ("β-Carotene", "gout"), strict=True):
        annotation = bioc.BioCAnnotation()
        annotation.id, annotation.text, annotation.infons = text, text, {"type": "Thing", "MESH": "D1"}
        annotation.add_location(bioc.BioCLocation(start, len(text)))
        passage.add_annotation(annotation)
    [document] = read_corpus(write(tmp_path, {"a": module.dumps(bioc.BioCCollection.of_documents(source))}))
    assert texts(document) == EXPECTED
    assert (document.labels[0].type, document.labels[0].ids) == ("Thing", ("D1",))


@pytest.mark.parametrize(
    "tags", ["I-G I-G B-G O", "B-G I-G B-G O", "B-G E-G S-G O", "B-G L-G U-G O", "B I B O"]
)
def test_conll_schemes(tmp_path, tags):
    rows = [
        f"{word}\tNN\t{tag}" for word, tag in zip(["red", "kinase", "p9", "#"], tags.split(), strict=True)
    ]
    documents = read_corpus(write(tmp_path, {"a.tsv": "-DOCSTART- O\n\n" + "\n".join(rows) + "\n\nEnd O"}))
    assert [texts(document) for document in documents] == [
        [("abstract", "red kinase"), ("abstract", "p9")],
        [],
    ]


def test_loctext(tmp_path):
    entities = [
        {"classId": kind, "part": "s2p1", "offsets": [{"start": start, "text": text}],
         "normalizations": {"n": {"source": {"id": concept}}}}
        for kind, start, text, concept in [("e_1", 0, "Abc1", "P1"), ("e_2", 8, "nuclear", "GO:1")]
    ]  # fmt: skip
    relations = [{"classId": "r_5", "entities": ["s2p1|8,15", "s2p1|0,4"]}]
    files = {
        "html/x-7.plain.html": '<html><h2 id="s1h1">A</h2><p id="s2p1">Abc1 is nuclear.</p></html>',
        "annjson/x-7.ann.json": json.dumps({"entities": entities, "relations": relations}),
    }
    write(tmp_path, files)
    [(document, [pair])] = read_with_pairs(tmp_path)
    assert [document.text_of(label) for label in pair] == ["Abc1", "nuclear"]
    assert read_corpus(tmp_path)[0].relations == [("localization", "P1", "GO:1")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "Some prose.", "no corpus format"),
        ("a.abstracts.txt", "7\tA\tB\n", r"annotations\.txt is missing"),
        ("a.txt", "7|t|A\n7 0 1 A Thing\n", "line 2: expected"),
        ("a.xml", "<collection><document>", "not valid BioC"),
        ("a.tsv", "red B-G\nkinase\n", "line 2: expected"),
    ],
)
def test_bad_input(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(tmp_path, {name: text}))


def test_unknown_format(tmp_path):
    with pytest.raises(UsageError, match="use one of chemdner"):
        read_corpus(tmp_path, "excel")


def test_real_corpus(unpacked):
    documents = read_corpus(unpacked("entities/bc5cdr") / "CDR_TrainingSet.PubTator.txt")
    assert (len(documents), sum(len(document.labels) for document in documents)) == (500, 9385)
