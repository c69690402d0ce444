"""What annotate, update and retag share: choosing the model, running the pipeline, and committing."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from medlode.errors import InputError, UsageError
from medlode.models.bundle import Bundle
from medlode.pipelines.runners import LaunchOptions, launch
from medlode.store.addresses import Address, join, resolve
from medlode.store.bundles import BUNDLE, NAMES, keep_model
from medlode.store.fetch import read_bytes
from medlode.store.staging import Job
from medlode.store.state import Settings
from medlode.store.writer import Summary, Writer
from medlode.transforms.model import Model, open_bundle_at, settings_of

# Made up, to call every kernel once: each type, an abbreviation, and each relation.
_SAMPLE = {
    "id": "sample",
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


def build(pipeline: Any, job: Job) -> None:
    """The graph of every job. It has one leaf, and no tagged outputs."""
    from medlode.transforms.annotate import Annotate
    from medlode.transforms.dataset import MergeBuckets, SpoolInputs

    model = kept_model(job.dataset, job.model, job.settings)
    _ = pipeline | SpoolInputs(job) | Annotate(model) | MergeBuckets(job)


def _load_kernels(model: Model) -> None:
    from medlode.formats import read_records

    list(read_records(io.BytesIO(b"<PubmedArticle/>"), "sample.xml"))
    for records in read_records(io.BytesIO(json.dumps(_SAMPLE).encode()), "sample.jsonl"):
        model.tagger().annotate(records)


def run_job(
    writer: Writer, job: Job, command: str, new_model: Choice | None, options: LaunchOptions
) -> Summary:
    """Run a job and commit it. `new_model` is copied into the dataset first."""
    options.watcher.stage("Starting", sum(item.size for item in job.inputs))
    if new_model:
        keep_model(writer.folder, job.model, new_model.bundle.path, new_model.bundle.files, new_model.names)
    model = kept_model(job.dataset, job.model, job.settings)
    if job.inputs:
        launch(lambda pipeline: build(pipeline, job), options, preload=lambda: _load_kernels(model))
    options.watcher.stage("Committing")
    return writer.commit(job, command, model.concepts)
