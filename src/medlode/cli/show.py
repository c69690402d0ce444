import click

from medlode.cli import reading
from medlode.cli.startup import start_quickly
from medlode.cli.terminal import coloured, dim, echo, echo_annotations, echo_json


@click.command("show")
@reading.dataset_argument
@click.argument("doc_id")
@click.option("--json", "as_json", is_flag=True, help="Print the whole record as one line of JSON.")
def command(dataset: str, doc_id: str, as_json: bool) -> None:
    """Show one abstract with its entities and relations.

    \b
    Examples:
      medlode show papers 31452104
      medlode show papers 31452104 --json
    """
    start_quickly()
    from medlode.query.dataset import Dataset

    document = Dataset(dataset).document(doc_id)
    if as_json:
        echo_json([document.to_dict()])
        return
    about = document.metadata
    if about["retracted"]:
        echo(click.style("RETRACTED", fg="red", bold=True))
    if document.title:
        echo(coloured(document.runs("title"), bold=True))
    details = (document.doc_id, about["journal"], about["year"], about["doi"] and f"doi:{about['doi']}")
    echo(dim(" · ".join(str(value) for value in details if value)))
    for label, start, end in document.paragraphs():
        echo()
        if label:
            echo(dim(label))
        echo(coloured(document.runs("abstract", start, end)))
    echo_annotations(document)
