"""The `medlode` program. Each command is the `command` of the module that bears its name.

Command modules import the rest of the package inside their functions, which keeps `--help` quick.
"""

import importlib
import os
from typing import Any

import click

from medlode import __version__
from medlode.errors import MedlodeError

COMMANDS = (
    *("annotate", "update", "retag", "status", "verify"),
    *("tag", "search", "show", "relations", "export", "report"),
    *("download", "induce", "weak-label", "train", "evaluate"),
)


class Program(click.Group):
    """Loads a command when it is asked for, and prints a user's error without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except (MedlodeError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(getattr(error, "exit_code", 1))


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="medlode")
def program() -> None:
    """Turn MEDLINE into Parquet tables of entity mentions, document indexes and relations.

    \b
    Examples:
      medlode annotate citations.nbib -o papers
      medlode search papers aspirin asthma
      medlode report papers -o papers.html
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # work is spread over processes, not threads
    program(prog_name="medlode")
