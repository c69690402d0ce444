"""The files in deploy/, without a Docker engine."""

import json
import os
import subprocess
from importlib.metadata import version

import pytest

from deploy.flink.cluster import TOOLS
from tests.clusters.image import ROOT, instructions

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]


def tool(name, *arguments):
    environment = os.environ | {"DATA": "/data"}
    done = subprocess.run(
        [TOOLS / "bin" / name, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_dockerfile_and_the_script_pass_their_linters():
    assert tool("hadolint", "deploy/Dockerfile") == ""
    assert tool("shellcheck", "deploy/install-test-tools.sh") == ""


def test_compose_gives_each_task_manager_a_pool_and_publishes_only_on_loopback():
    config = tool("docker-compose", "-f", "deploy/flink/compose.yaml", "config", "--format", "json")
    services = json.loads(config)["services"]
    managers = {
        f"service:{name}" for name, service in services.items() if service["command"] == ["taskmanager"]
    }
    assert len(managers) == 2
    assert {service.get("network_mode") for service in services.values()} == {*managers, None}
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    assert services["job-server"]["image"].endswith(f":{version('apache-beam')}")


def test_the_image_has_the_pinned_beam_and_compiled_kernels_and_no_checkout(image, reference, tmp_path):
    assert ["FROM", f"apache/beam_python3.11_sdk:{version('apache-beam')}"] in instructions()
    assert os.listdir(image.path("/opt/medlode")) == ["launch.py"]
    assert image.run(program=["-c", "import medlode; print(medlode.__file__)"]).startswith(
        str(image.packages)
    )
    assert "Compiling" not in image.run("annotate", reference.baseline, "-o", tmp_path)
