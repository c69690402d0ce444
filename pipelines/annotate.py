"""The main job: input files into a new or existing dataset."""

from collections.abc import Iterable, Sequence

from medlode.errors import UsageError
from medlode.pipelines.jobs import Choice, choose, kept_model, read_names_file, run_job
from medlode.pipelines.runners import LaunchOptions
from medlode.store.addresses import Address
from medlode.store.inputs import Input, find_inputs
from medlode.store.pending import refuse_new_baseline
from medlode.store.writer import Summary, Writer, is_new, open_writer
from medlode.transforms.model import open_bundle_at


def annotate(
    inputs: Address | Iterable[Address],
    dataset: Address,
    model: Address | None = None,
    types: str | Iterable[str] | None = None,
    names: Address | None = None,
    options: LaunchOptions | None = None,
) -> Summary:
    """Add files, folders, globs or URLs to a dataset. Inputs that fail are in the summary, not raised.

    `model`, `types` and `names` set up a new dataset. An existing one keeps its own.
    """
    options = options or LaunchOptions()
    found = find_inputs(inputs)
    options.check([dataset, *(item.address for item in found)])
    choice = None
    if is_new(dataset):  # so that a mistake leaves no folder behind
        refuse_new_baseline([], found)
        choice = choose(model, types, names)
    with open_writer(dataset, options.watcher.note, create=True) as writer:
        refuse_new_baseline([item.name for item in writer.held], found)
        if writer.held:
            _refuse_other_model(writer, model, types, names)
            choice = None
        else:
            choice = choice or choose(model, types, names)
        return add_inputs(writer, found, choice, "annotate", options)


def add_inputs(
    writer: Writer, inputs: Sequence[Input], choice: Choice | None, command: str, options: LaunchOptions
) -> Summary:
    """`choice` is None to go on with the dataset's own model."""
    unread = writer.unread(inputs)
    addresses = {item.address for item in unread}
    skipped = [item.name for item in inputs if item.address not in addresses]
    writer.record_failures(skipped, {})
    if not unread:
        return Summary(skipped=skipped, documents=writer.documents())
    job = writer.job(choice.settings if choice else writer.settings, unread, in_order=command == "update")
    summary = run_job(writer, job, command, choice, options)
    summary.skipped += skipped
    return summary


def _refuse_other_model(
    writer: Writer, model: Address | None, types: str | Iterable[str] | None, names: Address | None
) -> None:
    """Rows from two models, or from two choices of types or names, must never share a dataset."""
    if model is None and types is None and names is None:
        return
    held = writer.settings
    bundle = (
        kept_model(writer.folder.address, writer.model, held).bundle()
        if model is None
        else open_bundle_at(model)
    )
    asked = Choice.of(bundle, types, read_names_file(names)).settings
    for option, differs in (
        ("--model", asked.model_digest != held.model_digest),
        ("--types", types is not None and asked.types != held.types),
        ("--names", names is not None and asked.names_digest != held.names_digest),
    ):
        if differs:
            raise UsageError(
                f"{writer.folder.address} was built with another {option}; leave it out to keep that, "
                f"or change the whole dataset with `medlode retag {option} ...`."
            )
