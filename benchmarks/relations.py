"""The accuracy of relation extraction: `python -m benchmarks.relations PART... --data FOLDER --work FOLDER`.

gold     cross-validation on AIMed, BioInfer, LocText and EU-ADR, with their own entities
weak     cross-validation on the weakly labelled sets, and their precision-recall plot
induced  what weak labels alone reach on the BC5CDR development set, from raw text
top      the share of a dataset's best tuples that training held out (needs --dataset)
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import medlode
from benchmarks import loctext
from medlode.formats.corpora import read_corpus
from medlode.formats.relations import read_relation_corpus
from medlode.formats.relations.tuples import KnownTuple
from medlode.formats.relations.weak import FILE_NAME, as_documents, fold_of
from medlode.kernels import Array
from medlode.models.abstracts import read_abstracts
from medlode.models.bundle import load_arrays, open_bundle
from medlode.models.lexicon.catalogue import Catalogue
from medlode.models.lexicon.user_names import concepts_table
from medlode.models.relations import evaluation, training
from medlode.models.relations.candidates import OBJECT
from medlode.models.relations.corpora import (
    is_held_out,
    label_abstracts,
    sample_sentences,
    with_tagged_mentions,
)
from medlode.models.relations.examples import Examples, Reading, make_examples
from medlode.models.relations.extractors import new_extractor
from medlode.models.relations.relator import shallow_parser, stated
from medlode.models.relations.rules import objections
from medlode.models.relations.weak import STANDARD, TupleIndex
from medlode.models.relations.words import WordDescriber
from medlode.models.tagger import Tagger
from medlode.models.training.recipe import Recipe
from medlode.models.training.toml import parse_toml

ROOT = Path(__file__).parents[1]
INDUCED = "chemical_induces_disease"
GOLD = {
    "AIMed": ("protein_interaction", ("ppi/AIMed-train.xml", "ppi/AIMed-test.xml")),
    "BioInfer": ("protein_interaction", ("ppi/BioInfer-train.xml", "ppi/BioInfer-test.xml")),
    "LocText": ("subcellular_localization", ("loctext",)),
    "EU-ADR": ("disease_association", ("euadr/EUADR_target_disease.csv",)),
}
BASELINES = ("co-occurrence", "phrase-hmm", "hierarchical-hmm")
Judged = tuple[Array, Array, Array]  # the document, label and score of each thing that is scored


def report(title: str, judged: Judged, folds: int) -> None:
    """Each fold is cut at the threshold that is best for the other folds' held-out scores."""
    owners, positive, scores = judged
    fold = np.array([fold_of(owner, folds) for owner in owners])
    found = np.zeros(len(scores))
    for own in np.unique(fold):
        threshold = evaluation.best_threshold(positive[fold != own], scores[fold != own])
        found[fold == own] = scores[fold == own] >= threshold
    result = evaluation.score_pairs(owners, positive, found, 0.5)
    figures = " ".join(f"{name} {result[name]:.1f}" for name in ("precision", "recall", "f1"))
    area = evaluation.average_precision(positive, scores)
    print(f"{title:62} {figures} {result['f1_interval']} area {area:.1f} of {result['gold']}", flush=True)


def by_pair(examples: Examples, scores: Array) -> Judged:
    """The labelled pairs, with a score of 0 for each related one that was no candidate."""
    known = examples.weight > 0
    found = np.bincount(examples.document, examples.positive, len(examples.documents)).astype(int)
    documents = zip(examples.documents, found, strict=True)
    missed = [d.doc_id for d, count in documents for _ in range(sum(d.pairs.values()) - count)]
    rest = (missed, np.ones(len(missed), bool), np.zeros(len(missed)))
    columns = (examples.doc_ids, examples.positive, scores)
    return tuple(np.concatenate([own[known], more]) for own, more in zip(columns, rest, strict=True))


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.tagger = options, Tagger(bundle := open_bundle(options.model))
        self.spec = parse_toml(Recipe, options.recipe.read_text(), options.data).relations
        describer = WordDescriber(**load_arrays(bundle.path / "relations"))
        self.reading = Reading(self.tagger.split, describer, shallow_parser(bundle))
        self.excluded = {document.doc_id for path in self.spec.exclude for document in read_corpus(path)}

    @cached_property
    def abstracts(self) -> list[pa.Table]:
        return list(read_abstracts(self.spec.abstracts, self.excluded))

    def index(self, name: str) -> TupleIndex:
        """There is no table of chemical-induced diseases, so those of BC5CDR's training set serve."""
        if name != INDUCED:
            return training.index_tuples(name, self.spec.models[name], self.tagger.bundle)
        documents = read_corpus(self.options.data / "bc5cdr/CDR_TrainingSet.PubTator.txt")
        tuples = [KnownTuple((f"MESH:{a}",), (f"MESH:{b}",)) for d in documents for _, a, b in d.relations]
        return TupleIndex(tuples, STANDARD[name], Catalogue(self.tagger.bundle.path / "lexicon"))

    @cached_property
    def weak(self) -> dict[str, pa.Table]:
        """Each relation's weakly labelled sentences, which are kept in the work folder."""
        paths = {name: self.options.work / name / FILE_NAME for name in STANDARD}
        if missing := {name: self.index(name) for name, path in paths.items() if not path.exists()}:
            for name, sentences in label_abstracts(self.abstracts, missing, self.tagger).items():
                paths[name].parent.mkdir(parents=True, exist_ok=True)
                pq.write_table(sentences, paths[name])
        return {name: pq.read_table(path) for name, path in paths.items()}

    @cache  # noqa: B019
    def material(self, name: str) -> list[Examples]:
        """All that the recipe trains a relation on."""
        material = training.Material(self.tagger, self.reading, self.excluded, self.abstracts, self.weak)
        main, support = training.gather_examples(STANDARD[name], self.spec.models[name], material)
        return main + support

    def gold_scores(self, name: str, examples: Examples) -> Iterator[tuple[str, Array]]:
        folds, names = self.options.folds, OBJECT * bool(self.spec.models[name].names)
        own = [document.doc_id for document in examples.documents]
        others = [part.where(~np.isin(part.doc_ids, own)) for part in self.material(name)]
        others = [part for part in others if len(part.pairs)]
        for kind in BASELINES:
            yield kind, evaluation.held_out_scores(new_extractor(kind), [examples], folds)[0]
        for segments in (False, True)[: 1 + self.options.segments]:
            extractor = new_extractor("classifier", segments, names)
            extractor.prime(others)
            (scores,) = evaluation.held_out_scores(extractor, [examples], folds)
            yield "classifier" + ", segments" * segments, scores
            if not segments:
                yield "classifier, rules", scores * (objections(examples.scene, examples.pairs) == 0)
        extractor = new_extractor("classifier", names=names)
        extractor.fit([part for part in others if part.documents[0].is_weak])
        yield "classifier, weak labels alone", stated(extractor, examples.scene, examples.pairs)

    def gold(self) -> None:
        locations = concepts_table(self.tagger.bundle.path / "lexicon", ["location"]).to_pydict()
        ancestors = dict(zip(locations["concept_id"], locations["ancestors"], strict=True))
        for corpus in self.options.corpora:
            name, paths = GOLD[corpus]
            documents = [d for path in paths for d in read_relation_corpus(self.options.data / path)]
            examples = make_examples(documents, STANDARD[name], self.reading)
            for system, scores in self.gold_scores(name, examples):
                units = {"pairs": by_pair(examples, scores)}
                if corpus == "LocText":
                    units |= loctext.units(examples, scores, ancestors)
                for unit, judged in units.items():
                    report(f"{corpus} {unit}: {system}", judged, self.options.folds)

    def weak_sets(self) -> None:
        from matplotlib import pyplot

        names = [name for name in STANDARD if name != INDUCED]
        figure, panels = pyplot.subplots(1, len(names), figsize=(12, 3.8), sharey=True, layout="constrained")
        for name, panel in zip(names, panels, strict=True):
            sentences = self.weak[name]
            print(
                f"{name}: {len(sentences):,} sentences, {sentences['positive'].to_numpy().sum():,} positive"
            )
            chosen = np.random.default_rng(0).permutation(len(sentences))[: self.options.sentences]
            examples = make_examples(
                as_documents(sentences.take(np.sort(chosen))), STANDARD[name], self.reading
            )
            for kind in (*BASELINES, "classifier"):
                (scores,) = evaluation.held_out_scores(new_extractor(kind, segments=True), [examples], 5)
                report(f"{name}: {kind}", by_pair(examples, scores), 5)
                precision, recall, _ = evaluation.curve(examples.positive, scores)
                if kind == "co-occurrence":  # it ranks nothing, so its precision is the same at any recall
                    precision, recall = precision[-1:].repeat(2), [0, 1]
                panel.plot(recall, precision, label=kind)
            panel.set(title=name, xlabel="Recall", xlim=(0, 1), ylim=(0, 1))
        panels[0].set(ylabel="Precision against automatic labels")
        panels[0].legend()
        figure.savefig(self.options.plot, dpi=80)

    def induced(self) -> None:
        relation, extractor = STANDARD[INDUCED], new_extractor("classifier")
        sentences = as_documents(sample_sentences(self.weak[INDUCED], 30_000))
        extractor.fit([training.training_examples(sentences, relation, self.reading)])
        documents = read_relation_corpus(self.options.data / "bc5cdr/CDR_DevelopmentSet.PubTator.txt")
        examples = make_examples(with_tagged_mentions(documents, self.tagger), relation, self.reading)
        gold = {(d.doc_id, f"MESH:{a}", f"MESH:{b}") for d in documents for _, a, b in d.relations}
        best = defaultdict(float, dict.fromkeys(sorted(gold), 0.0))
        scores = stated(extractor, examples.scene, examples.pairs)
        for doc_id, pair, score in zip(examples.doc_ids, examples.pairs, scores, strict=True):
            key = (doc_id, *(examples.labels[mention].ids[0] for mention in pair))
            best[key] = max(best[key], score)
        columns = ([key[0] for key in best], [key in gold for key in best], list(best.values()))
        report("BC5CDR development: classifier, weak labels alone", tuple(map(np.array, columns)), 10)

    def top(self) -> None:
        """Rank as `medlode relations` does, and leave out the tuples that training saw."""
        dataset = medlode.Dataset(self.options.dataset)
        for name, spec in self.spec.models.items():
            facts = dataset.relations(name, limit=1000, sentences=0)
            if name == INDUCED:
                seen, held_out = (
                    {
                        (f"MESH:{a}", f"MESH:{b}")
                        for path in paths
                        for d in read_corpus(path)
                        for _, a, b in d.relations
                    }
                    for paths in ([corpus.path for corpus in spec.corpora], self.spec.exclude[:1])
                )
                kinds = [(key in seen, key in held_out) for key in ((x.subject, x.object) for x in facts)]
            else:
                index, kinds = self.index(name), []
                for fact in facts:
                    subjects = index.holders(index.relation.subject, (fact.subject, fact.subject_name))
                    known = index.find(
                        subjects, index.holders(index.relation.object, (fact.object, fact.object_name))
                    )
                    held = is_held_out(fact.subject, fact.object, spec.held_out)
                    kinds.append((bool(known) and not held, bool(known) and held))
            unseen = [held for trained, held in kinds if not trained][:100]
            known_count = sum(map(any, kinds[:100]))
            print(f"{name}: {sum(unseen)} of the best {len(unseen)} unseen tuples were held out; ", end="")
            print(f"{known_count} of the best 100 of all are known")


def main() -> None:
    parts = {
        "gold": Benchmark.gold,
        "weak": Benchmark.weak_sets,
        "induced": Benchmark.induced,
        "top": Benchmark.top,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True, help="where the recipe's paths start")
    parser.add_argument("--work", type=Path, required=True, help="keeps the weakly labelled sentences")
    parser.add_argument("--recipe", type=Path, default=ROOT / "models/recipes/default.toml")
    parser.add_argument("--model")
    parser.add_argument("--dataset", help="the recipe's abstracts, annotated")
    parser.add_argument("--corpora", nargs="+", choices=GOLD, default=list(GOLD))
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--segments", action="store_true", help="also score the classifier with segments")
    parser.add_argument("--sentences", type=int, default=8000, help="of each weakly labelled set")
    parser.add_argument("--plot", type=Path, default=ROOT / "docs/relation-curves.png")
    options = parser.parse_args()
    benchmark = Benchmark(options)
    for part in options.parts:
        parts[part](benchmark)


if __name__ == "__main__":
    main()
