from pathlib import Path
from typing import Any

import click

from medlode.cli.jobs import counted, job_command
from medlode.cli.progress import Progress, plain
from medlode.errors import UsageError
from medlode.pipelines.runners import LaunchOptions


def _number(name: str, default: int, help: str, low: int = 1, high: int | None = None) -> Any:
    return click.option(name, type=click.IntRange(low, high), default=default, show_default=True, help=help)


@job_command("induce")
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False), help="The local folder for the files."
)
@click.option(
    "--clusters", type=click.IntRange(2, 5000), multiple=True, help="Write paths-N.txt. Repeat for several."
)
@click.option(
    "--dimensions",
    type=click.IntRange(2, 1000),
    multiple=True,
    help="Write vectors-N.txt. Repeat for several.",
)
@click.option(
    "--corpus",
    "corpora",
    type=click.Path(exists=True),
    multiple=True,
    help="Also read the text of this labelled corpus. Repeat for several.",
)
@_number("--min-tokens", 5, "Drop shorter sentences.")
@_number("--min-count", 3, "Leave out rarer words.", high=10**12)
@_number("--max-words", 500_000, "Keep only this many of the commonest words.", low=2, high=10**9)
@_number("--seed", 0, "Seeds the vectors. Clustering uses no random numbers.", low=0, high=2**32 - 1)
@click.option("--model", metavar="BUNDLE", help="The bundle whose sentence splitter to use.")
@click.option(
    "--scratch", metavar="ADDRESS", help="On a cluster: a folder that workers and launcher can reach."
)
def command(
    inputs: tuple[str, ...],
    output: str,
    clusters: tuple[int, ...],
    dimensions: tuple[int, ...],
    corpora: tuple[str, ...],
    model: str | None,
    scratch: str | None,
    options: LaunchOptions,
    **settings: int,
) -> None:
    """Learn Brown clusters and word vectors from unlabelled text, and print the files' paths.

    INPUT is a dataset, or any file, folder, glob or URL that `annotate` reads. With neither --clusters nor
    --dimensions, it makes 1,000 clusters and vectors of 100 dimensions.

    \b
    Examples:
      medlode induce baseline/ -o words
      medlode induce papers -o words --clusters 300 --clusters 1000
      medlode induce notes.jsonl --corpus train.pubtator -o words --dimensions 50
    """
    from medlode.models.words.induction import InduceSpec
    from medlode.pipelines.induce import induce
    from medlode.store.addresses import scheme_of

    if not inputs and not corpora:
        raise UsageError("There is no text to learn from; give at least one INPUT or --corpus.")
    if scheme_of(output):
        raise UsageError("`induce` writes to this machine; give a local folder as --output.")
    if not clusters and not dimensions:
        clusters, dimensions = (1000,), (100,)
    spec = InduceSpec(clusters, dimensions, **settings)
    progress = options.watcher
    assert isinstance(progress, Progress)
    try:
        result = induce(inputs, Path(output), spec, corpora, model, scratch, options)
    finally:
        progress.stage("Done")
        if rejected := progress.counts["records_rejected"]:
            progress.note(f"Left out {counted(rejected, 'record')} as unusable, such as for having no id.")
    progress.note(f"Learnt {counted(result.words, 'word')} from {counted(result.tokens, 'token')}.")
    for file in result.files:
        click.echo(plain(str(file)))
