"""BANNER-CHEMDNER's table, row by row: `python -m benchmarks.ablation WORDS [ROW...]`.

Each set-up is trained by `medlode train`'s own code on CHEMDNER's training set, and scored and timed on its
development set. WORDS is the folder of `paths-N.txt` and `vectors-N.txt` files from `medlode induce`.
"""

import json
import shutil
import sys
import time
from pathlib import Path

from benchmarks.corpus import WORK, unpacked
from medlode.formats.corpora import read_corpus
from medlode.labelled import text_table
from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger
from medlode.models.tokens import tokenize
from medlode.models.training.recipe import train_bundle

BANNER = ["word", "lemma", "pos", "affixes", "ngrams", "shape", "numerals"]
BASELINE = [*BANNER, "orthography", "spacing"]
BROWN = [*BASELINE, "brown"]
# Feature groups, Brown clusters, dimensions of the embeddings, order.
ROWS = {
    "BANNER's features": (BANNER, 0, 0, 2),
    "Baseline": (BASELINE, 0, 0, 2),
    "Baseline, first order": (BASELINE, 0, 0, 1),
    "Baseline without lemmas": ([group for group in BASELINE if group != "lemma"], 0, 0, 2),
    **{f"+ Brown {size}": (BROWN, size, 0, 2) for size in (50, 100, 300, 1000)},
    **{f"+ Brown 50 + embeddings {size}": ([*BROWN, "vectors"], 50, size, 2) for size in (50, 100)},
}
RECIPE = """
second_pass = false
refit = false
features = {{ groups = {groups} }}
crf = {{ scheme = "BIO", order = {order}, trainer = "adagrad", iterations = 6, c1 = 0.3, c2 = 0.1 }}
{words}
[entities.chemical]
training = "chemdner/training.abstracts.txt"
development = "chemdner/development.abstracts.txt"
thresholds = 0.5
"""


def recipe_of(row: str, folder: Path) -> str:
    groups, clusters, dimensions, order = ROWS[row]
    words = [f'[words]\nclusters = "{folder}/paths-{clusters}.txt"']
    if dimensions:
        words.append(f'vectors = "{folder}/vectors-{dimensions}.txt"')
    return RECIPE.format(groups=json.dumps(groups), order=order, words="\n".join(words) if clusters else "")


def abstracts_a_second(bundle: Path, development: Path) -> float:
    """From text to spans on one core, with no word in the cache. The best of three."""
    documents, seconds = text_table(read_corpus(development)), []
    for _ in range(3):
        tagger = Tagger(open_bundle(bundle))
        started = time.process_time()
        tagger.recogniser.find(tokenize(tagger.split(documents)))
        seconds.append(time.process_time() - started)
    return len(documents) / min(seconds)


def main(words: str, *rows: str) -> None:
    data, output = unpacked("entities"), WORK / "ablation"
    print("| Set-up | CEM P | CEM R | CEM F | CDI F | Abstracts a second |")
    for row in rows or ROWS:
        shutil.rmtree(output, ignore_errors=True)
        recipe = recipe_of(row, Path(words).resolve())
        train_bundle(recipe, data, open_bundle(), output, WORK / "fits", lambda *_: lambda: None)
        scores = open_bundle(output).manifest["scores"]["entities/chemical"]["development"]
        figures = [*(scores["cem"][key] for key in ("precision", "recall", "f1")), scores["cdi"]["f1"]]
        rate = abstracts_a_second(output, data / "chemdner/development.abstracts.txt")
        print(f"| {row} |", *(f"{figure:.2f} |" for figure in figures), f"{rate:,.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
