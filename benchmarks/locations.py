"""Subcellular locations in LocText, five folds by document: `python -m benchmarks.locations`.

The default bundle has learned from all of LocText, so each fold trains its own CRF by the default recipe.
It is scored alone, without the second pass, which has seen these documents too.
"""

import pyarrow as pa

from benchmarks.corpus import WORK, unpacked
from medlode.models.bundle import DEFAULT
from medlode.models.entities.recogniser import Recogniser, TypeModel
from medlode.models.scoring import score_type
from medlode.models.training.entities import Trainer, span_table
from medlode.models.training.examples import identities, read_examples, without
from medlode.models.training.recipe import Recipe
from medlode.models.training.toml import parse_toml

FOLDS = 5


def main() -> None:
    text = (DEFAULT.parent / "recipes" / "default.toml").read_text()
    recipe = parse_toml(Recipe, text, unpacked("entities", "relations"))
    trainer, spec = (
        Trainer(recipe, DEFAULT, WORK / "fits", lambda *_: lambda: None),
        recipe.entities["location"],
    )
    corpora = {corpus.path.name: read_examples(corpus, "location") for corpus in spec.training}
    everything, loctext, tables = (
        [example for examples in corpora.values() for example in examples],
        corpora["loctext"],
        [],
    )
    for fold in range(FOLDS):
        held = loctext[fold::FOLDS]
        training = without(everything, {name for example in held for name in identities(example.document)})
        crf = trainer.fit("", training, spec.crf or recipe.crf)
        tokens = trainer.tokens(held)
        spans = Recogniser(trainer.featurizer, {"location": TypeModel(crf, None, spec.thresholds[0])}).find(
            tokens
        )
        tables.append(span_table([example.document for example in held], tokens, spans))
    print(
        score_type([example.document for example in loctext], pa.concat_tables(tables), "location")[0]["cem"]
    )


if __name__ == "__main__":
    main()
