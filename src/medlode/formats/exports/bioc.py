"""BioC XML and JSON: a title passage and an abstract passage, with offsets that run on between them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.exports.batches import Batch
from medlode.formats.exports.pubtator import type_names
from medlode.formats.exports.strings import (
    concatenated,
    json_arrays,
    json_objects,
    json_values,
    to_bytes,
    xml_text,
)
from medlode.schemas import PASSAGES

Infons = Mapping[str, pa.Array]  # a null value is left out


class _Parts(NamedTuple):
    """What both spellings of BioC hold, as columns."""

    document_infons: Infons
    passage_offsets: dict[str, str | pa.Array]
    mention_ids: pa.Array
    mention_infons: Infons
    offsets: pa.Array
    lengths: pa.Array
    relation_ids: pa.Array
    relation_infons: Infons
    nodes: dict[str, pa.Array]  # by role, the id of each relation's mention


def _parts(batch: Batch) -> _Parts:
    documents, mentions, relations = batch.documents, batch.tables["mentions"], batch.tables["relations"]

    def numbered(rows: pa.RecordBatch, prefix: str) -> pa.Array:
        document = rows["document"].to_numpy()
        return concatenated(prefix, pa.array(np.arange(len(rows)) - np.searchsorted(document, document) + 1))

    def spans(rows: pa.RecordBatch, prefix: str = "") -> pa.Array:
        start, end = rows[f"{prefix}start_char"], rows[f"{prefix}end_char"]
        return concatenated(rows["document"], rows["passage"], start, ":", end)

    mention_ids, mention_spans = numbered(mentions, "T"), spans(mentions)
    return _Parts(
        {"source": documents["source"].fill_null("")}
        | {name: documents[name] for name in ("pmid", "year", "journal", "doi", "pmcid")},
        {"title": "0", "abstract": batch.abstract_start().cast(pa.string())},
        mention_ids,
        {
            "type": type_names(mentions["type"]),
            "identifier": mentions["concept_id"],
            "confidence": mentions["confidence"],
        },
        batch.running(mentions, "start_char"),
        pc.subtract(mentions["end_char"], mentions["start_char"]),
        numbered(relations, "R"),
        {
            "type": relations["relation"],
            "entity1": relations["subject"],
            "entity2": relations["object"],
            "confidence": relations["confidence"],
        },
        {
            role: mention_ids.take(pc.index_in(spans(relations, f"{role}_"), mention_spans))
            for role in ("subject", "object")
        },
    )


def _by_passage(batch: Batch, annotations: pa.Array, passage: str) -> pa.ListArray:
    mentions = batch.tables["mentions"]
    inside = pc.equal(mentions["passage"], passage)
    return batch.by_document(mentions.select(["document"]).filter(inside), annotations.filter(inside))


def write_xml(batches: Iterable[Batch]) -> Iterator[bytes]:
    yield (
        b'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
        b"<collection><source>Medlode</source><date></date><key></key>\n"
    )
    yield from map(_xml, batches)
    yield b"</collection>\n"


def _xml(batch: Batch) -> bytes:
    def infons(values: Infons) -> list[pa.Array]:
        return [
            concatenated(f'<infon key="{key}">', xml_text(value), "</infon>").fill_null("")
            for key, value in values.items()
        ]

    parts = _parts(batch)
    annotations = concatenated(
        *('<annotation id="', parts.mention_ids, '">', *infons(parts.mention_infons)),
        *('<location offset="', parts.offsets, '" length="', parts.lengths, '"/>'),
        *("<text>", xml_text(batch.tables["mentions"]["text"]), "</text></annotation>\n"),
    )
    relations = concatenated(
        *('<relation id="', parts.relation_ids, '">', *infons(parts.relation_infons)),
        *(
            concatenated('<node refid="', id, f'" role="{role}"/>').fill_null("")
            for role, id in parts.nodes.items()
        ),
        "</relation>\n",
    )
    passages = [
        concatenated(
            *(f'<passage><infon key="type">{name}</infon><offset>', parts.passage_offsets[name], "</offset>"),
            *("<text>", xml_text(batch.documents[name]), "</text>\n"),
            *(pc.binary_join(_by_passage(batch, annotations, name), ""), "</passage>\n"),
        )
        for name in PASSAGES
    ]
    documents = concatenated(
        *(
            "<document><id>",
            xml_text(batch.documents["doc_id"]),
            "</id>",
            *infons(parts.document_infons),
            "\n",
        ),
        *passages,
        *(pc.binary_join(batch.by_document(batch.tables["relations"], relations), ""), "</document>\n"),
    )
    return to_bytes(documents)


def write_json(batches: Iterable[Batch]) -> Iterator[bytes]:
    yield b'{"source":"Medlode","date":"","key":"","infons":{},"documents":['
    for number, batch in enumerate(batches):
        yield b",\n" if number else b"\n"
        yield _json(batch)
    yield b"\n]}\n"


def _json(batch: Batch) -> bytes:
    def infons(values: Infons) -> pa.Array:
        texts = {key: value.cast(pa.string()) for key, value in values.items()}
        return json_objects(
            {key: pc.if_else(text.is_valid(), json_values(text), None) for key, text in texts.items()}
        )

    parts = _parts(batch)
    annotations = json_objects(
        {
            "id": json_values(parts.mention_ids),
            "infons": infons(parts.mention_infons),
            "text": json_values(batch.tables["mentions"]["text"]),
            "locations": concatenated('[{"offset":', parts.offsets, ',"length":', parts.lengths, "}]"),
        }
    )
    nodes = [concatenated('{"refid":"', id, f'","role":"{role}"}}') for role, id in parts.nodes.items()]
    relations = json_objects(
        {
            "id": json_values(parts.relation_ids),
            "infons": infons(parts.relation_infons),
            "nodes": concatenated("[", pc.coalesce(concatenated(nodes[0], ",", nodes[1]), *nodes, ""), "]"),
        }
    )
    title, abstract = (
        json_objects(
            {
                "offset": parts.passage_offsets[name],
                "infons": f'{{"type":"{name}"}}',
                "text": json_values(batch.documents[name]),
                "sentences": "[]",
                "annotations": json_arrays(_by_passage(batch, annotations, name)),
                "relations": "[]",
            }
        )
        for name in PASSAGES
    )
    documents = json_objects(
        {
            "id": json_values(batch.documents["doc_id"]),
            "infons": infons(parts.document_infons),
            "passages": concatenated("[", title, ",", abstract, "]"),
            "annotations": "[]",
            "relations": json_arrays(batch.by_document(batch.tables["relations"], relations)),
        }
    )
    return to_bytes(documents, ",\n")
