import pytest

from medlode.models.lexicon.build import build_lexicon
from medlode.models.lexicon.matching import Lexicon
from tests.lexicon.vocabularies import write_vocabularies


@pytest.fixture(scope="session")
def spec(tmp_path_factory):
    return write_vocabularies(tmp_path_factory.mktemp("vocabularies"))


@pytest.fixture(scope="session")
def lexicon(spec, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexicon")
    build_lexicon(spec, folder)
    return Lexicon(folder)
