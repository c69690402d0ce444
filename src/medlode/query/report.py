"""One self-contained page of what a dataset holds. It loads nothing from anywhere."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.compute as pc

from medlode import __version__
from medlode.query import highlight
from medlode.query.dataset import read_documents
from medlode.query.documents import rows_of
from medlode.query.index import among
from medlode.query.knowledge import KnowledgeBase, Question
from medlode.query.totals import top_entities
from medlode.store import Snapshot

_MOST_BARS = 60
_HEADINGS = {"gene": "Genes", "species": "Species", "location": "Cell locations"}


@dataclass
class Overview:
    years: Counter[int]
    retracted: int
    newest: list[str]  # ids of documents to show


def _overview(snapshot: Snapshot, shown: int) -> Overview:
    """Documents with a relation are shown first, then those with a mention, and of these the newest."""
    years: Counter[int] = Counter()
    retracted = 0
    order = [(key, "descending") for key in ("related", "tagged", "year", "pmid")] + [("doc_id", "ascending")]
    best: list[pa.Table] = []
    for bucket in snapshot.buckets:
        rows = snapshot.read("documents", bucket, ["doc_id", "pmid", "year", "retracted"])
        years.update(
            {row["values"]: row["counts"] for row in rows["year"].drop_null().value_counts().to_pylist()}
        )
        retracted += pc.sum(rows["retracted"]).as_py() or 0
        for column, table in (("related", "relations"), ("tagged", "doc_entities")):
            having = snapshot.read(table, bucket, ["doc_id"])["doc_id"]
            rows = rows.append_column(column, among(rows["doc_id"], having))
        best = [pa.concat_tables([*best, rows]).sort_by(order).slice(0, shown)]
    return Overview(years, retracted, best[0]["doc_id"].to_pylist() if best else [])


def _entity_years(snapshot: Snapshot, entities: pa.ChunkedArray) -> dict[tuple[str, str], Counter[int]]:
    counts: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for bucket in snapshot.buckets:
        documents = snapshot.read("documents", bucket, ["doc_id", "year"])
        rows = snapshot.read("entity_index", bucket, ["type", "entity", "doc_id"])
        rows = rows.filter(among(rows["entity"], entities))
        rows = rows.append_column(
            "year", documents["year"].take(pc.index_in(rows["doc_id"], documents["doc_id"]))
        )
        counted = rows.drop_null().group_by(["type", "entity", "year"]).aggregate([([], "count_all")])
        for type, entity, year, count in rows_of(counted, "type", "entity", "year", "count_all"):
            counts[type, entity][year] += count
    return counts


def _periods(years: Counter[int]) -> list[range]:
    """Equal runs of years that cover them all, few enough to draw."""
    if not years:
        return []
    step = (max(years) - min(years)) // _MOST_BARS + 1
    return [range(first, first + step) for first in range(min(years), max(years) + 1, step)]


def _bars(years: Counter[int], periods: list[range]) -> list[dict[str, Any]]:
    counts = [sum(years[year] for year in period) for period in periods]
    labels = [f"{period[0]}–{period[-1]}" if len(period) > 1 else str(period[0]) for period in periods]
    tallest = max([1, *counts])
    return [
        {"label": label, "count": n, "share": n / tallest} for label, n in zip(labels, counts, strict=True)
    ]


def _entity_panels(snapshot: Snapshot, top: int, periods: list[range]) -> list[dict[str, Any]]:
    best = top_entities(snapshot.scan("entity_index", ["type", "entity", "name"]), top)
    years = _entity_years(snapshot, best["entity"])
    panels = []
    for type, rows in groupby(best.to_pylist(), key=lambda row: row["type"]):
        entities = [row | {"trend": _bars(years[type, row["entity"]], periods)} for row in rows]
        heading = _HEADINGS.get(type, f"{type.capitalize()}s" if type in highlight.COLOURS else type)
        mentions = snapshot.state.mentions.get(type, 0)
        panels.append({"type": type, "heading": heading, "mentions": mentions, "entities": entities})
    order = [*highlight.COLOURS, *(panel["type"] for panel in panels)]
    return sorted(panels, key=lambda panel: order.index(panel["type"]))


def render_report(snapshot: Snapshot, documents: int, top: int, title: str | None) -> str:
    overview = _overview(snapshot, documents)
    periods = _periods(overview.years)
    knowledge = KnowledgeBase(snapshot, Question())
    facts = knowledge.describe(knowledge.best_of_each_relation(top), sentences=1)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "hue": highlight.hue,
        "concept_url": highlight.concept_url,
        "document_url": highlight.document_url,
    }
    return environment.get_template("report.html").render(
        # Only the last part of the address: a page is passed around, and the rest may be private.
        title=title or snapshot.folder.address.partition("?")[0].rstrip("/").rpartition("/")[2],
        version=__version__,
        state=snapshot.state,
        counts={name: snapshot.rows(name) for name in ("documents", "mentions", "relations")},
        tuples=knowledge.tuples,
        retracted=overview.retracted,
        undated=snapshot.rows("documents") - overview.years.total(),
        years=_bars(overview.years, periods),
        panels=_entity_panels(snapshot, top, periods),
        facts=facts,
        documents=read_documents(snapshot, overview.newest),
    )
