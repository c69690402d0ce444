import subprocess
import sys

import pytest

from medlode.models.lexicon.catalogue import Catalogue


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (" ZORPRIN ", ["MESH:D900020"]),
        ("mesh:d900020", ["MESH:D900020"]),
        ("chebi:1", ["MESH:D900020"]),
        ("cancers of the breast", ["MESH:D900002"]),
        ("p53", ["NCBIGene:7157", "NCBIGene:22059"]),
        ("xy 123", ["LAB:1"]),
        ("lab:1", ["LAB:1"]),
        ("MESH:D999999", []),
        ("", []),
        ("((", []),
    ],
)
def test_resolve(lexicon, term, expected):
    catalogue = Catalogue(lexicon.folder, b"XY-123\tLAB:1\tchemical\n")
    assert [concept.concept_id for concept in catalogue.resolve(term)] == expected


def test_resolve_within_a_type(lexicon):
    assert not Catalogue(lexicon.folder).resolve("aspirin", "gene")


@pytest.mark.parametrize("slip", ["asprin", "aspriin", "aspirinn", "azpirin"])
def test_near(lexicon, slip):
    assert [concept.name for concept in Catalogue(lexicon.folder).near(slip)] == ["Aspirin"]


def test_numba_is_not_imported():
    code = "import sys, medlode.models.lexicon.catalogue; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
