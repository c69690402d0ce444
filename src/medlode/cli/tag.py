import sys
from collections.abc import Iterator
from typing import Any

import click

from medlode.cli.reading import TYPES, complete_from, split_types
from medlode.cli.startup import start_quickly

_CHUNK = 1 << 21


def _waiting_lines(stream: Any) -> Iterator[list[str]]:
    """The lines that have arrived so far: a file is tagged in batches, and a typist is not kept waiting."""
    from codecs import getincrementaldecoder

    decoder = getincrementaldecoder("utf-8-sig")(errors="replace")
    unfinished: list[str] = []
    while chunk := stream.read1(_CHUNK):
        finished, line_break, rest = decoder.decode(chunk).rpartition("\n")
        if line_break:
            yield [line.removesuffix("\r") for line in "".join([*unfinished, finished]).split("\n")]
            unfinished = []
        unfinished.append(rest)
    if last := "".join(unfinished) + decoder.decode(b"", final=True):
        yield [last]


@click.command("tag")
@click.argument("text", nargs=-1, metavar="[TEXT]")
@click.option("--model", metavar="BUNDLE", help="A model bundle's folder or URL. Default: the built-in one.")
@click.option(
    "--types",
    multiple=True,
    metavar="TYPES",
    callback=split_types,
    shell_complete=complete_from(*TYPES),
    help="Only these entity types, such as chemical,gene.",
)
@click.option("--names", type=click.Path(dir_okay=False), help="Your own list of names to tag as well.")
@click.option(
    "--json/--no-json", "as_json", default=None, help="JSON Lines or text. Default: JSON when piped."
)
def command(
    text: tuple[str, ...], model: str | None, types: list[str], names: str | None, as_json: bool | None
) -> None:
    """Tag a string, or each line of standard input.

    JSON output has one object for each line, with its `text`, `mentions` and `relations`.

    \b
    Examples:
      medlode tag "Cisplatin causes nephrotoxicity in rats."
      medlode tag --types chemical,disease < sentences.txt > tagged.jsonl
    """
    start_quickly()
    from medlode.cli import terminal
    from medlode.pipelines.runners import Watcher
    from medlode.pipelines.runners.local_startup import announcing_compilation
    from medlode.query.api import load

    class Notes(Watcher):
        def note(self, message: str) -> None:
            terminal.note(message)

    click.get_current_context().with_resource(announcing_compilation(Notes()))
    tagger = load(model, types or None, names)
    if text and text != ("-",):
        batches: Any = [[" ".join(text)]]
    else:
        if sys.stdin.isatty():
            terminal.note("Type a sentence and press Enter; Ctrl-D ends.")
        batches = _waiting_lines(sys.stdin.buffer)
    for lines in batches:
        documents = tagger.stream(lines)
        if not sys.stdout.isatty() if as_json is None else as_json:
            terminal.echo_json({"text": each.abstract} | each.annotations() for each in documents)
            continue
        for document in documents:
            terminal.echo(terminal.coloured(document.runs("abstract")))
            terminal.echo_annotations(document)
            terminal.echo()
