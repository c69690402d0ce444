"""Forked workers, and the driver's loop that serves them: shared queues, counters, results and deaths."""

import gc
import os
import pickle
import signal
import threading
import traceback
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

from medlode.errors import MedlodeError
from medlode.pipelines.runners import Watcher

CAN_FORK = hasattr(os, "fork")
_TICK_SECONDS = 0.2


class Driver:
    """A worker's line to the driver."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def offer(self, queue: int, item: bytes) -> bool:
        """Whether the queue took the item. It does not while an earlier queue can keep the others busy:
        the item is then best handled by its maker, at once, while its files are still in memory.
        """
        self.connection.send(("offer", queue, item))
        return self.connection.recv()

    def get(self, queue: int) -> bytes | None:
        """The next item, or None once the queue is empty and every worker has begun to get from it.

        So a worker must offer nothing more to a queue after its first `get` from it.
        """
        self.connection.send(("get", queue, None))
        return self.connection.recv()

    def count(self, name: str, amount: int) -> None:
        self.connection.send(("count", name, amount))


driver: Driver | None = None  # set in a worker


def first_raised(error: BaseException) -> BaseException:
    """The exception as our code raised it. Beam raises a copy with the step's name in its message."""
    while getattr(error, "_tagged_with_step", False) and error.__context__:
        error = error.__context__
    return error


def _portable(error: BaseException) -> BaseException:
    error = first_raised(error)
    if isinstance(error, MemoryError):
        return MedlodeError("A worker ran out of memory; run the command again with fewer --workers.")
    if isinstance(error, MedlodeError | OSError):
        with suppress(Exception):
            return pickle.loads(pickle.dumps(error))
    return RuntimeError("A worker failed:\n" + "".join(traceback.format_exception(error)))


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written, so this returns when the driver is gone
    os._exit(1)


def _be_worker(work: Callable[[], Any], connection: Connection, lifeline: int) -> NoReturn:
    global driver
    try:
        gc.freeze()  # or the collector would touch, and so copy, all that the worker inherits
        gc.enable()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver gets it too, and ends us
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_die_with_parent, args=[lifeline], daemon=True).start()
        driver = Driver(connection)
        connection.send(("done", None, work()))
    except BaseException as error:
        connection.send(("failed", None, _portable(error)))
    finally:
        os._exit(0)


class Workers:
    """Forks of this process. None outlives the `with` block, or this process."""

    def __init__(self) -> None:
        self.processes: dict[Connection, int] = {}
        self._lifeline, self._alive = os.pipe()

    def fork(self, work: Callable[[], Any]) -> Connection:
        ours, theirs = Pipe()
        process = os.fork()
        if not process:
            os.close(self._alive)
            _be_worker(work, theirs, self._lifeline)
        theirs.close()
        self.processes[ours] = process
        return ours

    def receive(self, connection: Connection) -> tuple[str, Any, Any]:
        """A worker's next message. Raises what the worker raised, or an error if it has died."""
        try:
            kind, key, value = connection.recv()
        except (EOFError, OSError):
            code = os.waitstatus_to_exitcode(os.waitpid(self.processes.pop(connection), 0)[1])
            cause = f"signal {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
            raise MedlodeError(
                f"A worker died ({cause}), perhaps for lack of memory; run the command again to resume, "
                "with fewer --workers if it recurs."
            ) from None
        if kind == "failed":
            raise value
        return kind, key, value

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: Any) -> None:
        for process in self.processes.values():
            os.kill(process, signal.SIGKILL)
        for connection, process in self.processes.items():
            os.waitpid(process, 0)
            connection.close()
        os.close(self._lifeline)
        os.close(self._alive)


class _Queues:
    """The driver's side of `Driver.offer` and `Driver.get`."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.items: dict[int, deque[bytes]] = defaultdict(deque)
        self.waiting: dict[int, deque[Connection]] = defaultdict(deque)
        self.getters: dict[int, set[Connection]] = defaultdict(set)

    def offer(self, worker: Connection, queue: int, item: bytes) -> None:
        taken = not any(items and worker in self.getters[other] for other, items in self.items.items())
        if taken:
            self.items[queue].append(item)
        _answer(worker, taken)
        self._serve(queue)

    def get(self, worker: Connection, queue: int) -> None:
        self.waiting[queue].append(worker)
        self.getters[queue].add(worker)
        self._serve(queue)

    def _serve(self, queue: int) -> None:
        items, waiting = self.items[queue], self.waiting[queue]
        while waiting and (items or len(self.getters[queue]) == self.workers):
            _answer(waiting.popleft(), items.popleft() if items else None)


def _answer(worker: Connection, value: Any) -> None:
    with suppress(OSError):  # a worker's death shows when we next read from it
        worker.send(value)


def run_forked(work: Callable[[int], Any], count: int, watcher: Watcher) -> list[Any]:
    """Call `work` with each number below `count`, each in its own process, and return the results."""
    queues = _Queues(count)
    results: dict[Connection, Any] = {}
    with Workers() as workers:
        connections = [workers.fork(partial(work, number)) for number in range(count)]
        while len(results) < count:
            watcher.tick()
            ready: Any = wait([line for line in connections if line not in results], _TICK_SECONDS)
            for connection in ready:
                kind, key, value = workers.receive(connection)
                if kind == "done":
                    results[connection] = value
                elif kind == "count":
                    watcher.count(key, value)
                elif kind == "offer":
                    queues.offer(connection, key, value)
                else:
                    queues.get(connection, key)
    return [results[connection] for connection in connections]
