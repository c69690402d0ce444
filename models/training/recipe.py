"""Building a whole bundle from a TOML recipe."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from medlode import __version__
from medlode.errors import UsageError
from medlode.models.bundle import Bundle, seal_bundle
from medlode.models.entities.recogniser import TypeModel, load_type
from medlode.models.lexicon.build import LexiconSpec, build_lexicon
from medlode.models.relations.training import RelationsSpec, build_relations
from medlode.models.sentences import SentencesSpec, build_sentences
from medlode.models.syntax.training import SyntaxSpec, build_syntax
from medlode.models.tagger import Tagger
from medlode.models.training.entities import EntitiesSpec, Steps, Trainer, build_entities
from medlode.models.training.toml import parse_toml
from medlode.models.training.word_table import WordsSpec, build_words


@dataclass(frozen=True)
class Credit:
    name: str
    licence: str = "not stated"
    by: str = ""


@dataclass(frozen=True)
class Recipe(EntitiesSpec):
    """A part that the recipe leaves out is copied from the base bundle."""

    name: str = "custom"
    keep: tuple[str, ...] = ()  # the base bundle's entity types to have beside the new ones
    sources: tuple[Credit, ...] = ()
    sentences: SentencesSpec | None = None
    lexicon: LexiconSpec | None = None
    words: WordsSpec | None = None
    syntax: SyntaxSpec | None = None
    relations: RelationsSpec | None = None

    def __post_init__(self) -> None:
        for type in self.entities:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", type):
                raise UsageError(f"{type!r} cannot name an entity type; use small letters, digits and `_`.")


def _kept_types(recipe: Recipe, base: Bundle) -> dict[str, TypeModel]:
    """A kept CRF only works with the features that it was trained on."""
    kept = {}
    for type in recipe.keep or (() if recipe.entities else base.types):
        if type not in base.types:
            raise UsageError(f"The base bundle has no type {type!r} to keep; it has {', '.join(base.types)}.")
        if type not in recipe.entities:
            kept[type], features = load_type(base.path / "entities" / type)
            if recipe.words or (recipe.entities and features != recipe.features):
                raise UsageError(
                    f"{type!r} was trained on other features; drop [features] and [words], or train it too."
                )
    return kept


def _assemble(recipe: Recipe, text: str, base: Bundle, folder: Path, cache: Path, steps: Steps) -> None:
    kept = _kept_types(recipe, base)
    scores: dict[str, Any] = {}

    def inherit(part: str) -> None:
        if base.has(part):
            shutil.copytree(base.path / part, folder / part, copy_function=shutil.copyfile)
            if part in base.manifest.get("scores", {}):
                scores[part] = base.manifest["scores"][part]

    builders: dict[str, Any] = {
        "sentences": build_sentences,
        "lexicon": build_lexicon,
        "words": partial(
            build_words, groups=recipe.features.groups, exclude=recipe.exclude, seed=recipe.seed
        ),
        "syntax": build_syntax,
    }
    for part, build in builders.items():
        if spec := getattr(recipe, part):
            steps(part, 1)
            scores[part] = build(spec, folder / part)
        else:
            inherit(part)
    for type in kept:
        inherit(f"entities/{type}")
    if recipe.entities:
        trained = build_entities(Trainer(recipe, folder, cache, steps), kept)
        scores |= {f"entities/{type}": result for type, result in trained.items()}

    sources = [*base.manifest.get("sources", ()), *map(vars, recipe.sources)]
    description = {
        "name": recipe.name,
        "types": [*kept, *recipe.entities],
        "software": __version__,
        "sources": list({source["name"]: source for source in sources}.values()),
        "scores": scores,
    }
    (folder / "recipe.toml").write_text(text, encoding="utf-8")
    if recipe.relations:
        steps("relations", 1)
        tagger = Tagger(seal_bundle(folder, description))
        scores["relations"] = build_relations(recipe.relations, folder / "relations", tagger, base)
    else:
        inherit("relations")
    seal_bundle(folder, description)


def train_bundle(text: str, data: Path, base: Bundle, output: Path, cache: Path | None, steps: Steps) -> None:
    """The bundle appears whole or not at all. Paths in the recipe's `text` start from `data`."""
    recipe = parse_toml(Recipe, text, data)
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} already exists; choose a new folder, or remove it.")
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{output.name}-", dir=output.parent) as work:
        folder = Path(work, "bundle")
        folder.mkdir()
        _assemble(recipe, text, base, folder, cache or Path(work, "fits"), steps)
        os.replace(folder, output)
