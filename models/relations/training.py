"""Build the relations of a bundle from gold corpora, weakly labelled data sets and tables of known tuples."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.errors import MedlodeError, UsageError
from medlode.formats.corpora import read_corpus
from medlode.formats.relations import read_relation_corpus
from medlode.formats.relations.document import PairDocument
from medlode.formats.relations.tuples import TupleTable
from medlode.formats.relations.weak import as_documents
from medlode.models.abstracts import read_abstracts
from medlode.models.bundle import Bundle, load_arrays, save_arrays
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.user_names import concepts_table
from medlode.models.relations import evaluation
from medlode.models.relations.calibration import UNCALIBRATED, calibrated, fit_calibration
from medlode.models.relations.candidates import Relation
from medlode.models.relations.corpora import (
    judged_documents,
    label_abstracts,
    sample_sentences,
    with_tagged_mentions,
    without_held_out,
)
from medlode.models.relations.document import DocumentClassifier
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
    linked: bool = False  # whether to report only pairs of mentions that have concepts
    ignored: str = ""  # a regular expression for the text of mentions to leave out of the rows
    corpora: tuple[CorpusSpec, ...] = ()
    tuples: tuple[TupleTable, ...] = ()
    judged: bool = False  # whether to add the model-labelled pairs of `abstracts` that the package holds
    weak_sentences: int = 30_000
    held_out: float = 0.0  # the share of the tuples to keep out of training, for scoring later
    folds: int = 5  # of the cross-validation that gives the scores; 0 for none
    threshold: float = 0.0  # by default that with the best F1 in cross-validation

    def __post_init__(self) -> None:
        try:
            pc.match_substring_regex(pa.array(["a name"]), self.ignored)
        except pa.ArrowInvalid as error:
            raise UsageError(f"`ignored` is not a regular expression ({error}); correct it.") from None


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


@dataclass(frozen=True)
class Material:
    """What the training of every relation draws on."""

    tagger: "Tagger"
    reading: Reading
    excluded: set[str]
    abstracts: Sequence[pa.Table]
    weak: Mapping[str, pa.Table]  # each relation's weakly labelled sentences


def _read_corpora(
    relation: Relation, spec: RelationSpec, material: Material
) -> list[tuple[CorpusSpec, list[PairDocument]]]:
    """All of a relation's labelled documents, with the model-labelled ones last."""
    corpora = [(corpus, read_relation_corpus(corpus.path, corpus.format)) for corpus in spec.corpora]
    if spec.tuples:
        sentences = as_documents(sample_sentences(material.weak[relation.name], spec.weak_sentences))
        corpora.append((CorpusSpec(Path()), without_held_out(sentences, spec.held_out)))
    if spec.judged:
        if not (judged := judged_documents(relation, material.abstracts)):
            raise UsageError(f"`abstracts` hold no model-labelled pair of {relation.name}; drop `judged`.")
        corpora.append((CorpusSpec(Path()), judged))
    return [(own, [d for d in found if d.doc_id not in material.excluded]) for own, found in corpora]


def gather_examples(
    relation: Relation, spec: RelationSpec, material: Material
) -> tuple[list[Examples], list[Examples]]:
    """The examples to fit, and those that support them: weak labels do, if there are others."""
    corpora = _read_corpora(relation, spec, material)
    fitted = {d.doc_id for corpus, found in corpora for d in found if not (d.is_weak or corpus.support)}
    main: list[Examples] = []
    support: list[Examples] = []
    for corpus, documents in corpora:
        weak = any(document.is_weak for document in documents)
        if supports := corpus.support or (weak and bool(fitted)):
            documents = [document for document in documents if document.doc_id not in fitted]
        if documents:
            documents = documents if weak else with_tagged_mentions(documents, material.tagger)
            examples = training_examples(documents, relation, material.reading, corpus.kinds)
            (support if supports else main).extend([examples] if len(examples.pairs) else [])
    if not any(part.positive.any() for part in main):
        raise MedlodeError(
            f"No sentence is a positive example of {relation.name}; give it a corpus, or more tuples or "
            f"abstracts in which the tagger finds a {relation.subject} and a {relation.object}."
        )
    return main, support


def _cross_validate(extractor: Extractor, spec: RelationSpec, main: list[Examples]) -> dict[str, Any]:
    """Scores, a threshold and a calibration: from the model-labelled pairs, or else from all."""
    held_out = evaluation.held_out_scores(extractor, main, spec.folds)
    parts = list(zip(main, held_out, strict=True))[-1 if spec.judged else 0 :]
    known = np.concatenate([part.weight > 0 for part, _ in parts])
    columns = [(own, part.positive, part.doc_ids) for part, own in parts]
    chances, positive, owners = (np.concatenate(column)[known] for column in zip(*columns, strict=True))
    calibration = fit_calibration(chances, positive) if spec.judged else UNCALIBRATED
    confidence = calibrated(chances, calibration)
    threshold = spec.threshold or round(evaluation.best_threshold(positive, confidence), 4)
    scores = evaluation.score_pairs(owners, positive, confidence, threshold)
    return {"pairs": len(positive), **scores, "threshold": threshold, "calibration": calibration}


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
        raise UsageError("Tuples need text to label; list citations as `abstracts` under [relations].")

    settings = _inherit(spec, base, folder)
    parser = shallow_parser(tagger.bundle) if any(x.parses for x in extractors.values()) else None
    reading = Reading(tagger.split, WordDescriber(**load_arrays(folder)), parser)
    excluded = {document.doc_id for path in spec.exclude for document in read_corpus(path)}
    abstracts = list(read_abstracts(spec.abstracts, excluded))
    material = Material(tagger, reading, excluded, abstracts, label_abstracts(abstracts, labelled, tagger))
    scores = {}
    for name, own in spec.models.items():
        relation, extractor = indexes[name].relation, extractors[name]
        if isinstance(extractor, DocumentClassifier):
            relation = replace(relation, across_sentences=True)
            extractor.concepts = concepts_table(tagger.bundle.path / "lexicon", [relation.object])
        main, support = gather_examples(relation, own, material)
        if support:
            extractor.prime(support)
        scores[name] = _cross_validate(extractor, own, main) if own.folds > 1 else {}
        extractor.fit(main)
        save_extractor(extractor, folder / name)
        threshold = scores[name].get("threshold", own.threshold or 0.5)
        calibration = scores[name].get("calibration", UNCALIBRATED)
        settings.append(
            Settings(
                relation,
                own.extractor,
                own.segments,
                names[name],
                threshold,
                calibration,
                own.linked,
                own.ignored,
            )
        )
    write_settings(settings, folder)
    return scores
