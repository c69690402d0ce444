"""The real jobs, but with the graph's steps run in this process and a stand-in tagger: quick, and no Beam."""

import pytest

from medlode import schemas
from medlode.models import bundle
from medlode.models.lexicon import user_names
from medlode.pipelines import jobs
from medlode.store import fetch
from medlode.store.folders import local
from medlode.transforms.model import Model
from tests.servers import anywhere, ftp_site, gcs_server, gs, s3, s3_server, site  # noqa: F401
from tests.store import support


@pytest.fixture(autouse=True)
def tagged(monkeypatch, tmp_path):
    """The doc_ids that have been tagged, in order."""
    doc_ids = []
    monkeypatch.setattr(jobs, "launch", lambda build, *_, **__: build(None))
    monkeypatch.setattr(jobs, "build", lambda _, job: support.run_serially(job, doc_ids))
    monkeypatch.setattr(Model, "concepts", lambda _: schemas.CONCEPTS.empty_table())
    monkeypatch.setattr(bundle, "DEFAULT", support.stand_in_bundle(tmp_path / "packaged", "first"))
    monkeypatch.setattr(user_names, "read_user_names", lambda *_: [])
    monkeypatch.setattr(jobs, "_HEAD_STARTS", 0)
    monkeypatch.setattr(fetch, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(local, "_sync", lambda path: None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return doc_ids


@pytest.fixture
def dataset(tmp_path):
    return tmp_path / "dataset"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"
