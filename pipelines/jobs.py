"""What annotate, update and retag share: choosing the model, running the pipeline, and committing."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from medlode import schemas
from medlode.errors import InputError, UsageError
from medlode.models.bundle import Bundle
from medlode.pipelines.runners import LaunchOptions, defer, launch
from medlode.pipelines.runners.local_head_start import head_start
from medlode.pipelines.runners.local_pool import CAN_FORK
from medlode.pipelines.runners.local_startup import available_cores
from medlode.store.addresses import Address, join, resolve
from medlode.store.bundles import BUNDLE, NAMES, keep_model
from medlode.store.fetch import read_bytes
from medlode.store.spool import spool
from medlode.store.staging import Job
from medlode.store.state import Settings
from medlode.store.writer import Summary, Writer
from medlode.transforms.model import Model, open_bundle_at, settings_of

_HEAD_STARTS = 4  # each costs a process that loads the reader for itself
_HEAD_START_BYTES = 1 << 20

# Made up, to call every kernel once: each type, an abbreviation, and each relation.
_SAMPLE = {
    "doc_id": "sample",
    "sections": [],
    "title": "Aspirin induced asthma in mice.",
    "abstract": "Tumor necrosis factor (TNF) binds p53 in the nucleus. BRCA1 mutations cause breast cancer.",
}


@dataclass(frozen=True)
class Choice:
    """A model, as the user chose it or as the dataset has it."""

    bundle: Bundle
    names: bytes | None
    settings: Settings

    @classmethod
    def of(cls, bundle: Bundle, types: str | Iterable[str] | None, names: bytes | None) -> "Choice":
        if names is not None:  # a bad list is refused before any work
            from medlode.models.lexicon.user_names import read_user_names

            read_user_names(names, bundle.path / "lexicon", bundle.types)
        return cls(bundle, names, settings_of(bundle, types, names))


def read_names_file(address: Address | None) -> bytes | None:
    try:
        return None if address is None else read_bytes(resolve(address))
    except InputError as error:
        raise UsageError(str(error)) from None


def choose(model: Address | None, types: str | Iterable[str] | None, names: Address | None) -> Choice:
    return Choice.of(open_bundle_at(model), types, read_names_file(names))


def kept_model(dataset: str, key: str, settings: Settings) -> Model:
    """The model in a dataset's own copy."""
    names = join(dataset, f"{key}/{NAMES}") if settings.names_digest else None
    return Model(settings, join(dataset, f"{key}/{BUNDLE}"), names)


def build(pipeline: Any, job: Job) -> Any:
    """The graph of every job. It has one leaf, and no tagged outputs."""
    from medlode.transforms.annotate import Annotate
    from medlode.transforms.dataset import MergeBuckets, SpoolInputs, load_slices

    model = kept_model(job.dataset, job.model, job.settings)
    return pipeline | SpoolInputs(job) | Annotate(model, load_slices(job)) | MergeBuckets(job)


def _load_kernels(model: Model) -> None:
    """The reader's come last: on a first run, a head start is compiling those meanwhile."""
    from medlode.formats import read_records

    model.tagger().annotate(pa.Table.from_pylist([_SAMPLE], schemas.DOCUMENTS))
    list(read_records(io.BytesIO(b"<PubmedArticle/>"), "sample.xml"))


def _launch(job: Job, model: Model, options: LaunchOptions, addresses: list[str]) -> None:
    spare = (options.workers or available_cores()) - 1 if options.is_local and CAN_FORK else 0
    large = sorted(
        (item for item in job.inputs if item.size > _HEAD_START_BYTES), key=lambda item: -item.size
    )
    largest = large[: min(spare, _HEAD_STARTS)]
    with head_start({(job.run, item.address): partial(spool, job, item) for item in largest}) as begun:

        def build_on(pipeline: Any) -> Any:
            from medlode.transforms import dataset

            dataset.begun = begun
            return build(pipeline, job)

        launch(build_on, options, lambda: _load_kernels(model), addresses)


def run_job(
    writer: Writer, job: Job, command: str, new_model: Choice | None, options: LaunchOptions
) -> Summary:
    """Run a job and commit it. `new_model` is copied into the dataset first."""
    sizes = [item.size for item in job.inputs]
    options.watcher.stage("Starting", sum(sizes) if all(sizes) else 0)  # a server's listing has no sizes
    options.watcher.count("files_planned", len(sizes))
    if new_model and not options.is_dry:
        keep_model(writer.folder, job.model, new_model.bundle.path, new_model.bundle.files, new_model.names)
    model = kept_model(job.dataset, job.model, job.settings)
    addresses = [job.dataset, *(item.address for item in job.inputs)]
    if options.is_deferred:
        from medlode.transforms.commit import Commit

        defer(lambda pipeline: build(pipeline, job) | Commit(job, command, model), options, addresses)
        outcome = "This was a dry run, so nothing ran" if options.is_dry else "The template is written"
        return Summary(notes=[f"Planned commit {job.commit} from {len(job.inputs):,} file(s). {outcome}."])
    if job.inputs:
        _launch(job, model, options, addresses)
    options.watcher.stage("Committing")
    return writer.commit(job, command, model.concepts)
