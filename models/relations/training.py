"""Build the relations of a bundle from gold corpora, weakly labelled data sets and tables of known tuples."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from medlode.errors import MedlodeError, UsageError
from medlode.formats.corpora import read_corpus
from medlode.formats.relations import read_relation_corpus
from medlode.formats.relations.document import PairDocument
from medlode.formats.relations.tuples import TupleTable
from medlode.formats.relations.weak import as_documents
from medlode.models.bundle import Bundle, load_arrays, save_arrays
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.relations import evaluation
from medlode.models.relations.candidates import Relation
from medlode.models.relations.corpora import (
    label_abstracts,
    read_abstracts,
    sample_sentences,
    with_tagged_mentions,
    without_held_out,
)
from medlode.models.relations.examples import Examples, Reading, make_examples
from medlode.models.relations.extractors import Extractor, new_extractor, save_extractor
from medlode.models.relations.relator import Settings, read_settings, shallow_parser, write_settings
from medlode.models.relations.rules import objections
from medlode.models.relations.weak import TupleIndex, define_relation
from medlode.models.relations.words import WordDescriber, pack_clusters

if TYPE_CHECKING:
    from medlode.models.tagger import Tagger


@dataclass(frozen=True)
class CorpusSpec:
    path: Path
    format: str = ""
    kinds: tuple[str, ...] = ()  # which relations count, in a corpus that names several
    support: bool = False  # whether it only informs a prior, as weak labels do beside gold ones


@dataclass(frozen=True)
class RelationSpec:
    types: tuple[str, ...] = ()  # of subject and object; by default those of the name, or of the tuples
    symmetric: bool = False
    extractor: str = "classifier"
    segments: bool = False  # whether a classifier reads phrase segments
    names: tuple[str, ...] = ()  # the types whose own words a classifier may read
    corpora: tuple[CorpusSpec, ...] = ()
    tuples: tuple[TupleTable, ...] = ()
    weak_sentences: int = 30_000
    held_out: float = 0.0  # the share of the tuples to keep out of training, for scoring later
    folds: int = 5  # of the cross-validation that gives the scores; 0 for none
    threshold: float = 0.0  # by default that with the best F1 in cross-validation


@dataclass(frozen=True)
class RelationsSpec:
    models: dict[str, RelationSpec] = field(default_factory=dict)
    abstracts: tuple[Path, ...] = ()  # the text that the tuples label
    exclude: tuple[Path, ...] = ()  # test corpora, whose documents are left out of all training
    clusters: Path | None = (
        None  # Brown paths. Without them, the base bundle's clusters and relations are kept
    )


def index_tuples(name: str, spec: RelationSpec, bundle: Bundle) -> TupleIndex:
    """The relation that a spec defines, with its known tuples."""
    catalogue = Catalogue(bundle.path / "lexicon")
    relation, tuples = define_relation(name, spec.types, spec.symmetric, spec.tuples, bundle, catalogue)
    return TupleIndex(tuples, relation, catalogue)


def training_examples(
    documents: Sequence[PairDocument], relation: Relation, reading: Reading, kinds: Sequence[str] = ()
) -> Examples:
    """The candidates that the rules let through, since an extractor sees no others in use."""
    examples = make_examples(documents, relation, reading, kinds)
    return examples.where(objections(examples.scene, examples.pairs) == 0)


def gather_examples(
    relation: Relation,
    spec: RelationSpec,
    weak: pa.Table | None,
    excluded: set[str],
    tagger: "Tagger",
    reading: Reading,
) -> tuple[list[Examples], list[Examples]]:
    """The examples to fit, and those that support them: weak labels do, if there are gold ones."""
    corpora = [(corpus, read_relation_corpus(corpus.path, corpus.format)) for corpus in spec.corpora]
    if weak is not None:
        sentences = as_documents(sample_sentences(weak, spec.weak_sentences))
        corpora.append((CorpusSpec(Path()), without_held_out(sentences, spec.held_out)))
    gold = [[d for d in documents if d.fold is None and not corpus.support] for corpus, documents in corpora]
    fitted = {document.doc_id for documents in gold for document in documents}
    main: list[Examples] = []
    support: list[Examples] = []
    for (corpus, documents), own in zip(corpora, gold, strict=True):
        supports = corpus.support or bool(fitted and not own)
        documents = [
            d for d in documents if d.doc_id not in excluded and not (supports and d.doc_id in fitted)
        ]
        if documents and documents[0].fold is None:
            documents = with_tagged_mentions(documents, tagger)
        if documents and len(
            (examples := training_examples(documents, relation, reading, corpus.kinds)).pairs
        ):
            (support if supports else main).append(examples)
    if not any(part.positive.any() for part in main):
        raise MedlodeError(
            f"No sentence is a positive example of {relation.name}; give it a corpus, or more tuples or "
            f"abstracts in which the tagger finds a {relation.subject} and a {relation.object}."
        )
    return main, support


def _train(
    extractor: Extractor, spec: RelationSpec, main: list[Examples], support: list[Examples]
) -> dict[str, Any]:
    known = np.concatenate([part.weight > 0 for part in main])
    positive = np.concatenate([part.positive for part in main])[known]
    scores: dict[str, Any] = {"pairs": len(positive), "positives": int(positive.sum())}
    scores["threshold"] = spec.threshold or 0.5
    if support:
        extractor.prime(support)
    if spec.folds > 1:
        chances = np.concatenate(evaluation.held_out_scores(extractor, main, spec.folds))[known]
        scores["threshold"] = spec.threshold or int(1e4 * evaluation.best_threshold(positive, chances)) / 1e4
        owners = np.array([part.documents[row].doc_id for part in main for row in part.document])[known]
        scores |= evaluation.score_pairs(owners, positive, chances, scores["threshold"])
    extractor.fit(main)
    return scores


def _inherit(spec: RelationsSpec, base: Bundle | None, folder: Path) -> list[Settings]:
    """Write the clusters, and copy the base bundle's other relations if theirs are used."""
    if spec.clusters or base is None or not base.has("relations"):
        save_arrays(folder, pack_clusters(spec.clusters))
        return []
    source = base.path / "relations"
    save_arrays(folder, load_arrays(source))
    kept = [entry for entry in read_settings(source) if entry.relation.name not in spec.models]
    for entry in kept:
        shutil.copytree(
            source / entry.relation.name, folder / entry.relation.name, copy_function=shutil.copyfile
        )
    return kept


def build_relations(
    spec: RelationsSpec, folder: Path, tagger: "Tagger", base: Bundle | None = None
) -> dict[str, Any]:
    """Train each relation on the tagger's own mentions, and return the cross-validation scores."""
    indexes = {name: index_tuples(name, own, tagger.bundle) for name, own in spec.models.items()}
    roles = {name: indexes[name].relation.role_of for name in indexes}
    names = {name: sum({roles[name](type) for type in own.names}) for name, own in spec.models.items()}
    extractors = {
        name: new_extractor(own.extractor, own.segments, names[name]) for name, own in spec.models.items()
    }
    labelled = {name: indexes[name] for name, own in spec.models.items() if own.tuples}
    if labelled and not spec.abstracts:
        raise UsageError(
            "Tuples need text to label; list files of citations as `abstracts` under [relations]."
        )

    settings = _inherit(spec, base, folder)
    parser = shallow_parser(tagger.bundle) if any(x.parses for x in extractors.values()) else None
    reading = Reading(tagger.split, WordDescriber(**load_arrays(folder)), parser)
    excluded = {document.doc_id for path in spec.exclude for document in read_corpus(path)}
    weak = label_abstracts(read_abstracts(spec.abstracts, excluded), labelled, tagger)
    scores = {}
    for name, own in spec.models.items():
        relation = replace(indexes[name].relation, across_sentences=own.extractor == "document-classifier")
        examples = gather_examples(relation, own, weak.get(name), excluded, tagger, reading)
        scores[name] = _train(extractors[name], own, *examples)
        save_extractor(extractors[name], folder / name)
        settings.append(
            Settings(relation, own.extractor, own.segments, names[name], scores[name]["threshold"])
        )
    write_settings(settings, folder)
    return scores
