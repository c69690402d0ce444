"""CRFsuite's trainer beside the package's own, on BC5CDR's chemicals: `python -m benchmarks.trainers`."""

import shutil
import time

from benchmarks.corpus import WORK, unpacked
from medlode.models.bundle import open_bundle
from medlode.models.training.recipe import train_bundle

RECIPE = """
second_pass = false
refit = false
crf = {{ {} }}

[entities.chemical]
training = "bc5cdr/CDR_TrainingSet.PubTator.txt"
development = "bc5cdr/CDR_DevelopmentSet.PubTator.txt"
"""
SETTINGS = (
    'trainer = "adagrad", iterations = 12, dropout = 0.25, c1 = 0.9, c2 = 0.1',
    'trainer = "crfsuite", iterations = 100, c1 = 0.1, c2 = 0.1',
)


def main() -> None:
    for settings in SETTINGS:
        output, started = WORK / "trainers", time.process_time()
        shutil.rmtree(output, ignore_errors=True)
        train_bundle(
            RECIPE.format(settings),
            unpacked("entities"),
            open_bundle(),
            output,
            None,
            lambda *_: lambda: None,
        )
        scores = open_bundle(output).manifest["scores"]["entities/chemical"]["development"]
        print(f"{settings}: F1 {scores['cem']['f1']}, {time.process_time() - started:.0f} s")


if __name__ == "__main__":
    main()
