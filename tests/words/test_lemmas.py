import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlode.models.words.lemmas import lemmas

FORMS = {
    "regular plurals": "Cells:cell studies:study viruses:virus complexes:complex kinases:kinase doses:dose "
    "classes:class patches:patch genes:gene SNPs:snp antibiotics:antibiotic",
    "Latin and Greek": "nuclei:nucleus bacteria:bacterium mycobacteria:mycobacterium larvae:larva loci:locus "
    "streptococci:streptococcus analyses:analysis diagnoses:diagnosis metastases:metastasis matrices:matrix "
    "hypotheses:hypothesis mitochondria:mitochondrion carcinomata:carcinoma genera:genus mice:mouse",
    "verbs": "was:be bound:bind induced:induce binding:bind phosphorylates:phosphorylate treated:treat "
    "occurred:occur controlled:control purified:purify encoding:encode inhibited:inhibit expressed:express "
    "localized:localize required:require underwent:undergo coupled:couple screening:screen used:use",
    "not inflected": "analysis:analysis virus:virus species:species diabetes:diabetes ROS:ros red:red "
    "ring:ring cerevisiae:cerevisiae untreated:untreated speed:speed anemia:anemia 1990s:1990s α:α its:its",
}


@pytest.mark.parametrize("kind", FORMS)
def test_lemmas(kind):
    expected = dict(pair.split(":") for pair in FORMS[kind].split())
    assert dict(zip(expected, lemmas(pa.array(list(expected))).to_pylist(), strict=True)) == expected


@given(st.lists(st.text(min_size=1) | st.from_regex(r"[a-zİß]{1,6}(s|ed|ing|ae)", fullmatch=True)))
def test_a_lemma_is_never_empty_and_depends_on_its_word_alone(words):
    together = lemmas(pa.array(words, pa.string())).to_pylist()
    assert together == [lemmas(pa.array([word]))[0].as_py() for word in words]
    assert all(together)
