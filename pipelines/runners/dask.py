"""Dask. Beam's own DaskRunner ignores a reshuffle, so one worker would do a whole job, and it computes a side
input anew for each task. This runner takes Beam's options, and runs the same graph as plain Dask tasks.

The steps between two shuffles are fused. Each element of a shuffle becomes a task, which goes to whichever
worker is free. Shuffles pass through the launcher, which suits Medlode's: they hold keys and counts.
"""

import pickle
from collections import Counter, defaultdict
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.internal.util import insert_values_in_args
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState

from medlode import __version__
from medlode.errors import MedlodeError
from medlode.pipelines.runners import Build, Watcher
from medlode.pipelines.runners.cluster import RESUME, Cluster, failure
from medlode.pipelines.runners.dask_task import Step, run_steps
from medlode.pipelines.runners.local_startup import available_cores

try:
    import cloudpickle
    import dask
    import distributed
except ImportError:
    raise MedlodeError("DaskRunner needs Dask; install Medlode's `dask` extra.") from None
from apache_beam.runners.dask.dask_runner import DaskOptions

_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1GB"}  # a stage holds the CRFs' weights


class _Flow(NamedTuple):
    """Part of a PCollection: the input of each task, and the steps that it has yet to go through."""

    tasks: list[list[Any]]
    steps: tuple[Step, ...] = ()


class _Primitives(PipelineVisitor):
    def __init__(self) -> None:
        self.nodes: list[AppliedPTransform] = []

    def visit_transform(self, node: AppliedPTransform) -> None:
        self.nodes.append(node)


class TaskRunner(PipelineRunner):
    """For bounded pipelines in the global window, without state or tagged outputs."""

    def __init__(self, client: Any, watcher: Watcher, folders: list[str]) -> None:
        super().__init__()
        self.client, self.watcher, self.folders = client, watcher, folders
        self.flows: dict[beam.pvalue.PValue, list[_Flow]] = {}

    def apply(self, transform: Any, input: Any, options: Any) -> Any:
        if not isinstance(transform, beam.Reshuffle):
            return super().apply(transform, input, options)
        return beam.PCollection(input.pipeline, element_type=input.element_type)

    def run_pipeline(self, pipeline: beam.Pipeline, options: Any) -> PipelineResult:
        pipeline.visit(primitives := _Primitives())
        readers = Counter(value for node in primitives.nodes for value in node.inputs)
        for node in primitives.nodes:
            (output,) = node.outputs.values()
            self.flows[output] = self._translate(node)
            if readers[output] != 1:  # a leaf, a side input, or the input of several steps
                self._compute(output)
        return PipelineResult(PipelineState.DONE)

    def _translate(self, node: AppliedPTransform) -> list[_Flow]:
        transform: Any = node.transform
        if isinstance(transform, beam.Impulse):
            return [_Flow([[b""]])]
        if isinstance(transform, beam.Flatten):
            return [flow for value in node.inputs for flow in self.flows[value]]
        (source,) = node.inputs
        if isinstance(transform, beam.Reshuffle):
            return [_Flow([[element] for element in self._compute(source)])]
        if isinstance(transform, beam.GroupByKey):
            groups = defaultdict(list)
            for key, value in self._compute(source):
                groups[key].append(value)
            return [_Flow([[group] for group in groups.items()])]
        sides = [
            type(side)._from_runtime_iterable(self._compute(side.pvalue), side._view_options())
            for side in node.side_inputs
        ]
        step = Step(transform.fn, *insert_values_in_args(transform.args, transform.kwargs, sides))
        return [_Flow(flow.tasks, (*flow.steps, step)) for flow in self.flows[source]]

    def _compute(self, value: Any) -> list[Any]:
        """A PCollection's elements. They are kept, so no step runs twice."""
        self.flows[value] = flows = [
            _Flow(self._run(flow)) if flow.steps else flow for flow in self.flows[value]
        ]
        return [element for flow in flows for task in flow.tasks for element in task]

    def _run(self, flow: _Flow) -> list[list[Any]]:
        # The steps are a task's result, so each worker fetches them once and the scheduler can restore them.
        steps = self.client.submit(bytes, cloudpickle.dumps(flow.steps), pure=False)
        tasks = [pickle.dumps(task) for task in flow.tasks]
        futures = self.client.map(
            run_steps, tasks, steps=steps, version=__version__, folders=self.folders, pure=False
        )
        outputs: dict[str, list[Any]] = {future.key: [] for future in futures}
        for future in distributed.as_completed(futures, loop=self.client.loop):
            elements, counts = future.result()
            outputs[future.key] = pickle.loads(elements)
            future.release()  # or Dask would run it again if its worker died
            for name, amount in counts.items():
                self.watcher.count(name, amount)
            self.watcher.tick()
        return list(outputs.values())


class Dask(Cluster):
    name = "Dask"

    def check(self) -> None:
        """With no scheduler's address, Dask starts workers on this machine."""

    def connect(self) -> Any:
        given = self.given.view_as(DaskOptions)
        if not given.address and not given.scheduler_file:
            workers = self.options.workers or available_cores()
            return distributed.Client(n_workers=workers, threads_per_worker=1, dashboard_address=None)
        if given.scheduler_file and not Path(given.scheduler_file).exists():
            self.watcher.note(f"Waiting for the scheduler to write {given.scheduler_file}.")
        try:
            client = distributed.Client(
                given.address,
                scheduler_file=given.scheduler_file,
                name=given.name,
                timeout=given.timeout or 60,
            )
        except (OSError, ValueError):
            where = given.address or given.scheduler_file
            raise MedlodeError(f"No Dask scheduler answers at {where}; start it, or correct that.") from None
        if not client.nthreads():
            self.watcher.note("The scheduler has no workers yet; waiting for one.")
        return client

    def run(self, build: Build, scratch: Path) -> None:
        if self.options.is_dry:
            build(beam.Pipeline(TaskRunner(None, self.watcher, []), self.given))
            return
        with dask.config.set(_SETTINGS), self.connect() as client:
            pipeline = beam.Pipeline(TaskRunner(client, self.watcher, self.shared_folders()), self.given)
            build(pipeline)
            try:
                pipeline.run(test_runner_api=False)
            except distributed.KilledWorker:
                raise failure("one task's workers keep dying, perhaps for lack of memory") from None
            except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
                raise MedlodeError(f"The connection to Dask's scheduler is lost; {RESUME}.") from None
