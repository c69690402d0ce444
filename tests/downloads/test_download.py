"""`medlode download`, always with a mirror: a folder, or a loopback server."""

import gzip
import hashlib
import io
import tarfile
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from medlode.cli import program
from medlode.downloads import catalogue
from medlode.downloads.catalogue import SOURCES
from medlode.store import fetch
from tests.servers import serving

PUBTATOR = b"1|t|A title.\n1|a|An abstract.\n"
BIORED = {f"BioRED/{split}.PubTator": PUBTATOR for split in ("Train", "Dev", "Test")}
TREEBANK = {"v1/1.xml": b"<sentence/>", "v1/README": b"About"}


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members, links=()):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "FIRST_WAIT_SECONDS", 0)
    root, data = tmp_path / "mirror", tmp_path / "my data"
    requests, outages = [], []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(outages.pop()) if outages else super().do_GET()

        def log_message(self, *_):
            pass

    def put(url, content):
        path = root / url.partition("://")[2]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def publish(name, *contents):
        for download, content in zip(SOURCES[name].downloads, contents, strict=True):
            put(download.url, content)

    def run(*names, address=None):
        return CliRunner().invoke(program, ["download", *names, "-o", str(data), "--mirror", address or url])

    def files():
        found = (path for path in data.rglob("*") if path.is_file() and path.name != "DOWNLOADS.tsv")
        return {path.relative_to(data).as_posix(): path.read_bytes() for path in found}

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root))) as url:
        yield SimpleNamespace(**locals())


def test_fetches_after_an_outage_and_only_once(mirror):
    mirror.publish("biored", archive := zipped(BIORED | {"__MACOSX/BioRED/._Dev.PubTator": b"junk"}))
    mirror.outages += [503, 503]
    assert mirror.run("biored").exit_code == mirror.run("BioRED").exit_code == 0
    assert mirror.files() == {name.lower()[:7] + name[7:]: PUBTATOR for name in BIORED}
    assert len(mirror.requests) == 3
    assert hashlib.sha256(archive).hexdigest() in (mirror.data / "DOWNLOADS.tsv").read_text()


def test_the_users_own_files_are_kept(mirror):
    mirror.publish("biored", zipped(BIORED))
    (mirror.data / "biored").mkdir(parents=True)
    (mirror.data / "biored/Dev.PubTator").write_bytes(b"mine")
    assert mirror.run("biored", address=str(mirror.root)).exit_code == 0
    assert sorted(mirror.files().values()) == [PUBTATOR, PUBTATOR, b"mine"]


@pytest.mark.parametrize("sent", [bytes, gzip.compress])
def test_a_vocabulary_is_stored_gzipped_once(mirror, sent):
    mirror.publish("doid", sent(b"format-version: 1.2\n"))
    assert mirror.run("doid").exit_code == 0
    assert {name: gzip.decompress(content) for name, content in mirror.files().items()} == {
        "vocab/doid.obo.gz": b"format-version: 1.2\n"
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("doid", b"<html>Please sign in</html>", "does not hold what was expected"),
        ("doid", gzip.compress(b"format-version: 1.2\n")[:-3], "truncated"),
        ("biored", b"<html>Down for maintenance</html>", "not a whole zip or tar"),
        ("biored", zipped(BIORED)[:-30], "not a whole zip or tar"),
        ("biored", zipped({"Train.PubTator": PUBTATOR}), "holds no Dev.PubTator"),
        ("biored", zipped(BIORED | {"BioRED/Test.PubTator": b"other"}), "does not hold what was expected"),
        ("biored", None, "HTTP 404"),
    ],
    ids=range(7),
)
def test_a_bad_download_leaves_nothing_and_the_others_go_on(mirror, name, content, cause):
    if content:
        mirror.publish(name, content)
    mirror.publish("s800", PUBTATOR, PUBTATOR)
    result = mirror.run(name, "s800")
    assert result.exit_code == 1 and cause in result.stderr and f"Could not get {name};" in result.stderr
    assert sorted(mirror.files()) == ["s800/SPECIES_Test.PubTator", "s800/SPECIES_Train.PubTator"]


def test_only_the_needed_part_of_a_table_is_kept(mirror):
    annotations = b"#version: 1\ndatabase_id\tdisease_name\thpo_id\n"
    annotations += b"OMIM:1\tAn illness\tHP:1\nOMIM:1\tAn illness\tHP:2\n"
    mirror.publish("gene-disease", b"P1\tABC\tDOID:1\n", b"ncbi_gene_id\n", annotations)
    assert mirror.run("gene-disease").exit_code == 0
    assert (
        mirror.files()["gene-disease/hpo_disease_names.tsv"]
        == b"database_id\tdisease_name\nOMIM:1\tAn illness\n"
    )


def test_a_zip_bomb_is_refused(mirror, monkeypatch):
    monkeypatch.setattr("medlode.formats.limits.GROWTH_ALLOWANCE", 0)
    mirror.publish("biored", zipped({"Train.PubTator": bytes(4 << 20)}))
    assert "expands past the limit" in mirror.run("biored").stderr


def test_an_archive_cannot_write_outside_the_folder(mirror, tmp_path):
    escapes = {f"{prefix}/2.xml": b"<sentence/>" for prefix in ("../../../..", tmp_path, "out")}
    links = [("v1/3.xml", str(tmp_path / "private")), ("out", str(tmp_path))]
    (tmp_path / "private").write_text("<sentence/>")
    mirror.publish("genia-treebank", tarred(TREEBANK | escapes, links), *[b"1\n"] * 4)
    assert mirror.run("genia-treebank").exit_code == 0
    kept = sorted(path.relative_to(mirror.data).as_posix() for path in tmp_path.rglob("*.xml"))
    assert kept == ["genia-treebank/xml/1.xml", "genia-treebank/xml/2.xml"]


def test_abstracts_are_the_baselines_last_files_and_match_their_checksums(mirror, monkeypatch):
    monkeypatch.setattr(catalogue, "BASELINE_FILES", 2)
    content = gzip.compress(b"<PubmedArticleSet/>")
    for number, digest in enumerate([hashlib.md5(content).hexdigest()] * 2 + ["0" * 32], 1):
        mirror.put(f"{catalogue.BASELINE}pubmed26n000{number}.xml.gz", content)
        mirror.put(f"{catalogue.BASELINE}pubmed26n000{number}.xml.gz.md5", digest.encode())
    result = mirror.run("abstracts")
    assert result.exit_code == 1 and "checksum" in result.stderr
    assert mirror.files() == {"abstracts/pubmed26n0002.xml.gz": content}


def test_the_list_needs_no_connection_and_a_wrong_name_is_wrong_usage(mirror):
    listed = mirror.run("--list").stdout
    assert all(download.url in listed for source in SOURCES.values() for download in source.downloads)
    assert mirror.run("chemdnr").exit_code == 2
    assert mirror.requests == []


CORPORA = [name for name, source in SOURCES.items() if min(source.downloads[0].keep).startswith(f"{name}/")]


@pytest.mark.parametrize("name", [name for name in CORPORA if name != "abstracts"])
def test_real_corpora_pass_their_content_checks(name, data, unpacked, mirror):
    (archive,) = data.glob(f"*/{name}.tar.gz")
    root = unpacked(f"{archive.parent.name}/{name}").parent
    for download in SOURCES[name].downloads:
        members = {}
        for place, pattern in download.keep.items():
            for path in sorted((root / place).iterdir())[:5] if place.endswith("/") else [root / place]:
                members[f"top/{pattern.rpartition('/')[0]}/{path.name}"] = path.read_bytes()
        mirror.put(download.url, tarred(members) if pattern else next(iter(members.values())))
    result = mirror.run(name)
    assert result.exit_code == 0, result.stderr
    assert all(content == (root / place).read_bytes() for place, content in mirror.files().items())
