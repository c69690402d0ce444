import re
from xml.etree import ElementTree

import pytest

from medlode.errors import MedlodeError
from medlode.models.syntax.genia import chunk_tags, read_pos


def tree(brackets):
    """`[NP+ NN CC NN]` is a coordinated noun phrase of three words."""
    xml = re.sub(r"(?<![\[\w])([A-Z]+)", r"<tok cat='\1'/>", brackets)
    xml = re.sub(r"\[(\w+)\+", r"<cons cat='\1' syn='COOD'>", xml)
    xml = re.sub(r"\[(\w+)", r"<cons cat='\1'>", xml).replace("]", "</cons>")
    return ElementTree.fromstring(f"<sentence>{xml}</sentence>")


@pytest.mark.parametrize(
    ("brackets", "expected"),
    [
        ("[NP [NP DT NN] [PP IN [NP NN]] PERIOD]", "B-NP I-NP B-PP B-NP O"),
        ("[NP DT [ADJP RB JJ] [NP+ [NP NN] CC [NP NN]] NNS]", "B-NP I-NP I-NP I-NP I-NP I-NP I-NP"),
        ("[NP+ [NP NN] CC [NP NN]]", "B-NP O B-NP"),
        ("[NP DT [NP JJ NN]]", "B-NP I-NP I-NP"),
        ("[NP [NP NN] [PRN LRB [NP NN] RRB] NN]", "B-NP O B-NP O B-NP"),
        ("[NP [NP NN POS] NN]", "B-NP B-NP I-NP"),
        ("[VP VBZ [ADVP RB] [VP VBN [NP ] [ADVP RB]]]", "B-VP I-VP I-VP B-ADVP"),
        ("[VP VBZ [S [NP ] [VP TO [VP VB [NP NN]]]]]", "B-VP I-VP I-VP B-NP"),
        ("[VP VBZ [VP+ [VP VBN] CC [VP VBN]]]", "B-VP I-VP O B-VP"),
        ("[VP VBP [SBAR IN [S [WHNP WDT] [VP VBZ [ADJP JJ]]]]]", "B-VP B-SBAR B-NP B-VP B-ADJP"),
    ],
)
def test_chunks_follow_from_a_tree(brackets, expected):
    assert chunk_tags(tree(brackets)) == expected.split()


def test_pos_corpus(tmp_path):
    path = tmp_path / "corpus.pos"
    path.write_text("UI/LS -/: 7/CD \r\nTI/LS -/: c- fos/NN and/or/CC \r\n\r\nAB/LS -/: Red/JJ|NN \r\n")
    [sentences] = read_pos(path)
    assert [(s.words, s.tags) for s in sentences] == [(["c-fos", "and/or"], ["NN", "CC"]), (["Red"], ["JJ"])]
    path.write_text("Plain text.")
    with pytest.raises(MedlodeError, match="no tagged abstract"):
        read_pos(path)
