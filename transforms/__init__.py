"""Beam transforms over batches of documents, for Medlode's jobs and for your own pipelines.

    model = Model.open(types=["chemical"])
    with beam.Pipeline() as pipeline:
        batches = pipeline | ReadCitations("pubmed/*.xml.gz") | Annotate(model)
        batches | Rows("mentions") | beam.Map(print)

Names are imported on first use, so that a job with nothing to do can choose its `Model` without Beam.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medlode.transforms.annotate import Annotate, Featurize, Index, SplitSentences, Tag
    from medlode.transforms.batch import Batch, BatchDocuments, Rows
    from medlode.transforms.model import Model
    from medlode.transforms.read import ReadCitations
    from medlode.transforms.write import WriteTables

_MODULES = {
    **dict.fromkeys(("Annotate", "Featurize", "Index", "SplitSentences", "Tag"), "annotate"),
    **dict.fromkeys(("Batch", "BatchDocuments", "Rows"), "batch"),
    "Model": "model",
    "ReadCitations": "read",
    "WriteTables": "write",
}
__all__ = [
    "Annotate",
    "Batch",
    "BatchDocuments",
    "Featurize",
    "Index",
    "Model",
    "ReadCitations",
    "Rows",
    "SplitSentences",
    "Tag",
    "WriteTables",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
