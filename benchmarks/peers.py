"""What Medlode is timed against: `python -m benchmarks.peers parser|plain WORKERS FILE...`.

`parser` only reads the files with `pubmed_parser`. `plain` tags a sample the usual way, with Medlode's own
five CRFs: lxml, NLTK's Punkt, feature lists and `CRF.predict`. It does no linking, relations or writing.
"""

import gzip
import itertools
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = 150  # records for each worker


def parse_only(path: str) -> int:
    import pubmed_parser

    return sum(1 for _ in pubmed_parser.parse_medline_xml(path))


def tag_plainly(path: str) -> float:
    """Records a second, with loading and compiling left out."""
    import pyarrow as pa
    from lxml import etree
    from nltk.tokenize.punkt import PunktSentenceTokenizer

    from medlode.models.bundle import open_bundle
    from medlode.models.crf.suite import feature_lists, to_suite
    from medlode.models.tagger import Tagger
    from medlode.models.tokens import tokenize
    from medlode.schemas import PASSAGES, SENTENCES

    recogniser, punkt = Tagger(open_bundle()).recogniser, PunktSentenceTokenizer()
    featurizer = recogniser.featurizer
    with tempfile.TemporaryDirectory() as folder, gzip.open(path) as file:
        crfs = [to_suite(model.crf, Path(folder, name)) for name, model in recogniser.models.items()]
        started = 0.0
        for number, (_, record) in enumerate(
            itertools.islice(etree.iterparse(file, tag="PubmedArticle"), SAMPLE + 1)
        ):
            texts = [
                " ".join(record.xpath(f".//{name}//text()")) for name in ("ArticleTitle", "AbstractText")
            ]
            spans = [
                (name, *span)
                for name, text in zip(PASSAGES, texts, strict=True)
                for span in punkt.span_tokenize(text)
            ]
            columns = {"title": texts[:1], "abstract": texts[1:], "sentences": pa.array([spans], SENTENCES)}
            tokens = tokenize(pa.table(columns))
            features = (
                featurizer.of_words(tokens.words),
                featurizer.of_tokens(tokens, featurizer.clues(tokens)),
            )
            sentences = list(feature_lists(tokens.word, tokens.sentences, *features))
            for crf in crfs:
                crf.predict(sentences)
            if number == 0:
                started = time.perf_counter()
        return SAMPLE / (time.perf_counter() - started)


if __name__ == "__main__":
    way, workers, *files = sys.argv[1:]
    with multiprocessing.Pool(int(workers)) as pool:
        if way == "parser":
            print(sum(pool.map(parse_only, files, chunksize=1)))
        else:
            print(sum(pool.map(tag_plainly, (files * int(workers))[: int(workers)], chunksize=1)))
