"""Counters in the runner's own metrics, under the namespace `medlode`."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from apache_beam.metrics import Metrics

NAMESPACE = "medlode"

Item = TypeVar("Item")

# Beam reports a counter only when its bundle ends, so the local runner listens here to show progress.
listener: Callable[[str, int], None] | None = None


def count(name: str, amount: int) -> None:
    Metrics.counter(NAMESPACE, name).inc(amount)
    if listener:
        listener(name, amount)


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Count the process's CPU time as `<stage>_microseconds`."""
    start = time.process_time()
    yield
    count(f"{stage}_microseconds", round((time.process_time() - start) * 1e6))


def timed_each(stage: str, items: Iterable[Item]) -> Iterator[Item]:
    """`timed` for a generator, without the time that later steps take between its items."""
    remaining = iter(items)
    while True:
        with timed(stage):
            item = next(remaining, None)
        if item is None:
            return
        yield item
