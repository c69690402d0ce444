"""A job on any runner but the local one. A subclass says how its runner differs from Beam's portable one."""

import logging
import os
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.options import pipeline_options
from apache_beam.runners.runner import PipelineState

from medlode import __version__
from medlode.errors import MedlodeError, UsageError
from medlode.pipelines.runners import Addresses, Build, LaunchOptions, value_of
from medlode.pipelines.runners.shipping import build_wheel, check_worker
from medlode.store.addresses import resolve, scheme_of

RESUME = "run the command again, and it will reuse the work that is done"

# From the most telling line of a runner's report to the least: our error, Python's, Java's, any.
_OWN_ERROR = re.compile(r"medlode\.errors\.\w+: (.+?)(?: \[while running .*)?$", re.MULTILINE)
_CAUSES = (r"^(\w[\w.]*: .+) \[while running ", r"^Caused by: (.+)", r"\A\s*(.+)")


def failure(report: str) -> MedlodeError:
    """One sentence from the pages of stack traces with which a runner reports a failed job."""
    if own := _OWN_ERROR.findall(report):
        return MedlodeError(own[-1])
    causes = (found[-1] for pattern in _CAUSES if (found := re.findall(pattern, report, re.MULTILINE)))
    return MedlodeError(f"The job failed ({next(causes, 'no reason given').rstrip('. ')}); {RESUME}.")


def _silence_beam() -> None:
    """Beam raises a failure, but also logs its stack traces, and its threads die of it aloud, even later."""
    logging.disable(logging.CRITICAL)
    threading.excepthook = lambda _: None


def _in_background(function: Callable[[], Any]) -> Future[Any]:
    """In a thread that, unlike an executor's, does not keep the process alive."""
    outcome = Future[Any]()

    def call() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return outcome


class Cluster:
    name = "the cluster"
    job_error: type[Exception] = RuntimeError  # how Beam reports that the job itself failed
    server_options: tuple[str, ...] = ()  # options that the job server knows, and Beam's Python side does not

    def __init__(self, options: LaunchOptions, addresses: Addresses) -> None:
        self.options, self.watcher = options, options.watcher
        self.addresses = list(map(resolve, addresses))
        self.given = self.parse([])
        made_up = f"medlode-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
        self.job_name = self.value("--job_name") or made_up

    def parse(self, defaults: list[str]) -> pipeline_options.PipelineOptions:
        """The user's options come last, so they win."""
        try:
            parsed = pipeline_options.PipelineOptions([*defaults, *self.options.beam_args])
            parsed.get_all_options(retain_unknown_options=True)
        except SystemExit:  # argparse has said what is wrong
            raise UsageError("A Beam pipeline option has a wrong value; correct it.") from None
        parsed.view_as(
            pipeline_options.TestOptions
        ).dry_run = self.options.is_dry  # Beam takes "false" as true
        return parsed

    def value(self, option: str) -> str | None:
        return value_of(option, self.options.beam_args)

    def check(self) -> None:
        """Refuse what cannot work, without a connection."""
        try:
            if not self.options.is_local:
                beam.runners.create_runner(str(self.value("--runner")))
        except ValueError:
            raise UsageError(
                f"Beam has no runner '{self.value('--runner')}'; "
                "choose DirectRunner, FlinkRunner, DataflowRunner or DaskRunner."
            ) from None

    def defaults(self) -> list[str]:
        return [f"--job_name={self.job_name}", "--no_save_main_session", "--job_server_timeout=120"]

    def needs_package(self) -> bool:
        """Whether the workers start from Beam's own image. Any other has Medlode installed."""
        in_docker = (self.value("--environment_type") or "DOCKER").upper() == "DOCKER"
        own = (
            "--sdk_container_image",
            "--environment_config",
            "--environment_option",
            "--environment_options",
        )
        return not self.options.is_local and in_docker and not any(map(self.value, own))

    def shared_folders(self) -> list[str]:
        """The folders of this machine that every worker must see under the same path."""
        paths = [address for address in self.addresses if not scheme_of(address)]
        return sorted({path if os.path.isdir(path) else os.path.dirname(path) for path in paths})

    def pipeline(self, build: Build, options: pipeline_options.PipelineOptions) -> beam.Pipeline:
        try:
            pipeline = beam.Pipeline("FnApiRunner" if self.options.is_local else None, options)
        except ValueError as error:
            raise UsageError(f"Beam refuses an option: {str(error).splitlines()[-1]}") from None
        # A reshuffle deals its elements out in turn, so each of the job's slots gets one.
        slots = max(options.view_as(pipeline_options.FlinkRunnerOptions).parallelism, 1)
        _ = (
            pipeline
            | "Slots" >> beam.Create(range(slots), reshuffle=False)
            | "ShareChecks" >> beam.Reshuffle()
            | "CheckWorkers" >> beam.Map(_check_slot, __version__, self.shared_folders())
        )
        build(pipeline)
        return pipeline

    def launch(self, build: Build) -> None:
        self.check()
        if self.options.own_process:
            _silence_beam()
        with tempfile.TemporaryDirectory(prefix="medlode-") as scratch:
            self.run(build, Path(scratch))

    def run(self, build: Build, scratch: Path) -> None:
        package = [f"--extra_package={build_wheel(scratch)}"] if self.needs_package() else []
        pipeline = self.pipeline(build, self.parse([*self.defaults(), *package]))
        if self.options.is_dry:
            self.rehearse(pipeline)
        elif self.options.is_deferred:
            self.submit(pipeline)
        else:
            self.follow(self.submit(pipeline))

    def rehearse(self, pipeline: beam.Pipeline) -> None:
        """Serialise the graph, as a submission would."""
        pipeline.to_runner_api(default_environment=beam.transforms.environments.EmbeddedPythonEnvironment())

    def submit(self, pipeline: beam.Pipeline) -> Any:
        try:
            return pipeline.run(test_runner_api=False)
        except grpc.FutureTimeoutError:
            raise MedlodeError("No job server answers; start it, or correct --job_endpoint.") from None
        except grpc.RpcError as error:
            raise MedlodeError(
                f"The job server did not take the job ({error.details()}); see its log."
            ) from None
        except NotImplementedError:
            raise UsageError("This runner needs the address of a job server; give --job_endpoint.") from None
        except RuntimeError as error:  # as when Beam cannot fetch or start a job server of its own
            raise MedlodeError(f"Beam could not submit the job: {str(error).splitlines()[0]}") from None

    def cancel(self, result: Any) -> None:
        result.cancel()

    def follow(self, result: Any) -> None:
        """Wait for the job's end. If the user stops the launcher, the job is cancelled too."""
        self.watcher.stage(f"Running on {self.name}")
        ended = _in_background(result.wait_until_finish)
        try:
            while not wait([ended], timeout=1).done:
                self.watcher.tick()
        except BaseException:
            with suppress(Exception):
                _in_background(lambda: self.cancel(result)).result(timeout=30)
            raise
        error = ended.exception()
        if error and not isinstance(error, self.job_error):
            raise MedlodeError(f"The connection to {self.name} is lost, but the job may go on; {RESUME}.")
        if error or ended.result() != PipelineState.DONE:
            raise failure(str(error or f"it ended as {ended.result()}"))


def _check_slot(_: int, version: str, folders: list[str]) -> None:
    check_worker(version, folders)
