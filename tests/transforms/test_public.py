"""The public transforms in a user's own pipeline, on Beam's own runner and with the packaged model."""

import pickle

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from medlode import schemas, transforms
from medlode.errors import UsageError
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from medlode.transforms.annotate import featurize, index, split_sentences, tag
from tests.store.support import Record, deletion, write_xml

TEXT = "Aspirin reduced asthma in mice. BRCA1 binds p53 in the nucleus."


@pytest.fixture(scope="module")
def expected():
    row = {"doc_id": "1", "title": "a title", "abstract": TEXT, "sections": []}
    tables = Tagger(open_bundle()).annotate(pa.Table.from_pylist([row], schemas.DOCUMENTS))
    assert len(tables["mentions"]) >= 4
    return tables


def test_files_go_through_each_step_to_parquet(tmp_path, expected):
    write_xml(tmp_path / "in/a.xml", [Record(1, TEXT), deletion(2), Record("")])
    with beam.Pipeline(FnApiRunner(bundle_repeat=1)) as pipeline:
        _ = (
            pipeline
            | transforms.ReadCitations(tmp_path / "in")
            | transforms.SplitSentences()
            | transforms.Featurize()
            | transforms.Tag()
            | transforms.Index()
            | transforms.WriteTables(tmp_path / "out")
        )
    assert pq.read_table(tmp_path / "out/documents")["doc_id"].to_pylist() == ["1"]
    for table in ("mentions", "doc_entities", "entity_index", "relations"):
        assert pq.read_table(tmp_path / "out" / table).to_pylist() == expected[table].to_pylist()


def test_a_users_own_rows_are_annotated(expected):
    model = transforms.Model.open(types=["gene"])
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.Create(
            [{"doc_id": 1, "title": "a title", "abstract": TEXT}, {"doc_id": "empty"}]
        )
        found = rows | transforms.BatchDocuments() | transforms.Annotate(model) | transforms.Rows("mentions")
        assert_that(
            found, equal_to([row for row in expected["mentions"].to_pylist() if row["type"] == "gene"])
        )


def test_a_batch_survives_a_move_to_another_process_between_any_steps(expected):
    model, batch = transforms.Model.open(), transforms.Batch(expected["documents"])
    for step in (lambda b: split_sentences(b, model), featurize, lambda b: tag(b, model), index):
        batch = pickle.loads(pickle.dumps(step(batch)))
    assert batch.table("mentions") == expected["mentions"]


def test_a_missing_step_is_named(expected):
    batch = transforms.Batch(expected["documents"])
    with pytest.raises(UsageError, match="apply Featurize"):
        tag(batch, transforms.Model.open())
    with pytest.raises(UsageError, match="apply Annotate"):
        batch.table("mentions")
