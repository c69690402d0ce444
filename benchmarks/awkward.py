"""Whether tagging time grows in step with awkward text: `python -m benchmarks.awkward`."""

import time

import pyarrow as pa

from medlode.models.bundle import open_bundle
from medlode.models.tagger import Tagger


def _code(number: int) -> str:
    return "".join(chr(ord("A") + number // 26**place % 26) for place in range(3))


# Each makes the text at a multiple of its base size.
TEXTS = {
    "1 MB with no full stop": lambda times: (
        "aspirin induced asthma in mice with TP53 in the nucleus " * 18_000 * times
    ),
    "a token of 100,000 characters": lambda times: "methyl" * 16_667 * times,
    "100,000 characters with no space": lambda times: "2-methyl," * 11_112 * times,
    "5,000 nested brackets": lambda times: "a (" * 5000 * times + ")" * 5000 * times,
    "4,000 abbreviations": lambda times: " ".join(
        "{}x {}y {}z ({}) rose.".format(*_code(number), _code(number)) for number in range(4000 * times)
    ),
    "500 genes in a sentence": lambda times: " binds ".join(
        f"ZNF{number % 800 + 1}" for number in range(500 * times)
    ),
    "500 chemicals and diseases": lambda times: (
        "Cisplatin induced nausea. Aspirin caused asthma. " * 250 * times
    ),
}


def main() -> None:
    tagger = Tagger(open_bundle())

    def seconds(text: str) -> float:
        documents = pa.table({"doc_id": ["1"], "title": [""], "abstract": [text]})
        started = time.process_time()
        tagger.annotate(documents)
        return time.process_time() - started

    for name, make in TEXTS.items():
        once, fourfold = (min(seconds(make(times)) for _ in range(2)) for times in (1, 4))
        print(
            f"{name:36}{once:8.3f} s; four times as much takes {fourfold / once:.1f} times as long",
            flush=True,
        )


if __name__ == "__main__":
    main()
