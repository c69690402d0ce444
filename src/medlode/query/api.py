"""`medlode.load()`: the tagger, for strings in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, overload

import pyarrow as pa

from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from medlode.query.documents import Document, Results, assemble, encodable

Text = str | Mapping[str, Any] | None

_BATCH_ROWS = 2000
_BATCH_CHARACTERS = 4_000_000


def _string(value: Any) -> str:
    if not isinstance(value, str):
        if repr(value) in ("None", "nan", "<NA>"):  # an empty cell of a data frame
            return ""
        raise TypeError(f"Expected text, not {type(value).__name__}; give strings, or dicts that hold them.")
    return encodable(value)


def _fields(number: int, text: Text) -> tuple[str, str, str]:
    if not isinstance(text, Mapping):
        return str(number), "", _string(text)
    fields = {str(key).lower(): value for key, value in text.items()}
    if fields.keys().isdisjoint(("title", "abstract", "text")):
        raise ValueError(f"A document needs a title, an abstract or a text, and this has only {list(text)}.")
    doc_id = next((fields[key] for key in ("doc_id", "pmid", "id") if fields.get(key) is not None), number)
    abstract = _string(fields.get("abstract")) or _string(fields.get("text"))
    return str(doc_id), _string(fields.get("title")), abstract


def _batches(texts: Iterable[Text]) -> Iterator[list[tuple[str, str, str]]]:
    """At least one batch, so that no texts still give tables."""
    batch: list[tuple[str, str, str]] = []
    size = 0
    for number, text in enumerate(texts):
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(_fields(number, text))
        size += len(batch[-1][1]) + len(batch[-1][2])
    yield batch


def _is_one(texts: Any) -> bool:
    return isinstance(texts, str | bytes | Mapping)


class TextTagger:
    """Tags a string, a dict with `title` and `abstract`, or many of either."""

    def __init__(self, tagger: Tagger, name: str) -> None:
        self._tagger = tagger
        self._name = name

    def __repr__(self) -> str:
        return f"<Medlode tagger {self._name!r}>"

    def _annotate(self, texts: Any) -> Iterator[tuple[list[str], dict[str, pa.Table]]]:
        """Each batch's own ids, and its tables. In those, `doc_id` is the row, since ids may repeat."""
        if _is_one(texts):
            texts = [texts]
        elif isinstance(texts, pa.Array | pa.ChunkedArray | pa.Table):
            texts = texts.to_pylist()
        elif hasattr(texts, "columns"):
            raise TypeError("Give one column of the data frame, or its rows as dicts.")
        for batch in _batches(texts):
            columns = {
                "doc_id": [str(row) for row in range(len(batch))],
                "title": [fields[1] for fields in batch],
                "abstract": [fields[2] for fields in batch],
            }
            table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
            yield [fields[0] for fields in batch], self._tagger.annotate(table)

    @overload
    def tag(self, texts: str | Mapping[str, Any]) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, texts: Iterable[Text]) -> list[Document]: ...
    def tag(self, texts: Any) -> Any:
        """A `Document` for one text, and a list of them for many."""
        return next(self.stream(texts)) if _is_one(texts) else Results(self.stream(texts))

    __call__ = tag

    def stream(self, texts: Iterable[Text]) -> Iterator[Document]:
        """Like `tag`, but holds one batch in memory at a time."""
        for doc_ids, tables in self._annotate(texts):
            tables["documents"] = tables["documents"].select(["doc_id", "title", "abstract", "sentences"])
            for doc_id, document in zip(doc_ids, assemble(tables), strict=True):
                document.doc_id = doc_id
                yield document

    def tables(self, texts: Iterable[Text]) -> dict[str, pa.Table]:
        """`mentions`, `doc_entities` and `relations` as Arrow tables: the quickest way to tag in bulk."""
        parts: dict[str, list[pa.Table]] = {"mentions": [], "doc_entities": [], "relations": []}
        for doc_ids, tables in self._annotate(texts):
            for name, held in parts.items():
                own_ids = pa.array(doc_ids, pa.string()).take(tables[name]["doc_id"].cast(pa.int32()))
                held.append(tables[name].set_column(0, "doc_id", own_ids))
        return {name: pa.concat_tables(held) for name, held in parts.items()}


def load(
    model: str | PathLike[str] | None = None,
    types: str | Sequence[str] | None = None,
    names: str | PathLike[str] | None = None,
) -> TextTagger:
    """Load the tagger.

    `model` is a bundle's folder or URL (default: the one in the package), `types` are the entity types to
    tag (default: all), and `names` is a file of your own names, as `medlode annotate --names` takes.
    """
    from medlode.store import local_bundle
    from medlode.store.fetch import read_bytes

    bundle = open_bundle(None if model is None else local_bundle(str(model)))
    return TextTagger(Tagger(bundle, types, None if names is None else read_bytes(str(names))), bundle.name)
