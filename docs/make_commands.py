"""Write the reference in docs/commands.md from the program's own help: `python -m docs.make_commands`."""

import inspect
from pathlib import Path

import click

from medlode.cli import program

PAGE = Path(__file__).with_name("commands.md")
MARKER = "<!-- The rest is written by `python -m docs.make_commands`. -->\n"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _section(name: str, command: click.Command) -> str:
    context = click.Context(command, info_name=name)
    parts = [f"## {name}", f"`medlode {name} {' '.join(command.collect_usage_pieces(context))}`"]
    for paragraph in inspect.cleandoc(f"{command.help}").split("\n\n"):
        if paragraph.startswith("\b"):
            heading, *lines = paragraph.removeprefix("\b\n").splitlines()
            parts += [heading, "\n".join(["```", *(line.removeprefix("  ") for line in lines), "```"])]
        else:
            parts.append(paragraph)
    options = [record for option in command.params if (record := option.get_help_record(context))]
    if options:
        rows = [f"| `{_cell(flags)}` | {_cell(text)} |" for flags, text in options]
        parts.append("\n".join(["| Option | Meaning |", "|---|---|", *rows]))
    return "\n\n".join([*parts, *([command.epilog] if command.epilog else [])])


def page() -> str:
    context = click.Context(program)
    commands = {name: program.get_command(context, name) for name in program.list_commands(context)}
    rows = [
        f"| [`{name}`](#{name}) | {command.get_short_help_str(200)} |" for name, command in commands.items()
    ]
    sections = [_section(name, command) for name, command in commands.items()]
    introduction = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    overview = "\n".join(["## All commands", "", "| Command | Job |", "|---|---|", *rows])
    return f"{introduction}{MARKER}\n" + "\n\n".join([overview, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
