"""Launchers and workers run the Medlode that the Dockerfile installs, and so share its compiled kernels."""

import uuid
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from tests.clusters import image as images
from tests.servers import BUCKET, s3_running
from tests.store.support import Record, changes, contents, deletion, numbered

_TEXTS = (
    "Aspirin induced asthma in {} mice.",
    "Tumor necrosis factor (TNF) binds p53 in the nucleus of {} yeast cells.",
    "BRCA1 mutations cause breast cancer. We gave cisplatin to {} patients.",
    "Naloxone reversed the hypotension that morphine caused in {} rats.",
)


def citations(number, repeats=1):
    """Each file's citations fall in three buckets, which all files share."""
    pmids = [100_000 * bucket + 100 * number + row for bucket in range(3) for row in range(8)]
    return [Record(pmid, " ".join([_TEXTS[pmid % 4].format(pmid)] * repeats)) for pmid in pmids]


class Reference(NamedTuple):
    """Inputs, and what a run on this machine makes of them."""

    baseline: object
    updates: object
    loaded: dict
    updated: dict
    changes: list
    retagged: dict


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
            patch.delenv(name, raising=False)
        built = images.build_image(tmp_path_factory.mktemp("image"))
        for name, value in {**built.environment, "XDG_CACHE_HOME": str(built.root / "cache")}.items():
            patch.setenv(name, value)
        yield built


@pytest.fixture(scope="session")
def reference(image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    baseline, updates, dataset = folder / "baseline", folder / "updates", folder / "dataset"
    for number in range(1, 9):
        numbered(baseline, number, citations(number))
    numbered(updates, 9, [*citations(9), Record(101, "Insulin lowers glucose."), Record("", "No PMID.")])
    numbered(updates, 10, [deletion(102), deletion(901), Record(100_203, "Zinc binds albumin.", version=2)])
    image.run("annotate", baseline, "-o", dataset)
    loaded = contents(dataset)
    image.run("update", dataset, "--source", updates)
    updated, changed = contents(dataset), changes(dataset)
    image.run("retag", dataset, "--types", "chemical")
    assert all(updated[table] for table in ("mentions", "relations", "rejects")) and loaded != updated
    return Reference(baseline, updates, loaded, updated, changed, contents(dataset))


@pytest.fixture(scope="module")
def s3_server():
    """A cluster's fixture asks for this first, so that its workers inherit the address."""
    with s3_running() as server:
        yield server


@pytest.fixture
def s3(s3_server):
    return f"s3://{BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture
def mid_job(s3_server):
    """`with mid_job(action):` calls the action while the first tagged slice is on its way to S3."""

    @contextmanager
    def interrupted(action):
        app, waiting = s3_server.app, [action]

        def watched(request, respond):
            if waiting and request["REQUEST_METHOD"] == "PUT" and request["PATH_INFO"].endswith(".tags"):
                waiting.pop()()
            return app(request, respond)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(s3_server, "app", watched)
            yield
        assert not waiting

    return interrupted
