from tests.lexicon.conftest import lexicon, spec  # noqa: F401
