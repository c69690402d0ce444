"""What needs no cluster: options, messages and the checks that workers make."""

import pytest

from medlode import __version__
from medlode.errors import MedlodeError, UsageError
from medlode.pipelines.runners import LaunchOptions, beam_options, launch, runner_of
from medlode.pipelines.runners.cluster import failure
from medlode.pipelines.runners.flink import Flink
from medlode.pipelines.runners.shipping import check_worker


@pytest.mark.parametrize(
    "arguments",
    [
        ["--runner", "FlinkRunner"],
        ["--runner=flink"],
        ["--runner=DirectRunner", "--runner=apache_beam.runners.portability.flink_runner.FlinkRunner"],
    ],
)
def test_a_runner_is_known_by_any_of_its_names(arguments):
    assert runner_of(arguments) == "flink"
    assert beam_options(arguments, own_process=False)["--execution_mode_for_batch"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--runner=FlinkRunner"], "give --flink_master"),
        (["--runner=FlunkRunner"], "no runner 'FlunkRunner'"),
        (["--template_location=gs://some-bucket/template"], "Only Dataflow"),
    ],
)
def test_wrong_options_are_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        LaunchOptions(beam_args=arguments).check()


def test_a_job_that_has_no_dry_run_does_not_run_in_its_place():
    with pytest.raises(UsageError, match="no --dry_run"):
        launch(lambda pipeline: pytest.fail("it ran"), LaunchOptions(beam_args=["--dry_run=True"]))
    assert not LaunchOptions(beam_args=["--dry_run", "False"]).is_dry


def test_flink_gets_every_slot_and_a_process_for_each_unless_the_user_says_otherwise(monkeypatch):
    answers = {
        "taskmanagers": {
            "taskmanagers": [{"slotsNumber": 4, "memoryConfiguration": {"networkMemory": 128 << 20}}] * 3
        },
        "config": {"flink-version": "1.19.3"},
    }
    monkeypatch.setattr(Flink, "ask", lambda _, path: answers[path])

    def chosen(*arguments):
        flink = Flink(LaunchOptions(beam_args=["--runner=FlinkRunner", *arguments]), ())
        options = flink.parse(flink.defaults()).get_all_options()
        names = ("parallelism", "sdk_worker_parallelism", "flink_version", "environment_config")
        return [str(options[name]) for name in names], flink.needs_package()

    assert not any("BATCH_FORCED" in option for option in Flink(LaunchOptions(), ()).defaults())
    assert chosen() == (["12", "4", "1.19", "None"], True)
    assert chosen("--parallelism=5", "--environment_type=EXTERNAL") == (
        ["5", "4", "1.19", "localhost:50000"],
        False,
    )
    answers["taskmanagers"]["taskmanagers"] = []
    with pytest.raises(MedlodeError, match="no TaskManagers"):
        chosen()


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (
            "Traceback\nmedlode.errors.MedlodeError: It is gone; redo it. [while running 'A']\n",
            "It is gone; redo it.",
        ),
        (
            "java.Error: x\nCaused by: y\nOSError: Disk full [while running 'A']",
            "failed (OSError: Disk full);",
        ),
        ("java.Error: x\nCaused by: first\n\tat a.B\nCaused by: No slots.\n\tat c.D", "failed (No slots);"),
        ("", "no reason given"),
    ],
)
def test_a_runners_report_becomes_one_sentence(report, expected):
    assert expected in str(failure(report)) and "\n" not in str(failure(report))


def test_a_worker_refuses_another_version_or_a_folder_that_it_lacks(tmp_path):
    check_worker(__version__, [str(tmp_path)])
    with pytest.raises(MedlodeError, match=r"and the launcher 0\.0"):
        check_worker("0.0", [])
    with pytest.raises(MedlodeError, match=r"cannot see .*elsewhere"):
        check_worker(__version__, [str(tmp_path / "elsewhere")])
