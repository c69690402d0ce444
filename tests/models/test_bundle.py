import json
import random
import tarfile
from pathlib import Path

import pytest

from medlode.errors import MedlodeError
from medlode.models.bundle import DEFAULT, MANIFEST, open_bundle, seal_bundle
from medlode.models.tagger import Tagger
from tests.made_up import table_of

# A tiny bundle of format version 1, trained on made-up text, and what it found. Never rewrite these files.
STORED = Path(__file__).with_name("format-1")


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(STORED / "bundle.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "bundle"


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | changes))


def test_a_bundle_of_format_1_still_gives_its_rows(stored):
    expected = json.loads((STORED / "rows.json").read_text())
    tables = Tagger(open_bundle(stored)).annotate(table_of(expected["abstracts"]))
    for name in ("mentions", "relations"):
        assert len(tables[name]) == len(expected[name]) > 0
        for row, old in zip(tables[name].to_pylist(), expected[name], strict=True):
            assert {key: row[key] for key in old} == pytest.approx(old, abs=0.001)


def test_a_newer_format_is_refused(stored):
    edit_manifest(stored, format_version=2)
    with pytest.raises(MedlodeError, match=r"format version 2.*upgrade Medlode"):
        open_bundle(stored)


def test_a_manifest_cannot_reach_outside_its_folder(stored):
    edit_manifest(stored, files={"../secret": "0"})
    with pytest.raises(MedlodeError, match="outside the bundle"):
        open_bundle(stored)


def test_any_changed_file_is_named(stored):
    for name in open_bundle(stored).files:
        content = (stored / name).read_bytes()
        (stored / name).write_bytes(content[:-1])
        with pytest.raises(MedlodeError, match=f"{name} in the bundle"):
            open_bundle(stored)
        (stored / name).write_bytes(content)


def test_a_mangled_manifest_or_crf_loads_or_is_refused(stored):
    generator, refused = random.Random(0), 0
    description = open_bundle(stored).manifest
    for name in [MANIFEST, "entities/chemical/crf.npz", "entities/chemical/settings.json"] * 40:
        content = (stored / name).read_bytes()
        at = generator.randrange(len(content))
        (stored / name).write_bytes(
            content[:at] + generator.randbytes(1) + content[at + generator.choice((1, 1, 50)) :]
        )
        try:
            Tagger(open_bundle(stored) if name == MANIFEST else seal_bundle(stored, description))
        except MedlodeError:
            refused += 1
        (stored / name).write_bytes(content)
        seal_bundle(stored, description)
    assert refused > 60


def test_the_default_bundle_matches_its_manifest_and_its_recipe(tmp_path):
    (tmp_path / "link").symlink_to(DEFAULT)
    bundle = open_bundle(tmp_path / "link")  # only the package's own path skips the checksums
    assert (bundle.path / "recipe.toml").read_text() == (
        DEFAULT.parent / "recipes" / "default.toml"
    ).read_text()
    assert {"CHEMDNER", "MeSH"} <= {source["name"] for source in bundle.manifest["sources"]}
    assert bundle.manifest["scores"]["entities/chemical"]["development"]["cem"]["f1"] > 81.5
    assert {Path(name).suffix for name in bundle.files} <= {".npy", ".npz", ".json", ".parquet", ".toml"}
