from collections.abc import Callable
from pathlib import Path

import click


@click.command("train")
@click.argument("recipe", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The new bundle's folder."
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the recipe's paths start. Default: the recipe's own folder.",
)
@click.option("--base", metavar="BUNDLE", help="Take the parts that the recipe leaves out from this bundle.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep each fitted CRF here, so that a later run repeats only the fits that changed.",
)
def command(recipe: Path, output: Path, data: Path | None, base: str | None, cache: Path | None) -> None:
    """Train a model bundle from a TOML recipe, and print its development scores.

    \b
    Examples:
      medlode train cell-lines.toml -o cell-lines
      medlode train models/recipes/default.toml --data data -o bundle
    """
    import json

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    from medlode.errors import UsageError
    from medlode.models.bundle import open_bundle
    from medlode.models.training.recipe import train_bundle
    from medlode.store import local_bundle

    try:
        text = recipe.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{recipe} is not UTF-8 text; save it as UTF-8.") from None
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (BarColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("")

        def steps(title: str, parts: int) -> Callable[[], None]:
            console.print(f"Training: {title}")
            progress.reset(task, total=parts)
            return lambda: progress.advance(task)

        train_bundle(
            text, data or recipe.parent, open_bundle(base and local_bundle(base)), output, cache, steps
        )
    click.echo(json.dumps(open_bundle(output).manifest["scores"], indent=1))
