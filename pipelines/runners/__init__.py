"""The one place that launches a Beam pipeline and knows how the runners differ. It imports Beam late."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import apache_beam as beam

Build = Callable[["beam.Pipeline"], Any]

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


def runs_locally(arguments: Sequence[str]) -> bool:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    runners = [value for option, value in pairwise(words) if option == "--runner"]
    return not runners or runners[-1].rpartition(".")[2].lower().removesuffix("runner") in _LOCAL_RUNNERS


def beam_options(arguments: Sequence[str], own_process: bool) -> dict[str, bool]:
    """Each of Beam's pipeline options, and whether it takes a value."""
    from medlode.pipelines.runners.local_startup import import_beam

    import_beam(lean=own_process and runs_locally(arguments))
    from apache_beam.options import pipeline_options

    parser = pipeline_options._BeamArgumentParser(conflict_handler="resolve")
    for group in pipeline_options.PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    return {name: action.nargs != 0 for action in parser._actions for name in action.option_strings}


def launch(build: Build, options: LaunchOptions, preload: Callable[[], None] | None = None) -> None:
    """Run the pipeline that `build` makes, to its end.

    `preload` loads what every worker needs. A local run calls it once, before it forks the workers.
    """
    if options.is_local:
        from medlode.pipelines.runners.local_startup import run_locally

        run_locally(build, options, preload)
        return
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions

    with beam.Pipeline(options=PipelineOptions(list(options.beam_args))) as pipeline:
        build(pipeline)
