"""`medlode retag`."""

import time

import click

from medlode.cli.jobs import finish, job_command, model_option, names_option, types_option
from medlode.errors import UsageError
from medlode.pipelines.runners import LaunchOptions


@job_command("retag")
@click.argument("dataset")
@model_option
@types_option
@names_option
@click.option("--no-names", is_flag=True, help="Stop using the dataset's names file.")
def command(
    dataset: str,
    model: str | None,
    types: str | None,
    names: str | None,
    no_names: bool,
    options: LaunchOptions,
) -> None:
    """Tag a dataset's stored text again, with another model.

    What you give changes, and the rest stays. With no option, the dataset moves to the model in this
    package. Readers see the old annotations until the end, and a run that was cut off resumes.

    \b
    Examples:
      medlode retag medline
      medlode retag medline --model my-bundle
      medlode retag papers --names compounds.tsv --types all
    """
    started = time.monotonic()
    from medlode.pipelines.retag import retag

    if no_names and names is not None:
        raise UsageError("--names and --no-names contradict each other; give one of them.")
    summary = retag(dataset, model, types, names, no_names, options)
    finish(summary, options, started, "Nothing to do: the dataset is already tagged that way.")
