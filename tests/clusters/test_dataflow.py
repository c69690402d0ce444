"""Dataflow, as far as it can be had without Google: a fake takes the job, and its graph is replayed here."""

import json
import os
import re
import shutil
import subprocess

import pytest

from medlode.store.folders import open_folder
from tests.clusters import fake_dataflow
from tests.clusters.image import ROOT, base_image
from tests.servers import BUCKET, gcs_server, gs, site  # noqa: F401
from tests.store.support import changes, contents

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

IMAGE = "--sdk_container_image=registry.example/medlode:1"


@pytest.fixture
def dataflow(gcs_server):  # noqa: F811
    with fake_dataflow.dataflow_running() as fake:
        yield fake


@pytest.fixture
def bucket(gs):  # noqa: F811
    return gs


def uploaded(folder):
    address = f"gs://{BUCKET}/{folder.name}"
    for path in folder.iterdir():
        open_folder(address).write(path.name, path.read_bytes())
    return address


def download(address, folder):
    parent, _, name = address.replace("storage.googleapis.com/", "gs://").rpartition("/")
    (folder / name).write_bytes(open_folder(parent).read(name))
    return folder / name


def replay(job, worker, folder):
    """Returns where the worker found Medlode."""
    graph = download(job["environment"]["sdkPipelineOptions"]["options"]["pipelineUrl"], folder)
    return worker.run(graph, program=["-P", fake_dataflow.__file__]).splitlines()[-1]


def test_a_submitted_job_runs_on_the_staged_package_alone(dataflow, image, reference, bucket, tmp_path):
    worker, found = base_image(tmp_path / "worker"), []

    def run_as_dataflow_would(job):
        (pool,) = job["environment"]["workerPools"]
        (wheel,) = (package["location"] for package in pool["packages"] if package["name"].endswith(".whl"))
        install = ["-m", "pip", "install", "--no-index", "--force-reinstall", "--no-deps"]
        subprocess.run([worker.python, *install, download(wheel, tmp_path)], check=True)
        for kernel in (image.packages / "medlode").rglob("*.nb[ic]"):  # only to save compiling them again
            shutil.copy(kernel, worker.packages / kernel.relative_to(image.packages))
        found.append(replay(job, worker, tmp_path))
        return "JOB_STATE_DONE"

    dataflow.on_job = run_as_dataflow_would
    output = image.run("annotate", uploaded(reference.baseline), "-o", bucket, *dataflow.options)
    assert "job-1" in output and contents(bucket) == reference.loaded
    assert found == [str(worker.packages / "medlode" / "__init__.py")]
    (pool,) = dataflow.jobs[0]["environment"]["workerPools"]
    assert (pool["machineType"], pool["numWorkers"], pool["diskSizeGb"]) == ("n2-standard-4", 1, 50)
    (about,) = worker.packages.glob("medlode-*.dist-info/METADATA")
    assert re.search(r"^Requires-Dist: numba==\d", about.read_text(), re.MULTILINE)


def test_the_flex_template_commits_with_no_launcher(dataflow, image, reference, bucket, tmp_path):
    specification = json.loads((ROOT / "deploy" / "dataflow" / "metadata.json").read_text())
    declared = {parameter["name"]: parameter.get("regexes", []) for parameter in specification["parameters"]}

    def launch(**parameters):
        assert all(re.match(form, value) for name, value in parameters.items() for form in declared[name])
        template = f"gs://{BUCKET}/templates/{os.urandom(4).hex()}"
        given = [*(f"--{name}={value}" for name, value in parameters.items()), IMAGE, *dataflow.options]
        program = [image.path(image.environment["FLEX_TEMPLATE_PYTHON_PY_FILE"])]
        output = image.run(*given, f"--template_location={template}", program=program)
        return output, json.loads(download(template, tmp_path).read_text())

    output, job = launch(command="annotate", dataset=bucket, inputs=uploaded(reference.baseline))
    assert "template is written" in output and not open_folder(bucket).list("documents")
    assert ".whl" not in json.dumps(job)
    replay(job, image, tmp_path)
    assert contents(bucket) == reference.loaded

    nightly = {"command": "update", "dataset": bucket, "source": uploaded(reference.updates)}
    replay(launch(**nightly)[1], image, tmp_path)
    assert contents(bucket) == reference.updated and changes(bucket) == reference.changes
    assert "empty job" in launch(**nightly)[0]
    assert not dataflow.jobs


def test_a_whole_baseline_is_planned_dry_and_then_submitted(dataflow, image, site, bucket, tmp_path):  # noqa: F811
    for number in range(1, 1335):
        (site.folder / f"pubmed26n{number:04}.xml.gz").touch()
    command = ["annotate", f"{site.url}/", "-o", bucket, *dataflow.options, IMAGE]
    assert "1,334 file(s). This was a dry run" in image.run(*command, "--dry_run=True")
    assert not dataflow.jobs and not open_folder(bucket).list("_state/models")

    assert "CANCELLED" in image.run(*command, "--machine_type=c3-standard-8", status=1)
    environment = dataflow.jobs[0]["environment"]
    assert [(pool["machineType"], pool["numWorkers"]) for pool in environment["workerPools"]] == [
        ("c3-standard-8", 14)
    ]
    graph = download(environment["sdkPipelineOptions"]["options"]["pipelineUrl"], tmp_path)
    assert graph.stat().st_size < 1 << 20  # Dataflow takes 10 MB
    assert not any(name.endswith(".gz") for name in site.requests)


@pytest.mark.parametrize(
    ("wrong", "address", "message"),
    [
        ("--project=", "gs://some-bucket/dataset", "give --project PROJECT_ID"),
        ("--region=", "gs://some-bucket/dataset", "give --region us-central1"),
        ("--project=123456", "gs://some-bucket/dataset", "not project number"),
        ("--temp_location=/tmp", "gs://some-bucket/dataset", "temp_location"),
        ("--staging_location=gs://No Bucket/x", "gs://some-bucket/dataset", "staging_location"),
        ("--disk_size_gb=large", "gs://some-bucket/dataset", "wrong value"),
        ("--num_workers=2", "a/folder", "cannot reach .*a/folder on this machine"),
    ],
)
def test_mistakes_are_refused_before_any_request(dataflow, wrong, address, message):
    from medlode.errors import UsageError
    from medlode.pipelines.runners import LaunchOptions

    with pytest.raises(UsageError, match=message):
        LaunchOptions(beam_args=[*dataflow.options, wrong]).check([address])
