"""What the commands that run a Beam job share: their options, their process's set-up, and their ending."""

import errno
import functools
import gc
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from medlode.cli.progress import Progress, plain
from medlode.cli.startup import without_pandas
from medlode.errors import MedlodeError
from medlode.pipelines.runners import LaunchOptions, beam_options, runs_locally

if TYPE_CHECKING:
    from medlode.store.writer import Summary

_BEAM_ARGS = "medlode.beam_args"

model_option = click.option("--model", metavar="BUNDLE", help="A model bundle's folder or URL.")
types_option = click.option(
    "--types", metavar="LIST", help="The types to keep, such as chemical,gene, or all."
)
names_option = click.option(
    "--names",
    metavar="FILE",
    help="Your own names to tag. The dataset keeps a copy, and uses it from then on.",
)


def _owns_process(ctx: click.Context) -> bool:
    """False where a test or another program has called the command."""
    return ctx.find_root().info_name == "medlode"


class JobCommand(click.Command):
    """Sets aside Beam's pipeline options, with their values, before click parses the rest."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = {
            name: isinstance(parameter, click.Option) and not parameter.is_flag
            for parameter in self.get_params(ctx)
            for name in (*parameter.opts, *parameter.secondary_opts)
        }
        beam: dict[str, bool] = {}
        ours: list[str] = []
        theirs = ctx.meta[_BEAM_ARGS] = []
        words = iter(args)
        for word in words:
            name = word.partition("=")[0]
            if word == "--":
                ours += [word, *words]
                break
            if name.startswith("--") and name not in own:
                beam = beam or beam_options(args, _owns_process(ctx))
            known, into = (beam, theirs) if name in beam and name not in own else (own, ours)
            into.append(word)
            if known.get(word):
                if (value := next(words, None)) is None:
                    raise click.BadOptionUsage(word, f"Option '{word}' requires an argument.", ctx)
                into.append(value)
        return super().parse_args(ctx, ours)


def _terminated(*_: Any) -> None:
    raise MedlodeError("Stopped by SIGTERM; run the command again to resume.")


@contextmanager
def _explaining_full_disks() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise MedlodeError(
            f"Cannot write ({error.strerror}); make room for the dataset and in TMPDIR, "
            "then run the command again to resume."
        ) from None


def job_command(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    """`click.command`, with `--workers` and Beam's options, which the function gets as `options`."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        @functools.wraps(function)
        def run(workers: int | None, quiet: bool, **arguments: Any) -> Any:
            ctx = click.get_current_context()
            beam_args, own_process = tuple(ctx.meta[_BEAM_ARGS]), _owns_process(ctx)
            if own_process:
                signal.signal(signal.SIGTERM, _terminated)  # unwind, and so release the lease
            if own_process and runs_locally(beam_args):
                gc.disable()  # importing makes no garbage; the launch turns the collector on again
                without_pandas()
            with _explaining_full_disks(), Progress(quiet) as progress:
                return function(options=LaunchOptions(workers, beam_args, progress, own_process), **arguments)

        epilog = "Any Beam pipeline option, such as --runner, is passed on to Beam."
        command = click.command(name, cls=JobCommand, epilog=epilog)(run)
        command.params += [
            click.Option(
                ["--workers"], type=click.IntRange(1), help="Local processes.  [default: all cores]"
            ),
            click.Option(["-q", "--quiet"], is_flag=True, help="Show no progress."),
        ]
        return command

    return decorate


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())


def finish(summary: "Summary", options: LaunchOptions, started: float, idle: str) -> None:
    """Print the closing summary, and fail if an input did. `idle` is said if there was nothing to do."""
    options.watcher.stage("Done")
    lines = list(summary.notes)
    if summary.skipped:
        lines.append(f"Skipped {counted(len(summary.skipped), 'file')} that the dataset already holds.")
    if summary.inputs:
        totals = {
            name: sum(getattr(item, name) for item in summary.inputs)
            for name in ("read", "stored", "superseded", "rejected", "deletions")
        }
        deletions = counted(totals.pop("deletions"), "deletion")
        lines.append(
            f"Records:   {_listed(totals)}; {deletions}, from {counted(len(summary.inputs), 'file')}"
        )
        if totals["rejected"]:
            lines.append("           The table `rejects` says why each was rejected.")
    if summary.commit:
        kinds = ("added", "revised", "deleted") if summary.inputs else ("retagged",)
        lines.append(f"Citations: {_listed({kind: summary.changes[kind] for kind in kinds})}")
        lines.append(f"Mentions:  {_listed(dict(summary.mentions.most_common())) or 'none'}")
        seconds = time.monotonic() - started
        lines.append(
            f"Commit {summary.commit} holds {counted(summary.documents, 'citation')} ({seconds:.1f} s)."
        )
    elif summary.ok and not (options.is_deferred and summary.notes):
        lines.append(idle)
    lines += [f"Error: {reason}" for reason in summary.failed.values()]
    if summary.postponed:
        lines.append(f"To keep the order, {counted(len(summary.postponed), 'later file')} will wait for it.")
    if summary.stopped:
        lines.append(f"Error: {summary.stopped}")
    for line in lines:
        click.echo(plain(line), err=True)
    if not summary.ok:
        raise click.exceptions.Exit(1)
