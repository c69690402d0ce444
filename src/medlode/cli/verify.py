"""`medlode verify`."""

import click

from medlode.cli.progress import plain
from medlode.errors import MedlodeError


@click.command("verify")
@click.argument("dataset")
def command(dataset: str) -> None:
    """Check that a dataset is whole.

    It reads every file, and checks checksums, schemas and order, that no row is duplicated or orphaned,
    and that no stray file is among the tables. Each fault is a line of output, and any gives exit status 1.

    \b
    Examples:
      medlode verify medline
      medlode verify gs://my-bucket/medline
    """
    from medlode.store import Snapshot
    from medlode.store.verify import problems

    snapshot, found = Snapshot(dataset), 0
    for problem in problems(snapshot):
        click.echo(plain(problem))
        found += 1
    if found:
        raise MedlodeError(f"The dataset is not whole ({found} above); restore what is named from a copy.")
    files, documents = len(snapshot.state.files), snapshot.rows("documents")
    click.echo(f"OK: commit {snapshot.state.commit} is whole ({files:,} files, {documents:,} documents).")
