"""Turn a table of known tuples, and citations or a dataset, into a weakly labelled data set."""

import csv
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from medlode.errors import MedlodeError, UsageError
from medlode.formats.relations.craven import Sentence, write_layout
from medlode.formats.relations.tuples import TupleTable
from medlode.formats.relations.weak import FILE_NAME, SENTENCES
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.layout import squash
from medlode.models.relations.weak import TupleIndex, define_relation
from medlode.pipelines.runners import LaunchOptions, launch
from medlode.store.addresses import Address, scheme_of
from medlode.transforms.model import Model, open_bundle_at

if TYPE_CHECKING:
    import apache_beam as beam


def _write_names(index: TupleIndex, path: Path) -> Path | None:
    """List the tuples' names that the lexicon lacks, so that the tagger finds them too."""
    distinct = {squash(name): (name, type) for name, type in index.unknown.items()}
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([("name", "type"), *distinct.values()])
    return path if distinct else None


def _latest(parts: Sequence[Path]) -> Iterator[pa.Table]:
    """The staged sentences. A document that was given twice keeps those of its highest version and file."""
    winners: dict[str, tuple[int, str, Path]] = {}
    for part in parts:
        for row in pq.ParquetFile(part).read(["doc_id", "version", "source"]).to_pylist():
            rank = (row["version"], row["source"], part)
            winners[row["doc_id"]] = max(rank, winners.get(row["doc_id"], rank))
    for part in parts:
        sentences = pq.ParquetFile(part).read(SENTENCES.names).cast(SENTENCES)
        yield sentences.filter([winners[doc_id][2] == part for doc_id in sentences["doc_id"].to_pylist()])


def _write(parts: Sequence[Path], folder: Path) -> Counter[bool]:
    labels: Counter[bool] = Counter()

    def rows(writer: pq.ParquetWriter) -> Iterator[Sentence]:
        for sentences in _latest(parts):
            writer.write_table(sentences)
            labels.update(sentences["positive"].to_pylist())
            yield from sentences.to_pylist()

    folder.mkdir()
    with pq.ParquetWriter(folder / FILE_NAME, SENTENCES, compression="zstd") as writer:
        write_layout(rows(writer), folder)
    return labels


def weak_label(
    inputs: Sequence[Address],
    tables: Sequence[TupleTable],
    output: Address,
    relation: str,
    types: Sequence[str] = (),
    symmetric: bool = False,
    model: Address | None = None,
    options: LaunchOptions | None = None,
) -> Counter[bool]:
    """Write the data set whole or not at all, and count its positive and negative sentences."""
    options, folder = options or LaunchOptions(), Path(output).absolute()
    if scheme_of(os.fspath(output)):
        raise UsageError("The output is many small files; give a local folder that all workers can reach.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{output} already exists; choose a new folder, or remove it.")
    bundle = open_bundle_at(model)
    catalogue = Catalogue(bundle.path / "lexicon")
    defined, tuples = define_relation(relation, types, symmetric, tables, bundle, catalogue)
    index = TupleIndex(tuples, defined, catalogue)
    options.watcher.note(f"Read {len(tuples):,} tuples of ({defined.subject}, {defined.object}).")

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as name:
        work = Path(name)
        tagging = Model.open(model, names=_write_names(index, work / "names.tsv"))

        def build(pipeline: "beam.Pipeline") -> None:
            from medlode.transforms.text import ReadText
            from medlode.transforms.weak_label import WeakLabel

            pipeline | ReadText(inputs) | WeakLabel(tagging, index, work)

        options.watcher.stage("Labelling")
        launch(build, options)
        options.watcher.stage("Writing")
        labels = _write(sorted(work.glob("*.parquet")), work / "output")
        if not labels[True]:
            raise MedlodeError(
                f"No sentence mentions both the {defined.subject} and the {defined.object} of a known tuple; "
                "check the order of the table's columns, or give more text."
            )
        os.replace(work / "output", folder)
    return labels
