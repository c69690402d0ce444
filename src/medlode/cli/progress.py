"""A job's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter
from datetime import timedelta
from typing import Any

import click

from medlode.pipelines.runners import Watcher

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 30.0


def plain(text: str) -> str:
    """Text with no character that a terminal would obey. A file's name may hold any."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


class Progress(Watcher):
    """Draws only when it is called: workers are forked, and no thread may be writing at that moment."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet, self.counts = quiet, Counter[str]()
        self._stage, self._input_bytes = "", 0
        self._bar: Any = None
        self._began = self._drawn = time.monotonic()

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: Any) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def note(self, message: str) -> None:
        if self._bar:
            self._bar.console.print(plain(message), markup=False, highlight=False, emoji=False)
        else:
            click.echo(plain(message), err=True)

    def stage(self, name: str, input_bytes: int = 0) -> None:
        self._stage, self._began = name, time.monotonic()
        self._input_bytes = input_bytes or self._input_bytes
        if name == "Done":
            self.__exit__()
        elif sys.stderr.isatty():
            self._draw()

    def count(self, name: str, amount: int) -> None:
        self.counts[name] += amount
        if name == "records_spooled" and self._stage != "Tagging":
            self.stage("Tagging")
        elif name == "buckets_planned":
            self.stage("Writing")

    def tick(self) -> None:
        interval = _REDRAW_SECONDS if sys.stderr.isatty() else _LOG_SECONDS
        if self._stage and time.monotonic() - self._drawn >= interval:
            self._draw()

    def status(self) -> tuple[float | None, str]:
        """How much of the stage is done, if that is known, and its count, rate and time left in words."""
        counts, elapsed = self.counts, max(time.monotonic() - self._began, 1e-3)
        if self._stage == "Writing":
            done, total = counts["buckets_merged"], counts["buckets_planned"]
            share = done / total if total else None
            words = f"{done:,} of {total:,} buckets"
        elif self._stage == "Tagging":
            # Until all is read, the total is judged from the records in the bytes so far.
            done = counts["documents_tagged"] + counts["documents_reused"]
            read = counts["files_read"] / max(counts["files_planned"], 1)
            read = counts["bytes_read"] / self._input_bytes if self._input_bytes else read
            share = min(1, read * done / max(counts["records_spooled"], 1)) if read else None
            rate = counts["documents_tagged"] / elapsed
            words = f"{done:,} of {counts['records_spooled']:,} read, {rate:,.0f}/s"
        else:
            return None, f"{timedelta(seconds=round(elapsed))}"
        if share:
            words += f", {timedelta(seconds=round(elapsed * (1 - share) / share))} left"
        return share, words

    def _draw(self) -> None:
        self._drawn = time.monotonic()
        if self.quiet:
            return
        share, words = self.status()
        if not sys.stderr.isatty():
            click.echo(f"{self._stage}: {words}", err=True)
            return
        if self._bar is None:
            self._bar = _new_bar()
        task = self._bar.tasks[0]
        task.total = None if share is None else 1
        self._bar.update(task.id, description=self._stage, completed=share or 0, words=words, refresh=True)


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description:<10}"),
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.fields[words]}"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None, words="")
    bar.start()
    return bar
