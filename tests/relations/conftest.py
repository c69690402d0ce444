import pytest

from medlode.models.bundle import open_bundle
from medlode.models.relations.relator import shallow_parser
from medlode.models.tagger import Tagger


@pytest.fixture(scope="session")
def tagger():
    return Tagger(open_bundle())


@pytest.fixture(scope="session")
def parser():
    return shallow_parser(open_bundle())
