import random

import numpy as np
import pyarrow as pa
import pytest

from medlode import schemas
from medlode.models.lexicon.rows import normalise
from medlode.models.linking.linker import Linker
from medlode.models.spans import Spans
from tests.linking.marked import TYPES, link, names
from tests.made_up import random_documents, tokens_of

DILI = "Chemical and Drug Induced Liver Injury"
CASES = {
    "spelling": [
        ("{c:ASPIRIN}, {c:acetyl-salicylic acid}, {c:Zorprin}", ["Aspirin"] * 3),
        ("{c:β-carotene}, {c:sulphonamide}, {c:ZB 4411}", ["beta Carotene", "Sulfonamides", "zorbamycin"]),
        ("{c:valproate}, {c:lidocain}, {c:[3H]leucine}", ["Valproic Acid", "Lidocaine", "Leucine"]),
        ("{c:lidocaine hydrochloride}, {c:zorbamycin maleate}", ["Lidocaine", "zorbamycin"]),
        ("{d:cancers of the breast}, {d:haemolytic anaemia}", ["Breast Neoplasms", "Anemia, Hemolytic"]),
        ("{d:acute myeloid leukaemia}, {d:renal damage}", ["Leukemia, Myeloid, Acute", "Kidney Diseases"]),
        ("{g:IL-2}, {g:interleukin II}, {g:IL-2 receptor α}", ["IL2", "IL2", "IL2RA"]),
        ("{g:hTP53 protein}, {g:guardian antigen}, {g:miR-21-5p}", ["TP53", "TP53", "MIR21"]),
        ("{l:nuclear}, {l:nucleoli}", ["nucleus", "nucleolus"]),
    ],
    "no link is better than a wrong one": [
        ("{c:CO}, {c:Co}, {c:C-O}, {c:QB}", ["Carbon Monoxide", "Cobalt", None, None]),
        ("{c:1,2-dichlorozorbane}, {c:12-dichlorozorbane}", ["1,2-dichlorozorbane", None]),
        ("{d:aspirin}, {w:aspirin}, {g:collagen}, {d:backache}", [None] * 4),
        ("{d:severe hepatitis}, {d:non-Hodgkin lymphoma}", ["Hepatitis", None]),
        ("{s:horses}, {s:Blue fever virus}", [None, "Blue Fever Virus"]),
    ],
    "several concepts": [
        ("{g:ERK1/2}", ["MAPK1", "MAPK3"]),
        ("{d:breast and ovarian cancer}", ["Breast Neoplasms", "Ovarian Neoplasms"]),
        ("{d:cancer of the breast or ovary}", ["Breast Neoplasms", "Ovarian Neoplasms"]),
        ("{d:nausea and/or vomiting}", ["Nausea", "Vomiting"]),
        ("{d:head and neck tumours}, {g:ERK1/9}", ["Head and Neck Neoplasms", None]),
    ],
    "abbreviations": [
        ("{c:cobalt} ({c=1:CO}) and {c=1:CO}", ["Cobalt"] * 3),
        ("{g:chloramphenicol acetyltransferase} ({g=1:CAT})", [None, None]),
        ("{g:the odd quorax enzyme} ({g=1:QRX1})", ["QRX1"] * 2),
        ("{d:hemolytic anemia} ({d=1:HA}) and {d:severe HA}", ["Anemia, Hemolytic"] * 3),
        ("{g:interleukin (IL)-2}", ["IL2"]),
        ("{g:MRI} {g:cat}", [None, None]),
        ("{g:MRI} is {g:quorax kinase 1}", ["QRX1"] * 2),
    ],
    "species": [
        ("{s:S. aureus}, {s:Staphylococcus aureus ATCC 12}", ["Staphylococcus aureus"] * 2),
        ("{s:Sorex aureus} and {s:S. aureus}", ["Sorex aureus"] * 2),
        ("{s:Staphylococcus} and {s:S. fictus}", ["Staphylococcus", "Staphylococcus fictus"]),
        ("{s:Sarcina aureus} and {s:S. aureus}, {s:Staphylococcus aureus phage Q}", [None] * 3),
    ],
    "whose genes": [
        ("{g:p53}", ["TP53"]),
        ("{g:p53} and {g:guardian antigen} in {s:mice}", ["Trp53", "Trp53", "Mus musculus"]),
        ("{s:Patients} had {g:p53} and {s:murine} {g:IL-2}", ["Homo sapiens", "TP53", "Mus musculus", "Il2"]),
        ("{g:p53} in {s:rats}", [None, "Rattus norvegicus"]),
        ("{g:catalase} and {g:TP53} with {s:Staphylococcus aureus}", [None, "TP53", "Staphylococcus aureus"]),
        ("{g:CDC28} in {s:yeast}", ["CDC28", "Saccharomyces cerevisiae"]),
        ("{g:Cdc28p}", ["CDC28"]),
        ("{g:p53} in a {s:yeast} two-hybrid screen", ["TP53", "Saccharomyces cerevisiae"]),
    ],
    "learned names": [
        ("{d:queasiness}, {d:tumor}, {c:heldoutol}", ["Nausea", "Neoplasms", None]),
        ("{c:aspirin} and {d:hepatitis}", ["Aspirin", "Hepatitis"]),
        ("{c:aspirin} induced {d:hepatitis}", ["Aspirin", DILI]),
        ("{c:aspirin} induced no viral {d:hepatitis}", ["Aspirin", "Hepatitis"]),
    ],
}
EXAMPLES = [case for cases in CASES.values() for case in cases]


@pytest.fixture(scope="module")
def linker(lexicon):
    return Linker(lexicon)


@pytest.mark.parametrize(("text", "expected"), EXAMPLES, ids=[text for text, _ in EXAMPLES])
def test_links(linker, text, expected):
    assert names(linker, text) == expected


def test_columns(linker):
    linked = link(linker, "None.", "Ñ one. Then {c:Aspirin} and {c:Odd  Salt} ({c=2:OS}).")
    assert linked.select(schemas.MENTIONS.names).schema == schemas.MENTIONS
    aspirin, _, short = linked.to_pylist()
    place = [
        aspirin[name] for name in ("doc_id", "document", "passage", "start_char", "end_char", "sentence")
    ]
    assert place == ["1", 1, "abstract", 12, 19, 1]
    assert (aspirin["entity"], aspirin["confidence"]) == ("MESH:D900020", 0.8765)
    assert (short["text"], short["concept_id"], short["entity"]) == ("OS", None, "odd salt")


def test_documents_do_not_see_each_other(linker):
    texts = [text for text, _ in EXAMPLES]
    together = link(linker, *texts)
    assert together["entity"].to_pylist() == [
        e for text in texts for e in link(linker, text)["entity"].to_pylist()
    ]


@pytest.mark.parametrize("abstracts", [(), ("",), ("Nothing here.",)])
def test_no_mentions(linker, abstracts):
    assert link(linker, *abstracts).select(schemas.MENTIONS.names).equals(schemas.MENTIONS.empty_table())


def random_spans(tokens, generator):
    rows = []
    for start, stop in zip(tokens.sentences[:-1].tolist(), tokens.sentences[1:].tolist(), strict=True):
        while start < stop:
            end = min(stop, start + generator.choice((1, 1, 2, 3, 9)))
            defines = rows and rows[-1][1] == start and generator.random() < 0.1
            rows.append(
                (start, end, generator.randrange(len(TYPES)), *(rows[-1][:2] if defines else (start, end)))
            )
            start = end + generator.randrange(2)
    first, end, type, *meaning = np.array(rows, np.int32).reshape(-1, 5).T.copy()
    return Spans(first, end, type, np.ones(len(rows)), *meaning, TYPES)


@pytest.mark.parametrize("user_names", [None, "name,type\nthe (AB),gene\nβ,chemical\nyeast,block\n".encode()])
def test_random_spans_keep_their_text_and_order(lexicon, user_names):
    documents = random_documents(200)
    tokens = tokens_of(documents)
    spans = random_spans(tokens, random.Random(0))
    linked = Linker(lexicon, user_names).link(documents, tokens, spans)
    assert linked.equals(linked.sort_by([(name, "ascending") for name in ("first", "end", "type", "entity")]))
    passages = documents.to_pylist()
    for row in linked.to_pylist():
        assert passages[row["document"]][row["passage"]][row["start_char"] : row["end_char"]] == row["text"]
        assert row["entity"] == (row["concept_id"] or normalise(row["name"]))
    if not user_names:
        assert set(linked["first"].to_pylist()) == set(spans.first.tolist())


def test_awkward_spans(linker):
    text = "{c:%s} {d:%s} {g:%s}" % ("x" * 100_000, "nausea and " * 2000, "(AB) / " * 2000)  # noqa: UP031
    assert link(linker, text)["concept_id"].equals(pa.chunked_array([[None] * 3], pa.string()))
