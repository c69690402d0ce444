"""Each scheduler's file, read by that scheduler's own parser. deploy/install-scheduler-tools.sh gets them."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from medlode.cli import program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
TOOLS = ROOT / "build/tools/schedulers/bin"
CRONJOB = DEPLOY / "kubernetes/cronjob.yaml"


def run(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def broken(path, folder, right, wrong):
    """A copy with one mistake, to show that the parser would notice one."""
    assert right in path.read_text()
    (folder / path.name).write_text(path.read_text().replace(right, wrong))
    return folder / path.name


def test_every_scheduled_command_is_one_that_medlode_takes():
    files = [*DEPLOY.glob("systemd/*.service"), DEPLOY / "cron/crontab", *DEPLOY.glob("airflow/*.py")]
    pattern = r"""(?:bin/medlode|"\$MEDLODE") ((?:update|status) [^>'\n]+)"""
    commands = [shlex.split(found) for path in files for found in re.findall(pattern, path.read_text())]
    pod = yaml.safe_load(CRONJOB.read_text())["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    commands.append(pod["containers"][0]["command"][1:])
    assert len(commands) == 6
    for name, *arguments in commands:
        assert program.get_command(None, name).make_context(name, arguments).params["dataset"]


@pytest.mark.cluster
def test_systemd_accepts_the_service_and_timer(tmp_path):
    installed = shutil.which("medlode") or shutil.which("true")  # systemd checks that the program exists
    service = broken(
        DEPLOY / "systemd/medlode-update.service", tmp_path, "/opt/medlode/bin/medlode", installed
    )
    timer = Path(shutil.copy(DEPLOY / "systemd/medlode-update.timer", tmp_path))
    result = run("systemd-analyze", "verify", service, timer)
    assert (result.returncode, "medlode" in result.stderr) == (0, False), result.stderr
    assert "medlode" in run("systemd-analyze", "verify", broken(timer, tmp_path, "03:00", "33:00")).stderr


@pytest.mark.cluster
def test_cron_accepts_the_line(tmp_path):
    assert run("crontab", "-n", DEPLOY / "cron/crontab").returncode == 0  # Debian's -n only checks
    assert run("crontab", "-n", broken(DEPLOY / "cron/crontab", tmp_path, "17 3", "17 33")).returncode != 0


@pytest.mark.cluster
def test_the_cronjob_fits_the_kubernetes_schema(tmp_path):
    result = run(TOOLS / "kubernetes-validate", "--strict", CRONJOB)
    assert result.returncode == 0, result.stdout + result.stderr
    assert run(
        TOOLS / "kubernetes-validate", "--strict", broken(CRONJOB, tmp_path, "timeZone", "zone")
    ).returncode


@pytest.mark.cluster
def test_airflow_loads_the_dag(tmp_path):
    script = (
        "import json, sys; from airflow.dag_processing.dagbag import DagBag; bag = DagBag(sys.argv[1]); "
        "tasks = [task for dag in bag.dags.values() for task in dag.tasks]; "
        "print(json.dumps([bag.import_errors, {t.task_id: [*t.downstream_task_ids, *t.env] for t in tasks}]))"
    )
    folder = shutil.copytree(DEPLOY / "airflow", tmp_path / "dags")
    home = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    result = run(TOOLS / "python", "-c", script, folder, **home, AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="300")
    assert result.returncode == 0, result.stderr
    expected = {"update": ["check", "MEDLODE", "DATASET"], "check": ["MEDLODE", "DATASET"]}
    assert json.loads(result.stdout.splitlines()[-1]) == [{}, expected]
