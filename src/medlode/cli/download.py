from pathlib import Path

import click

from medlode.downloads.catalogue import SOURCES
from medlode.errors import MedlodeError


@click.command("download")
@click.argument(
    "names", nargs=-1, metavar="[NAME]...", type=click.Choice(list(SOURCES), case_sensitive=False)
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    help="The data folder. Default: data.",
)
@click.option(
    "--mirror",
    metavar="FOLDER_OR_URL",
    help="Fetch https://HOST/PATH from MIRROR/HOST/PATH, as `wget -x` saves it, and from nowhere else.",
)
@click.option("--list", "only_list", is_flag=True, help="Show each name, its makers and its addresses.")
def command(names: tuple[str, ...], output: Path, mirror: str | None, only_list: bool) -> None:
    """Get corpora and vocabularies for `medlode train` from their publishers: those named, or all.

    Files that the folder already has are kept, so running it again resumes. Each publisher's terms apply.

    \b
    Examples:
      medlode download --list
      medlode download chemdner mesh -o data
      medlode download -o data --mirror https://mirror.example.org/corpora
    """
    chosen = {name: SOURCES[name] for name in names or SOURCES}
    if only_list:
        for name, source in chosen.items():
            click.echo(f"{name}: {source.about} ({source.credit})")
            click.echo("".join(f"  {download.url}\n" for download in source.downloads), nl=False)
        return

    from medlode.cli.terminal import note
    from medlode.downloads.install import install

    failed = []
    for name, source in chosen.items():
        try:
            install(source, output, mirror, lambda address: note(f"Fetching {address}"))
        except MedlodeError as error:
            note(f"{name}: {error}")
            failed.append(name)
    if failed:
        raise MedlodeError(f"Could not get {', '.join(failed)}; run the command again for what is missing.")
    note(f"{output} holds {', '.join(chosen)}.")
