"""Putting idle cores to work while the driver imports Beam and loads the model.

A task begins in a process of its own. The worker that later gets that task relays what the process yields.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from medlode.pipelines.runners import local_pool
from medlode.store.staging import Count

Task = Callable[[Count], Iterator[Any]]


def _run(task: Task) -> None:
    assert local_pool.driver
    for item in task(local_pool.driver.count):
        local_pool.driver.connection.send(("item", None, item))


def _relay(connection: Connection, task: Task, count: Count) -> Iterator[Any]:
    """If the process fails or dies, do the task here: it is idempotent, and fails where Beam can see it."""
    while True:
        kind, key, value = "failed", None, None
        with suppress(EOFError, OSError):
            kind, key, value = connection.recv()
        if kind == "item":
            yield value
        elif kind == "count":
            count(str(key), value)  # type: ignore[arg-type]
        else:
            yield from () if kind == "done" else task(count)
            return


@contextmanager
def head_start(tasks: Mapping[Any, Task]) -> Iterator[dict[Any, Task]]:
    """Begin the tasks now, and give for each the task that takes over from it."""
    with local_pool.Workers() as workers:
        yield {name: partial(_relay, workers.fork(partial(_run, task)), task) for name, task in tasks.items()}
