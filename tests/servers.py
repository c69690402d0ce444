"""Servers on loopback: S3 (moto), GCS (gcp-storage-emulator), HTTP and FTP. Import the fixtures you need.

Neither emulator checks every precondition that its service documents, so the missing ones are added here.
"""

import json
import logging
import re
import threading
import uuid
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

BUCKET = "medlode-test"


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.02], daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()


class S3:
    """moto's S3, with conditional copies. A fault is (method, end of path, status, whether it is applied)."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app
        from moto.s3.models import s3_backends

        self.app, self.faults, self.writing = create_backend_app("s3"), [], threading.Lock()
        self.backend = s3_backends["123456789012"]["aws"]

    def __call__(self, request, respond):
        def error(status, code):
            respond(f"{status} Error", [("Content-Type", "application/xml")])
            return [f"<Error><Code>{code}</Code></Error>".encode()]

        with self.writing:
            for fault in self.faults:
                method, path, status, applied = fault
                if request["REQUEST_METHOD"] == method and request["PATH_INFO"].endswith(path):
                    self.faults.remove(fault)
                    list(self.app(request, lambda *_: None)) if applied else self._discard_body(request)
                    return error(status, "ConditionalRequestConflict" if status == 409 else "InternalError")
            if "HTTP_X_AMZ_COPY_SOURCE" in request:
                found = self.backend.get_object(*request["PATH_INFO"][1:].split("/", 1))
                expected = request.get("HTTP_IF_MATCH")
                if (found and "HTTP_IF_NONE_MATCH" in request) or (
                    found and expected not in (None, found.etag)
                ):
                    return error(412, "PreconditionFailed")
            return self.app(request, respond)

    @staticmethod
    def _discard_body(request):
        request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))


@contextmanager
def s3_running():
    """An S3 server with one bucket, and the environment that points clients at it."""
    import boto3
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3 = S3()
    with (
        serving(make_server("127.0.0.1", 0, s3, threaded=True)) as url,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_ENDPOINT_URL", url)
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        boto3.Session().client("s3").create_bucket(Bucket=BUCKET)
        yield s3


@pytest.fixture(scope="module")
def s3_server():
    with s3_running() as s3:
        yield s3


@pytest.fixture
def s3(s3_server):
    """The address of an empty folder on S3."""
    s3_server.faults.clear()
    return f"s3://{BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="module")
def gcs_server():
    import io

    from gcp_storage_emulator.exceptions import NotFound
    from gcp_storage_emulator.handlers.buckets import create_bucket
    from gcp_storage_emulator.server import RequestHandler
    from gcp_storage_emulator.storage import Storage

    class Handler(RequestHandler):
        def refuses(self, option, name, status):
            wanted = parse_qs(urlsplit(self.path).query).get(option)
            try:
                found = self.storage.get_file_obj(BUCKET, name)["generation"]
            except NotFound:
                found = "0"
            if wanted and wanted != [found]:
                self.send_error(status)
            return wanted and wanted != [found]

        def do_GET(self):
            if not self.refuses("generation", unquote(urlsplit(self.path).path.rpartition("/")[2]), 404):
                super().do_GET()

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.rfile, uploaded = io.BytesIO(body), re.search(rb'\{"name": ("[^"]+")', body)
            copied_to = unquote(urlsplit(self.path).path.rpartition("/")[2])
            if not self.refuses("ifGenerationMatch", json.loads(uploaded[1]) if uploaded else copied_to, 412):
                super().do_POST()

    storage = Storage(use_memory_fs=True)
    create_bucket(BUCKET, storage)
    server = type("Server", (HTTPServer,), {"request_queue_size": 64})(
        ("127.0.0.1", 0), partial(Handler, storage)
    )
    with serving(server) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", url)
        yield


@pytest.fixture
def gs(gcs_server):
    """The address of an empty folder on GCS."""
    return f"gs://{BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture(params=["local", "s3", "gs"])
def anywhere(request, tmp_path):
    """The address of an empty folder on each kind of storage."""
    return str(tmp_path / "a dataset") if request.param == "local" else request.getfixturevalue(request.param)


class Site:
    """A served folder. `faults[name]` is what the next requests get: a status, "drop" or "garble"."""

    def __init__(self, folder):
        self.folder, self.url, self.faults, self.requests = folder, "", {}, []


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "served")
    site.folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            name = unquote(urlsplit(self.path).path.rpartition("/")[2])
            site.requests.append(name)
            self.fault = site.faults[name].pop(0) if site.faults.get(name) else None
            self.send_error(self.fault) if isinstance(self.fault, int) else super().do_GET()

        def copyfile(self, source, output):
            data = source.read()
            output.write({"drop": data[: len(data) // 2], "garble": data[::-1], None: data}[self.fault])

        def log_message(self, *_):
            pass

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.folder))) as site.url:
        yield site


@pytest.fixture
def ftp_site(tmp_path):
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

    site, stop = Site(tmp_path / "served"), threading.Event()
    site.folder.mkdir()
    handler = type("Handler", (FTPHandler,), {"authorizer": DummyAuthorizer()})
    handler.authorizer.add_anonymous(str(site.folder))
    server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())
    site.url = f"ftp://127.0.0.1:{server.address[1]}"

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.02, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield site
    stop.set()
    thread.join()
