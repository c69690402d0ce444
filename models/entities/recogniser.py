"""Tokens in, typed spans out. Also the layout of a bundle's `entities` part, which has a folder per type."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medlode.errors import MedlodeError
from medlode.kernels import Array
from medlode.models.bundle import load_arrays, save_arrays
from medlode.models.crf.decoder import Decoder
from medlode.models.crf.weights import Crf
from medlode.models.entities.choice import agree_on_short_forms, choose
from medlode.models.entities.evidence import (
    CHANCE,
    LONG_FORM_ENDS,
    LONG_FORM_NAMED,
    WIDTH,
    Evidence,
    gather_evidence,
)
from medlode.models.entities.families import FAMILIES
from medlode.models.entities.featurizer import Clues, FeaturesSpec, Featurizer
from medlode.models.entities.network import Network, rescore
from medlode.models.entities.rules import (
    AGAINST_DEFINITION,
    AGAINST_USUAL_SENSE,
    doubtful_genes,
    ruled_in,
    ruled_out,
)
from medlode.models.entities.sites import FLOOR, Sites, find_sites
from medlode.models.spans import Spans
from medlode.models.tokens import Tokens
from medlode.simd import LANES

CRF_FILE = "crf.npz"


class TypeModel(NamedTuple):
    crf: Crf
    network: Network | None = None  # without it, the confidence is the CRF's own
    threshold: float = 0.5
    rule_precision: float = 0.0  # of the type's dictionary rule, on development data


class Candidates(NamedTuple):
    clues: Clues
    sites: Sites
    evidence: Evidence


class Recogniser:
    def __init__(self, featurizer: Featurizer, models: Mapping[str, TypeModel]) -> None:
        self.featurizer = featurizer
        self.models = dict(models)
        self.decoder = Decoder([model.crf for model in models.values()], featurizer.of_words)
        self.masks = np.array([FAMILIES.get(name, 0) for name in models], np.int64)

    def candidates(self, tokens: Tokens) -> Candidates:
        clues = self.featurizer.clues(tokens)
        batch = self.decoder.batch(tokens, self.featurizer.of_tokens(tokens, clues))
        named = ruled_in(tokens, clues.matches, tuple(self.models))
        likely = self.decoder.likely_spans(batch, FLOOR)
        sites = find_sites(tokens, clues.abbreviations, *likely, named, len(self.models))
        return Candidates(clues, sites, gather_evidence(tokens, sites, clues, self.masks))

    def confidence(self, evidence: Evidence) -> Array:
        confidence = evidence.items[:, CHANCE].astype(np.float64)
        for kind, model in enumerate(self.models.values()):
            if model.network:
                rescore(model.network, evidence.items, np.flatnonzero(evidence.type == kind), confidence)
        return confidence

    def choose(self, tokens: Tokens, candidates: Candidates, confidence: Array) -> Spans:
        clues, sites, evidence = candidates
        names, models = tuple(self.models), self.models.values()
        thresholds = np.array([model.threshold for model in models])
        places = tokens, sites.first[evidence.site], sites.end[evidence.site], evidence.type, names
        by_rule = np.array([model.rule_precision for model in models])[evidence.type]
        confidence = np.maximum(confidence, by_rule * (sites.rule[evidence.site] == evidence.type))
        if any(model.network for model in models):
            confidence = agree_on_short_forms(sites, evidence, confidence, thresholds)
        unsupported = evidence.items[:, LONG_FORM_ENDS] + evidence.items[:, LONG_FORM_NAMED] == 0
        is_defined = sites.long_form[evidence.site] >= 0
        unusual = doubtful_genes(*places, self.featurizer.words)
        needed = np.where(is_defined, AGAINST_DEFINITION * unsupported, AGAINST_USUAL_SENSE * unusual)
        barred = ruled_out(*places) | (confidence < needed)
        return choose(sites, evidence, confidence * ~barred, thresholds, clues.abbreviations, names)

    def find(self, tokens: Tokens) -> Spans:
        candidates = self.candidates(tokens)
        return self.choose(tokens, candidates, self.confidence(candidates.evidence))


def save_type(folder: Path, model: TypeModel, features: FeaturesSpec) -> None:
    save_arrays(folder, model.network._asdict() if model.network else {})
    (folder / CRF_FILE).write_bytes(model.crf.to_bytes())
    settings = {
        "features": asdict(features),
        "threshold": model.threshold,
        "rule_precision": model.rule_precision,
    }
    (folder / "settings.json").write_text(json.dumps(settings, indent=1) + "\n")


def load_type(folder: Path, weights: bytes | None = None) -> tuple[TypeModel, FeaturesSpec]:
    """`weights` stands for the folder's CRF file."""
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
        features = FeaturesSpec(tuple(settings["features"]["groups"]), settings["features"]["window"])
        arrays = load_arrays(folder)
        network = (
            Network(**{name: array.astype(np.float64, order="C") for name, array in arrays.items()})
            if arrays
            else None
        )
        if network and network.hidden.shape != (WIDTH + 1, (len(network.output) - 1) // LANES * LANES):
            raise ValueError("its network has the wrong shape")
        levels = float(settings["threshold"]), float(settings["rule_precision"])
    except (ValueError, KeyError, TypeError) as error:
        raise MedlodeError(f"The model in {folder} is damaged ({error}); copy the bundle again.") from None
    crf = Crf.from_bytes(weights or (folder / CRF_FILE).read_bytes())
    return TypeModel(crf, network, *levels), features


def load_recogniser(bundle_folder: Path, types: Sequence[str], weights: Mapping[str, bytes]) -> Recogniser:
    loaded = {name: load_type(bundle_folder / "entities" / name, weights.get(name)) for name in types}
    featurizer = Featurizer(loaded[types[0]][1], bundle_folder)
    return Recogniser(featurizer, {name: model for name, (model, _) in loaded.items()})
