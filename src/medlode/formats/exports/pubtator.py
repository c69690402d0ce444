"""PubTator: two lines of text, then a row for each mention and each relation."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.exports.batches import Batch
from medlode.formats.exports.strings import concatenated, line, one_line, to_bytes


def type_names(types: pa.Array) -> pa.Array:
    """As NCBI's tools spell them: Chemical, Gene, Disease, Species."""
    return pc.utf8_capitalize(types)


def write(batches: Iterable[Batch]) -> Iterator[bytes]:
    for batch in batches:
        documents, mentions, relations = batch.documents, batch.tables["mentions"], batch.tables["relations"]
        ids = one_line(pc.replace_substring(documents["doc_id"], "|", "%7C"))
        mention_lines = line(
            ids.take(mentions["document"]),
            batch.running(mentions, "start_char"),
            batch.running(mentions, "end_char"),
            one_line(mentions["text"]),
            type_names(mentions["type"]),
            one_line(mentions["concept_id"].fill_null("-")),
        )
        relation_lines = line(
            ids.take(relations["document"]),
            relations["relation"],
            one_line(relations["subject"]),
            one_line(relations["object"]),
        )
        blocks = concatenated(
            *(ids, "|t|", one_line(documents["title"]), "\n"),
            *(ids, "|a|", one_line(documents["abstract"]), "\n"),
            pc.binary_join(batch.by_document(mentions, mention_lines), ""),
            pc.binary_join(batch.by_document(relations, relation_lines), ""),
            "\n",
        )
        yield to_bytes(blocks)
