"""The default bundle on every test split, through `annotate`: `python -m benchmarks.accuracy [BUNDLE]`."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pyarrow.parquet as pq

from benchmarks.corpus import WORK, unpacked
from medlode.formats.corpora import read_corpus
from medlode.labelled import text_table
from medlode.models.bundle import open_bundle
from medlode.models.evaluation import score_tables

TEST_SPLITS = {
    "CHEMDNER": "chemdner/evaluation.abstracts.txt",
    "BC5CDR": "bc5cdr/CDR_TestSet.PubTator.txt",
    "NCBI-disease": "ncbi_disease/NCBItestset_corpus.txt",
    "BioRED": "biored/Test.PubTator",
    "NLM-Gene": "nlm_gene/NLMgene_Test.PubTator",
    "S800": "s800/SPECIES_Test.PubTator",
}


def main(model: str | None = None) -> None:
    corpora = {
        name: [
            replace(document, doc_id=f"{name}:{document.doc_id}")
            for document in read_corpus(unpacked("entities") / path)
        ]
        for name, path in TEST_SPLITS.items()
    }
    texts, dataset, bundle = WORK / "test-splits.parquet", WORK / "test-splits", open_bundle(model)
    pq.write_table(text_table([document for documents in corpora.values() for document in documents]), texts)
    shutil.rmtree(dataset, ignore_errors=True)
    subprocess.run(
        [sys.executable, "-m", "medlode", "annotate", texts, "-o", dataset, "--model", bundle.path],
        check=True,
    )
    tables = {name: pq.read_table(dataset / name) for name in ("mentions", "relations")}
    print("| Corpus | Type | Measure | P | R | F1 | 95% interval | AP |")
    for name, documents in corpora.items():
        for type, measures in score_tables(documents, tables, bundle, bundle.types)[0].items():
            for measure, score in measures.items():
                figures = [f"{score[key]:.2f}" for key in ("precision", "recall", "f1")]
                interval = "{:.1f} to {:.1f}".format(*score["f1_interval"])
                print(
                    "|",
                    " | ".join(
                        [name, type, measure, *figures, interval, f"{score['average_precision']:.1f}"]
                    ),
                    "|",
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
