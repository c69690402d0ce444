from collections.abc import Iterable
from pathlib import Path

import click

from medlode.cli import reading
from medlode.cli.startup import without_pandas

FORMATS = ("pubtator", "bioc-xml", "bioc-json", "jsonl", "chemdner-cem", "chemdner-cdi")


@click.command("export")
@reading.dataset_argument
@click.option("-f", "--format", "name", required=True, type=click.Choice(FORMATS, case_sensitive=False))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    default="-",
    help="A file, gzipped if its name ends in .gz. Default: standard output.",
)
def command(dataset: str, name: str, output: str) -> None:
    """Write a dataset's documents and annotations in a format that other tools read.

    \b
    Examples:
      medlode export papers --format pubtator > papers.pubtator
      medlode export papers --format bioc-xml -o papers.xml.gz
      medlode export papers --format jsonl | head -1
    """
    without_pandas()
    from medlode.formats import exports
    from medlode.store import Snapshot

    snapshot = Snapshot(dataset)
    write, tables = exports.FORMATS[name]
    buckets = ({table: snapshot.read(table, bucket) for table in tables} for bucket in snapshot.buckets)
    chunks = write(exports.in_batches(buckets))
    if output == "-" or (Path(output).exists() and not Path(output).is_file()):  # a pipe or a device
        with click.open_file(output, "wb") as stream:
            stream.writelines(chunks)
            stream.flush()
    else:
        _save(chunks, Path(output).resolve())


def _save(chunks: Iterable[bytes], path: Path) -> None:
    """The file appears only once it is whole, so a failure leaves an earlier export as it was."""
    import tempfile

    from isal import igzip

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".medlode-") as folder:
        draft = Path(folder, path.name)
        with igzip.open(draft, "wb") if path.suffix == ".gz" else draft.open("wb") as stream:
            stream.writelines(chunks)
        draft.replace(path)
