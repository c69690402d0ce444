"""A bundle at work: documents in, the dataset's tables out."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from medlode import schemas
from medlode.errors import MedlodeError
from medlode.models import index
from medlode.models.bundle import Bundle
from medlode.models.entities.recogniser import CRF_FILE, load_recogniser
from medlode.models.lexicon.user_names import concepts_table
from medlode.models.linking.linker import Linker
from medlode.models.relations.relator import Relator
from medlode.models.sentences import SentenceSplitter
from medlode.models.tokens import Tokens, tokenize


class Tagged(NamedTuple):
    documents: pa.Table
    linked: pa.Table  # mentions, with their concepts' names and their token ranges
    relations: pa.Table


def packed_weights(bundle: Bundle) -> bytes:
    """The CRFs' weights as one value, to send to workers."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for type in bundle.types:
            archive.writestr(zipfile.ZipInfo(type), (bundle.path / "entities" / type / CRF_FILE).read_bytes())
    return buffer.getvalue()


def concepts(bundle: Bundle, types: Sequence[str] | None, names: bytes | None) -> pa.Table | Path:
    """The `concepts` table, or the bundle's Parquet file where that already is the table."""
    return concepts_table(bundle.path / "lexicon", types, names, own_types=bundle.types)


class Tagger:
    """`types` limits the output; `names` is a user's list of names; `weights` are `packed_weights`.

    Every type is always tagged, since the types settle each other's conflicts and species decide genes' ids.
    So a type's mentions do not depend on which others are asked for.
    """

    def __init__(
        self,
        bundle: Bundle,
        types: str | Iterable[str] | None = None,
        names: bytes | None = None,
        weights: bytes | None = None,
    ) -> None:
        self.bundle = bundle
        self.types = bundle.choose_types(types)
        try:
            with zipfile.ZipFile(io.BytesIO(weights or packed_weights(bundle))) as archive:
                crfs = {type: archive.read(type) for type in archive.namelist()}
            self.splitter = SentenceSplitter(bundle.path / "sentences")
            self.recogniser = load_recogniser(bundle.path, bundle.types, crfs)
        except (OSError, ValueError, LookupError, TypeError, EOFError) as error:
            raise MedlodeError(
                f"The bundle {bundle.path} is not whole ({error!r}); train it again."
            ) from None
        self.linker = Linker(self.recogniser.featurizer.lexicon, names, own_types=bundle.types)
        self.relator = Relator(bundle)

    def split(self, documents: pa.Table) -> pa.Table:
        return self.splitter.split(documents)

    def link(self, documents: pa.Table, tokens: Tokens) -> pa.Table:
        linked = self.linker.link(documents, tokens, self.recogniser.find(tokens))
        return linked.filter(pc.is_in(linked["type"], pa.array(self.types))) if self.types else linked

    def tag(self, documents: pa.Table, tokens: Tokens) -> Tagged:
        linked = self.link(documents, tokens)
        return Tagged(documents, linked, self.relator.relate(documents, tokens, linked))

    def annotate(self, documents: pa.Table) -> dict[str, pa.Table]:
        documents = self.split(documents)
        return tables(self.tag(documents, tokenize(documents)))


def tables(tagged: Tagged) -> dict[str, pa.Table]:
    """Rows come in the order of the documents."""
    doc_entities = index.doc_entities(tagged.linked)
    return {
        "documents": tagged.documents,
        "mentions": tagged.linked.select(schemas.MENTIONS.names),
        "doc_entities": doc_entities,
        "entity_index": index.entity_index(doc_entities),
        "relations": tagged.relations,
    }
