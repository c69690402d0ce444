"""`medlode annotate`."""

import time

import click

from medlode.cli.jobs import finish, job_command, model_option, names_option, types_option
from medlode.pipelines.runners import LaunchOptions


@job_command("annotate")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", "dataset", metavar="DATASET", required=True, help="A folder, s3:// or gs://.")
@model_option
@types_option
@names_option
def command(
    inputs: tuple[str, ...],
    dataset: str,
    model: str | None,
    types: str | None,
    names: str | None,
    options: LaunchOptions,
) -> None:
    """Tag citations, and store them in a dataset.

    INPUT is a file, folder, glob or URL. The dataset is created or added to. Inputs that it already holds are
    skipped, and a run that was cut off resumes. It keeps the model, types and names that it was created with.

    \b
    Examples:
      medlode annotate citations.nbib -o papers
      medlode annotate 'pubmed/*.xml.gz' -o medline --types chemical,gene
      medlode annotate https://ftp.ncbi.nlm.nih.gov/pubmed/baseline/ -o s3://my-bucket/medline
    """
    started = time.monotonic()
    from medlode.pipelines.annotate import annotate

    finish(annotate(inputs, dataset, model, types, names, options), options, started, "Nothing to add.")
