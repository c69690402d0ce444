"""Builds the `entities` part of a bundle: tune on development data, then fit on training plus development."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from medlode.errors import UsageError
from medlode.formats.corpora import read_corpus
from medlode.kernels import Array
from medlode.labelled import LabelledDocument, text_table
from medlode.models.crf.weights import Crf
from medlode.models.entities.featurizer import FeaturesSpec, Featurizer
from medlode.models.entities.recogniser import Recogniser, TypeModel, save_type
from medlode.models.scoring import score_type
from medlode.models.sentences import SentenceSplitter
from medlode.models.spans import Spans
from medlode.models.tokens import Tokens, tokenize
from medlode.models.training.crfs import CrfSpec, fit_crf
from medlode.models.training.examples import Corpus, Example, identities, is_held_out, read_examples, without
from medlode.models.training.second_pass import (
    FEWEST_CANDIDATES,
    Trial,
    fit_networks,
    rule_precision,
    run_trial,
)
from medlode.schemas import PASSAGES

_HOLD_OUT = 0.2  # of the training documents, where a type is given no development data

# Starts a named step of so many parts, and returns the function to call after each part.
Steps = Callable[[str, int], Callable[[], object]]


@dataclass(frozen=True)
class TypeSpec:
    training: tuple[Corpus, ...]
    development: tuple[Corpus, ...] = ()
    crf: CrfSpec | None = None  # in place of the recipe's [crf]
    thresholds: tuple[float, ...] = (0.5, 0.45, 0.4, 0.35)  # the best on development data is used


@dataclass(frozen=True)
class EntitiesSpec:
    entities: dict[str, TypeSpec] = field(default_factory=dict)
    features: FeaturesSpec = field(default_factory=FeaturesSpec)
    crf: CrfSpec = field(default_factory=CrfSpec)
    second_pass: bool = True
    refit: bool = True
    exclude: tuple[Path, ...] = ()  # test corpora, whose documents are dropped wherever else they occur
    seed: int = 0


def divide(spec: EntitiesSpec) -> dict[str, tuple[list[Example], list[Example], list[Example]]]:
    """Each type's examples: for the first fit, for development, and for the final fit."""
    excluded = {
        name for path in spec.exclude for document in read_corpus(path) for name in identities(document)
    }
    parts = {}
    for type, own in spec.entities.items():
        training: list[Example] = []
        development = [example for corpus in own.development for example in read_examples(corpus, type)]
        has_development = own.development or any(corpus.hold_out for corpus in own.training)
        for corpus in own.training:
            share = corpus.hold_out if has_development else _HOLD_OUT
            for example in read_examples(corpus, type):
                (development if is_held_out(example.document, share) else training).append(example)
        parts[type] = training, without(development, excluded)
    # The second pass looks at all types at once, so no CRF may have seen any type's development data.
    held = {
        name
        for _, examples in parts.values()
        for example in examples
        for name in identities(example.document)
    }
    divided = {}
    for type, (training, development) in parts.items():
        first_fit = without(training, excluded | held)
        if not development or not any(example.document.labels for example in first_fit):
            raise UsageError(f"Too few documents are left to train and check {type!r}; give it more.")
        divided[type] = first_fit, development, without(development + training, excluded)
    return divided


def span_table(documents: Sequence[LabelledDocument], tokens: Tokens, spans: Spans) -> pa.Table:
    """Unlinked spans, with the columns of `mentions` that scoring reads."""
    return pa.table(
        {
            "doc_id": np.array([document.doc_id for document in documents])[tokens.document_of(spans.first)],
            "type": np.array(spans.type_names)[spans.type],
            "passage": np.array(PASSAGES)[tokens.passage[tokens.sentence_of(spans.first)]],
            "start_char": tokens.start_char[spans.first],
            "end_char": tokens.end_char[spans.end - 1],
            "text": tokens.text_of(spans.first, spans.end),
            "confidence": spans.confidence,
        }
    )


def score_trial(recogniser: Recogniser, type: str, trial: Trial, confidence: Array) -> dict[str, Any]:
    spans = recogniser.choose(trial.tokens, trial.candidates, confidence)
    return score_type(trial.documents, span_table(trial.documents, trial.tokens, spans), type)[0]


@dataclass
class Trainer:
    spec: EntitiesSpec
    bundle_folder: Path
    cache: Path
    steps: Steps

    def __post_init__(self) -> None:
        self.featurizer = Featurizer(self.spec.features, self.bundle_folder)
        self._splitter = SentenceSplitter(self.bundle_folder / "sentences")

    def tokens(self, examples: Sequence[Example]) -> Tokens:
        return tokenize(self._splitter.split(text_table([example.document for example in examples])))

    def fit(self, title: str, examples: Sequence[Example], crf: CrfSpec) -> Crf:
        step = self.steps(f"{title} (c1 {crf.c1[0]}, c2 {crf.c2[0]})", crf.iterations)
        return fit_crf(
            examples, self.tokens(examples), self.featurizer, crf, self.spec.seed, self.cache, step
        )

    def trial(self, recogniser: Recogniser, type: str, examples: Sequence[Example]) -> Trial:
        # Corpora may use the same id for different documents.
        documents = [replace(example.document, doc_id=str(at)) for at, example in enumerate(examples)]
        return run_trial(recogniser, type, documents, self.tokens(examples))

    def tune(
        self, type: str, training: Sequence[Example], development: Sequence[Example]
    ) -> tuple[CrfSpec, Crf]:
        """The regularisation with which the CRF alone scores best on development data, and that CRF."""
        spec = self.spec.entities[type].crf or self.spec.crf
        grid = [replace(spec, c1=(c1,), c2=(c2,)) for c1, c2 in product(spec.c1, spec.c2)]
        fits = [(crf, self.fit(type, training, crf)) for crf in grid]

        def f1(fit: tuple[CrfSpec, Crf]) -> float:
            alone = Recogniser(self.featurizer, {type: TypeModel(fit[1])})
            trial = self.trial(alone, type, development)
            return score_trial(alone, type, trial, alone.confidence(trial.candidates.evidence))["cem"]["f1"]

        return max(fits, key=f1) if len(fits) > 1 else fits[0]


def build_entities(trainer: Trainer, kept: Mapping[str, TypeModel]) -> dict[str, Any]:
    """Write each type's folder, and return its development scores. `kept` are other types in the bundle."""
    spec, divided = trainer.spec, divide(trainer.spec)
    tuned = {
        type: trainer.tune(type, training, development)
        for type, (training, development, _) in divided.items()
    }
    recogniser = Recogniser(
        trainer.featurizer, {**kept, **{type: TypeModel(fit) for type, (_, fit) in tuned.items()}}
    )
    trials = {type: trainer.trial(recogniser, type, divided[type][1]) for type in divided}
    # Each type's choices: its CRF's own confidence, or the second pass's.
    choices = {
        type: [(recogniser.models[type], recogniser.confidence(trials[type].candidates.evidence))]
        for type in trials
    }
    if spec.second_pass and sum(len(trial.rows) for trial in trials.values()) >= FEWEST_CANDIDATES:
        trainer.steps("second pass", 1)
        networks, confidences = fit_networks(trials, spec.seed)
        for type, ((alone, own),) in choices.items():
            alone = alone._replace(rule_precision=rule_precision(trials[type]))
            recogniser.models[type] = alone._replace(network=networks[type])
            choices[type] = [(recogniser.models[type], confidences[type]), (alone, own)]

    scores = {}
    for type, (crf, fit) in tuned.items():
        tried = []
        for (model, confidence), threshold in product(choices[type], spec.entities[type].thresholds):
            recogniser.models[type] = model._replace(threshold=threshold)
            tried.append((recogniser.models[type], score_trial(recogniser, type, trials[type], confidence)))
        recogniser.models[type], best = max(tried, key=lambda result: result[1]["cem"]["f1"])
        scores[type] = {"c1": crf.c1[0], "c2": crf.c2[0], "development": best}
        if spec.refit:
            fit = trainer.fit(f"{type}, with development data", divided[type][2], crf)
        save_type(
            trainer.bundle_folder / "entities" / type,
            recogniser.models[type]._replace(crf=fit),
            spec.features,
        )
    return scores
