"""`medlode weak-label`."""

import re
from pathlib import Path

import click

from medlode.cli.jobs import counted, job_command, model_option
from medlode.cli.progress import plain
from medlode.pipelines.runners import LaunchOptions

_TABLE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _listed(_ctx: click.Context, _option: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (value or "").split(","))))


@job_command("weak-label")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--tuples", "tables", type=_TABLE, multiple=True, required=True, help="A table of known tuples."
)
@click.option("-o", "--output", metavar="FOLDER", required=True, help="A new folder for the data set.")
@click.option("--relation", default="custom", metavar="NAME", help="A standard name sets the entity types.")
@click.option("--types", metavar="A,B", callback=_listed, help="The entity types.  [default: from the table]")
@click.option("--symmetric", is_flag=True, help="The order of the two terms means nothing.")
@click.option("--subject", metavar="COLUMNS", callback=_listed, help="Its columns, by heading or number.")
@click.option("--object", metavar="COLUMNS", callback=_listed, help="Its columns, by heading or number.")
@click.option("--several", is_flag=True, help="A subject cell lists several entities, not synonyms.")
@click.option("--synonyms", type=_TABLE, help="A table whose rows give a term, then other names for it.")
@model_option
def command(
    inputs: tuple[str, ...],
    tables: tuple[Path, ...],
    output: str,
    relation: str,
    types: tuple[str, ...],
    symmetric: bool,
    subject: tuple[str, ...],
    object: tuple[str, ...],
    several: bool,
    synonyms: Path | None,
    model: str | None,
    options: LaunchOptions,
) -> None:
    """Label sentences from a table of known tuples.

    A sentence that mentions both terms of a tuple is positive. INPUT is a dataset, or any file, folder, glob
    or URL that `annotate` reads. The table has the columns `subject` and `object`, and a cell may list names
    and ids with `|` between them. The output holds sentences.parquet and Craven's layout: all/, pos/ and five
    folds. `train` reads either.

    \b
    Examples:
      medlode weak-label medline --tuples known.tsv --relation subcellular_localization -o located
      medlode weak-label 'pubmed/*.xml.gz' --tuples targets.csv --types chemical,gene -o targets
      medlode weak-label medline --tuples pairs.tsv --subject symbol_a --object symbol_b --symmetric -o pairs
    """
    from medlode.formats.relations.tuples import TupleTable
    from medlode.pipelines.weak_label import weak_label

    chosen = [TupleTable(path, subject, object, several, synonyms) for path in tables]
    name, kinds = re.sub(r"[\s-]+", "_", relation.lower()), [type.lower() for type in types]
    labels = weak_label(inputs, chosen, output, name, kinds, symmetric, model, options)
    options.watcher.stage("Done")
    summary = f"Wrote {counted(labels.total(), 'sentence')} to {output}, {labels[True]:,} of them positive."
    click.echo(plain(summary), err=True)
