"""What a Dask worker runs. The scheduler imports this module too, so Beam is imported only in a task."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from medlode.pipelines.runners.local_pool import first_raised
from medlode.pipelines.runners.shipping import check_worker

_counts: ContextVar[Counter[str]] = ContextVar("counts")  # a worker may run tasks in several threads


class Step(NamedTuple):
    """A DoFn and its arguments, side inputs among them."""

    fn: Any
    args: Sequence[Any]
    kwargs: dict[str, Any]


def _count(name: str, amount: int) -> None:
    from distributed.metrics import context_meter

    _counts.get(Counter())[name] += amount
    context_meter.digest_metric(f"medlode.{name}", amount, "count")


def _runner(step: Step, emit: Callable[[Any], None]) -> Any:
    from apache_beam.runners.common import DoFnRunner, Receiver
    from apache_beam.transforms import Windowing, window

    class Next(Receiver):
        def receive(self, value: Any) -> None:
            emit(value)

    return DoFnRunner(*step, (), Windowing(window.GlobalWindows()), {None: Next()})


def run_steps(elements: bytes, steps: bytes, version: str, folders: list[str]) -> tuple[bytes, Counter[str]]:
    """Stream elements through fused steps, as one bundle. Returns what comes out, and the counters.

    Both arrive pickled, or Dask would look into them for tasks of its own.
    """
    check_worker(version, folders)
    from apache_beam.transforms.window import GlobalWindows

    from medlode.transforms import counters

    counters.listener = _count
    _counts.set(counts := Counter[str]())
    outputs: list[Any] = []
    runners: list[Any] = []
    for step in reversed(pickle.loads(steps)):
        runners.insert(0, _runner(step, runners[0].process if runners else outputs.append))
    try:
        for runner in reversed(runners):
            runner.setup()
            runner.start()
        for element in pickle.loads(elements):
            runners[0].process(GlobalWindows.windowed_value(element))
        for runner in runners:
            runner.finish()
            runner.teardown()
    except Exception as error:
        raise first_raised(error) from None
    return pickle.dumps([output.value for output in outputs]), counts
