"""The one place that launches a Beam pipeline and knows how the runners differ. It imports Beam late.

`local*` run it on this machine. `cluster` has what all other runners share, and `flink`, `dataflow` and
`dask` what is special to each.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from medlode.errors import UsageError

if TYPE_CHECKING:
    import apache_beam as beam

    from medlode.pipelines.runners.cluster import Cluster

Build = Callable[["beam.Pipeline"], Any]
Addresses = Iterable[str | os.PathLike[str]]

_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect", "bundlebaseddirect")


class Watcher:
    """Hears how a job goes. This one says nothing; the command line has one that does."""

    def note(self, message: str) -> None:
        """A sentence for the user."""

    def stage(self, name: str, input_bytes: int = 0) -> None:
        """The job begins a new phase."""

    def count(self, name: str, amount: int) -> None:
        """A counter of `transforms.counters` went up."""

    def tick(self) -> None:
        """Time has passed."""


@dataclass(frozen=True)
class LaunchOptions:
    workers: int | None = None  # by default, one for each core
    beam_args: Sequence[str] = ()
    watcher: Watcher = field(default_factory=Watcher)
    own_process: bool = False  # nothing else runs in this process, so a job may trim its imports

    @property
    def is_local(self) -> bool:
        return runs_locally(self.beam_args)

    @property
    def is_dry(self) -> bool:
        return (value_of("--dry_run", self.beam_args) or "no").lower() not in ("false", "no", "0")

    @property
    def is_deferred(self) -> bool:
        """The graph is built but not run: it is a dry run, or goes into a Dataflow template."""
        return self.is_dry or value_of("--template_location", self.beam_args) is not None

    def check(self, addresses: Addresses = ()) -> None:
        """Refuse options that cannot work, and addresses that the workers cannot reach. Opens nothing."""
        if self.is_deferred and not self.is_dry and runner_of(self.beam_args) != "dataflow":
            raise UsageError("Only Dataflow has templates; leave out --template_location.")
        if not self.is_local:
            _cluster(self, addresses).check()


def value_of(name: str, arguments: Sequence[str]) -> str | None:
    """The last value given for an option, found without importing Beam."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return next((value for option, value in reversed(list(pairwise(words))) if option == name), None)


def runner_of(arguments: Sequence[str]) -> str:
    """`flink` for `--runner FlinkRunner`, in any of the spellings that Beam takes."""
    return (value_of("--runner", arguments) or "direct").rpartition(".")[2].lower().removesuffix("runner")


def runs_locally(arguments: Sequence[str]) -> bool:
    return runner_of(arguments) in _LOCAL_RUNNERS


def _kind_of_cluster(arguments: Sequence[str], own_process: bool) -> "type[Cluster]":
    from medlode.pipelines.runners.local_startup import import_beam

    runner = runner_of(arguments)
    import_beam(lean=own_process and runner in (*_LOCAL_RUNNERS, "flink", "dask"))
    if runner == "flink":
        from medlode.pipelines.runners.flink import Flink

        return Flink
    if runner == "dataflow":
        from medlode.pipelines.runners.dataflow import Dataflow

        return Dataflow
    if runner == "dask":
        from medlode.pipelines.runners.dask import Dask

        return Dask
    from medlode.pipelines.runners.cluster import Cluster

    return Cluster


def _cluster(options: LaunchOptions, addresses: Addresses) -> "Cluster":
    return _kind_of_cluster(options.beam_args, options.own_process)(options, addresses)


def beam_options(arguments: Sequence[str], own_process: bool) -> dict[str, bool]:
    """Each of Beam's pipeline options for the chosen runner, and whether it takes a value."""
    kind = _kind_of_cluster(arguments, own_process)
    from apache_beam.options import pipeline_options

    parser = pipeline_options._BeamArgumentParser(conflict_handler="resolve")
    for group in pipeline_options.PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    known = {name: action.nargs != 0 for action in parser._actions for name in action.option_strings}
    return dict.fromkeys(kind.server_options, True) | known


def launch(
    build: Build, options: LaunchOptions, preload: Callable[[], None] | None = None, addresses: Addresses = ()
) -> None:
    """Run the pipeline that `build` makes, to its end.

    `preload` loads what every worker needs. A local run calls it once, before it forks the workers.
    `addresses` are what the workers will open, so that a cluster that cannot reach them says so.
    """
    if options.is_deferred:
        raise UsageError("This command has no --dry_run or --template_location; leave the option out.")
    if options.is_local:
        from medlode.pipelines.runners.local_startup import run_locally

        run_locally(build, options, preload)
    else:
        _cluster(options, addresses).launch(build)


def defer(build: Build, options: LaunchOptions, addresses: Addresses = ()) -> None:
    """Build the pipeline as `launch` would. A dry run ends there; else it is written as a template."""
    options.check()
    _cluster(options, addresses).launch(build)
