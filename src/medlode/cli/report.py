import click

from medlode.cli import reading
from medlode.cli.startup import start_quickly
from medlode.cli.terminal import note


@click.command("report")
@reading.dataset_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The HTML file to write, or - for standard output.",
)
@click.option("--title", help="The page's heading. Default: the dataset's name.")
@click.option(
    "--documents",
    type=click.IntRange(min=0),
    default=300,
    metavar="N",
    help="Abstracts to include. Default: 300.",
)
@click.option(
    "--top", type=click.IntRange(min=1), default=10, metavar="N", help="Rows in each list. Default: 10."
)
def command(dataset: str, output: str, title: str | None, documents: int, top: int) -> None:
    """Write one self-contained page of what a dataset holds.

    \b
    Examples:
      medlode report papers -o papers.html
      medlode report papers -o papers.html --title "Aspirin and asthma" --documents 2000
    """
    start_quickly()
    from pathlib import Path

    from medlode.query.dataset import Dataset

    page = Dataset(dataset).report(documents, top, title).encode(errors="replace")
    if output == "-":
        click.echo(page)
        return
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_bytes(page)
    note(f"Wrote {output}; open it in a browser.")
