"""Enough of Dataflow's API on loopback to take a job. As a program, it replays a submitted graph."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory


class FakeDataflow:
    """`on_job(job)` does a job's work, in a thread, and returns its last state."""

    def __init__(self):
        self.jobs, self.options, self.state = [], [], None
        self.on_job = lambda job: "JOB_STATE_CANCELLED"

    def run(self, job):
        state = "JOB_STATE_FAILED"
        try:
            state = self.on_job(job)
        finally:
            self.state = state


@contextmanager
def dataflow_running():
    """Also turns off every way in which Google's libraries look for credentials."""
    import pytest

    from tests.servers import BUCKET, serving

    fake = FakeDataflow()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            fake.jobs.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            fake.state = "JOB_STATE_RUNNING"
            self.answer(fake.state)
            threading.Thread(target=fake.run, args=[fake.jobs[-1]]).start()

        def do_GET(self):
            self.answer(fake.state) if self.path.startswith("/v1b3/") else self.send_error(404)

        def answer(self, state):
            body = json.dumps({"id": f"job-{len(fake.jobs)}", "currentState": state}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with (
        serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as url,
        TemporaryDirectory() as empty,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.delenv("GOOGLE_APPLICATION_CREDENTIALS", raising=False)
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("CLOUDSDK_CONFIG", empty)
        for name in ("GCE_METADATA_HOST", "GCE_METADATA_IP"):
            patch.setenv(name, url.removeprefix("http://"))
        fake.options = [
            *("--runner=DataflowRunner", "--project=some-project", "--region=us-central1", "--no_auth"),
            f"--temp_location=gs://{BUCKET}/tmp",
            f"--dataflow_endpoint={url.replace('127.0.0.1', 'localhost')}",  # Beam looks for this very word
        ]
        yield fake


def replay(graph):
    """Run a pipeline.pb on Beam's stock local runner, with this process in place of the container."""
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.portability.api import beam_runner_api_pb2
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import EmbeddedPythonEnvironment

    pipeline = beam_runner_api_pb2.Pipeline.FromString(graph)
    for environment in pipeline.components.environments.values():
        environment.CopyFrom(EmbeddedPythonEnvironment.default().to_runner_api(None))
    FnApiRunner().run_via_runner_api(pipeline, PipelineOptions([])).wait_until_finish()


if __name__ == "__main__":
    replay(Path(sys.argv[1]).read_bytes())
    print(sys.modules["medlode"].__file__)
