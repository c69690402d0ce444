import io

import pytest

from medlode.errors import UsageError
from medlode.store.folders import Conflict, open_folder, remote


def test_files_are_written_listed_read_and_deleted(anywhere):
    folder = open_folder(anywhere)
    for key in ("a/one", "a/deep/two", "ab/three"):
        folder.write(key, key.encode())
    assert {key: entry.size for key, entry in folder.list("a").items()} == {"a/one": 5, "a/deep/two": 10}
    assert len(folder.list("")) == 3
    assert folder.read("a/one") == b"a/one"
    copy = io.BytesIO()
    folder.download("ab/three", copy)
    assert copy.getvalue() == b"ab/three"
    folder.delete(["ab/three", "never there"])
    folder.clear("a")
    assert folder.list("") == {}
    assert folder.entry("a/one") is None
    for use in (folder.read, folder.open):
        with pytest.raises(FileNotFoundError):
            use("a/one")


def test_create_refuses_an_existing_file(anywhere):
    folder = open_folder(anywhere)
    folder.create("entry", b"first")
    with pytest.raises(Conflict):
        folder.create("entry", b"second")
    assert folder.read("entry") == b"first"


def test_promote_replaces_only_the_version_it_was_given(anywhere):
    folder = open_folder(anywhere)
    folder.write("live", b"old")
    old = folder.entry("live").version
    folder.write("live", b"newer")
    folder.write("staged", b"stale")
    for version in (old, None):
        with pytest.raises(Conflict):
            folder.promote("staged", "live", version)
    assert folder.read("live") == b"newer"
    folder.promote("staged", "live", folder.entry("live").version)
    assert folder.read("live") == b"stale"


def test_an_open_file_never_shows_a_later_version(anywhere, monkeypatch):
    monkeypatch.setattr(remote, "BLOCK", 16)
    folder = open_folder(anywhere)
    folder.write("file", bytes(range(200)))
    with folder.open("file") as file:
        file.seek(50)
        assert file.read(30) == bytes(range(50, 80))
        folder.write("file", bytes(200))
        file.seek(120)
        if folder.is_local:
            assert file.read(2) == bytes([120, 121])
        else:
            with pytest.raises(FileNotFoundError):
                file.read(2)


def test_s3_listing_follows_pages(s3, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    folder = open_folder(s3)
    for number in range(7):
        folder.write(f"many/{number}", b"x")
    assert folder.client.list_objects_v2(Bucket=folder.bucket, Prefix=folder.root)["IsTruncated"]
    assert len(folder.list("many")) == 7


@pytest.mark.parametrize(
    "fault", [(500, False), (409, False), (500, True)], ids=["500", "409", "lost answer"]
)
def test_s3_conditional_write_is_retried(s3, s3_server, fault):
    s3_server.faults.append(("PUT", "/entry", *fault))
    open_folder(s3).create("entry", b"mine")
    assert not s3_server.faults
    assert open_folder(s3).read("entry") == b"mine"


def test_a_missing_bucket_is_named(s3):
    with pytest.raises(OSError, match="bucket s3://no-such-bucket does not exist"):
        open_folder("s3://no-such-bucket/x").read("key")


@pytest.mark.parametrize("address", ["https://127.0.0.1/dataset", "hdfs://x/y", "s3://"])
def test_other_addresses_are_refused(address):
    with pytest.raises(UsageError):
        open_folder(address)
