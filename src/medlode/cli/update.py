"""`medlode update`."""

import time

import click

from medlode.cli.jobs import finish, job_command
from medlode.pipelines.runners import LaunchOptions


@job_command("update")
@click.argument("dataset")
@click.option(
    "--source",
    metavar="FOLDER_OR_URL",
    help="A folder, bucket, HTTPS or FTP listing.  [default: NLM's update files]",
)
def command(dataset: str, source: str | None, options: LaunchOptions) -> None:
    """Apply NLM's new update files to a dataset, in order.

    It goes on from the highest number that the dataset holds, and checks each file against its .md5.
    A missing number, a bad file or a new baseline year stops it with exit status 1, after the files
    before that point are committed.

    \b
    Examples:
      medlode update medline
      medlode update s3://my-bucket/medline --source /mirror/pubmed/updatefiles
    """
    started = time.monotonic()
    from medlode.pipelines.update import update

    finish(update(dataset, source, options), options, started, "Nothing new: the dataset is up to date.")
