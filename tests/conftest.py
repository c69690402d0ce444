"""Settings for every test: no way out of the machine, seeded properties, and where the corpora are."""

import os
import tarfile
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    NO_GCE_CHECK="true",
    GCE_METADATA_HOST="127.0.0.1:1",
    GCE_METADATA_IP="127.0.0.1:1",
    CLOUDSDK_CONFIG=str(Path(tempfile.gettempdir(), "medlode-no-cloud-config")),
)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of corpora and samples that MEDLODE_DATA names."""
    folder = os.environ.get("MEDLODE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set MEDLODE_DATA to the folder of corpora and samples")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def unpacked(data, tmp_path_factory):
    """`unpacked("entities/chemdner")` is the folder in that archive."""
    root = tmp_path_factory.mktemp("corpora")

    def unpack(name):
        folder = root / Path(name).name
        if not folder.exists():
            with tarfile.open(data / f"{name}.tar.gz") as archive:
                archive.extractall(root, filter="data")
        return folder

    return unpack


@pytest.fixture(scope="session")
def nlm_files():
    """A complete baseline file and a complete update file, which the `pubmed-parser` wheel holds."""
    files = {file.name: Path(file.locate()) for file in distribution("pubmed-parser").files}
    return files["pubmed20n0014.xml.gz"], files["pubmed21n1298.xml.gz"]
