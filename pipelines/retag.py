"""Tag a dataset's stored text again, with another model, types or names."""

from collections.abc import Iterable

from medlode import __version__
from medlode.errors import MedlodeError
from medlode.pipelines.jobs import Choice, kept_model, read_names_file, run_job
from medlode.pipelines.runners import LaunchOptions
from medlode.store.addresses import Address
from medlode.store.bundles import read_names
from medlode.store.writer import Summary, open_writer
from medlode.transforms.model import open_bundle_at


def retag(
    dataset: Address,
    model: Address | None = None,
    types: str | Iterable[str] | None = None,
    names: Address | None = None,
    drop_names: bool = False,
    options: LaunchOptions | None = None,
) -> Summary:
    """Change what is given and keep the rest. With nothing given, move to the package's model."""
    options = options or LaunchOptions()
    options.check([dataset])
    with open_writer(dataset, options.watcher.note, create=False) as writer:
        if not (state := writer.state):
            raise MedlodeError(f"The first load of {writer.folder.address} has not finished; run it again.")
        if model is None and (types is not None or names is not None or drop_names):
            bundle = kept_model(writer.folder.address, state.model, state.settings).bundle()
        else:
            bundle = open_bundle_at(model)
        listed = (
            read_names_file(names) if names is not None or drop_names else read_names(writer.folder, state)
        )
        choice = Choice.of(bundle, state.settings.types if types is None else types, listed)
        if choice.settings == state.settings and state.tagged_by() == {__version__}:
            return Summary(documents=writer.documents())
        return run_job(writer, writer.retag_job(choice.settings), "retag", choice, options)
