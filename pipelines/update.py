"""The nightly job: apply a source's new numbered files, in order."""

import os

from medlode.errors import MedlodeError, UsageError
from medlode.pipelines.annotate import add_inputs
from medlode.pipelines.jobs import choose
from medlode.pipelines.runners import LaunchOptions
from medlode.store.addresses import Address, resolve, shown
from medlode.store.inputs import Input, list_inputs
from medlode.store.order import release_of, releases
from medlode.store.pending import pending_files
from medlode.store.writer import Summary, is_new, open_writer

NLM_UPDATES = "https://ftp.ncbi.nlm.nih.gov/pubmed/updatefiles/"


def update(dataset: Address, source: Address | None = None, options: LaunchOptions | None = None) -> Summary:
    """What stopped the update is in the summary, and all files before that point are committed.

    A source that begins with a year's first file may also start a new dataset.
    """
    options = options or LaunchOptions()
    options.check([dataset] if source is None else [dataset, source])
    listing = _list(source) if source is not None else None
    is_baseline = any(release.number == 1 for release in releases(item.name for item in listing or ()))
    if is_new(dataset) and not is_baseline:
        raise MedlodeError(f"There is no dataset at {resolve(dataset)}; load one with `medlode annotate`.")
    with open_writer(dataset, options.watcher.note, create=is_baseline) as writer:
        held = [item.name for item in writer.held]
        if not releases(held) and not is_baseline:
            raise MedlodeError(
                f"{writer.folder.address} holds none of NLM's numbered files, so there is no number to go on "
                "from; load the baseline with `medlode annotate` first."
            )
        pending, stopped = pending_files(held, _list(NLM_UPDATES) if listing is None else listing)
        if pending and not pending[0].md5:
            options.watcher.note("The source has no .md5 files, so its files cannot be checked against them.")
        choice = None if writer.state else choose(None, None, None)
        summary = add_inputs(writer, pending, choice, "update", options)
    summary.stopped = stopped
    return summary


def _list(source: Address) -> list[Input]:
    """A wrong address must not pass for "nothing new", night after night."""
    address = resolve(source)
    listing = list_inputs(address)
    is_empty_folder = not listing and os.path.isdir(address)
    if not is_empty_folder and not any(release_of(item.name) for item in listing):
        raise UsageError(
            f"There is no file named like pubmed26n1335.xml.gz at {shown(address)}; check --source."
        )
    return listing
