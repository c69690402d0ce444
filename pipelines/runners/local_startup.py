"""Starting a run on this machine quickly and quietly."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from medlode.pipelines.runners import Build, LaunchOptions, Watcher

# Beam imports each connector whose libraries are installed, which takes most of its start-up time.
# It treats all of these as optional, and Medlode reaches storage by its own means.
_UNUSED_BY_BEAM = (
    *("pandas", "torch", "bson", "pymongo", "apitools", "google.cloud", "google.api_core", "google.auth"),
    *("apache_beam.io.gcp.bigquery", "apache_beam.io.gcp.gcsfilesystem", "apache_beam.io.hadoopfilesystem"),
    *("apache_beam.io.aws", "apache_beam.io.azure"),
)


class _Absent:
    """An import hook under which some modules seem not to be installed."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def find_spec(self, name: str, *_: Any) -> None:
        if name in self.names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def _without_modules(*names: str) -> Iterator[None]:
    hook: Any = _Absent(names)
    sys.meta_path.insert(0, hook)
    try:
        yield
    finally:
        sys.meta_path.remove(hook)


@contextmanager
def _without_logging() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


def import_beam(lean: bool) -> None:
    """A lean Beam stays so for the life of the process: it has no cloud connectors."""
    with _without_logging(), _without_modules(*(_UNUSED_BY_BEAM if lean else ())):
        import apache_beam.runners.portability.fn_api_runner  # noqa: F401


def available_cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # the file says "max" where there is no limit
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


@contextmanager
def announcing_compilation(watcher: Watcher) -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                watcher.note("Compiling for this machine. That takes up to a minute, on the first run only.")
                self.said = True
                gc.enable()  # unlike importing, compiling makes much garbage
            watcher.tick()

        def on_end(self, _: Any) -> None:
            watcher.tick()

    with event.install_listener("numba:compile", Announcer()):
        yield


def run_locally(build: Build, options: LaunchOptions, preload: Callable[[], None] | None) -> None:
    import_beam(lean=options.own_process)
    if preload:
        with announcing_compilation(options.watcher):
            preload()
    from medlode.pipelines.runners.local import run_pipeline

    if options.own_process:
        gc.freeze()  # what was loaded stays, so no collection need look at it
        gc.enable()
    with _without_logging():  # a worker's failure comes back as an exception
        run_pipeline(build, options, options.workers or available_cores())
