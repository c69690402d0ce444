"""CPU time of the shallow parser: `python -m benchmarks.syntax INPUT... [--documents N]`."""

import argparse
import time

import numpy as np

from medlode.models.bundle import open_bundle
from medlode.models.sentences import SentenceSplitter
from medlode.models.syntax.parser import ShallowParser
from medlode.models.tokens import tokenize
from medlode.store.inputs import find_inputs, read_input

SHARE = 8  # like relation extraction, parse only some of the sentences


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("inputs", nargs="+")
    options.add_argument("--documents", type=int, default=20_000)
    options.add_argument("--model")
    arguments = options.parse_args()
    folder = open_bundle(arguments.model).path
    splitter, parser = SentenceSplitter(folder / "sentences"), ShallowParser(folder / "syntax")
    batches, documents = [], 0
    for records in (records for item in find_inputs(arguments.inputs) for records in read_input(item)):
        tokens = tokenize(splitter.split(records))
        batches.append((tokens, np.arange(0, len(tokens.passage), SHARE, dtype=np.int32)))
        if (documents := documents + len(records)) >= arguments.documents:
            break
    nothing = np.empty(0, np.int32)
    parser.parse(batches[0][0], batches[0][1][:1], nothing, nothing)  # loads the kernels
    count = sum(len(sentences) for _, sentences in batches)
    for label in ("from an empty word cache", "again, with the words cached"):
        started = time.process_time()
        for tokens, sentences in batches:
            parser.parse(tokens, sentences, nothing, nothing)
        print(f"{count:,} sentences, {label}: {(time.process_time() - started) / count * 1e6:.1f} us each")


if __name__ == "__main__":
    main()
