import pickle
from collections import Counter
from itertools import pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from medlode.models.tokens import tokens_of_words
from medlode.models.words import counts
from medlode.models.words.text import normalise, sentence_lines
from medlode.models.words.vectors import write_shuffled

LINES = st.lists(st.lists(st.sampled_from(["a", "b", "c", "α", "."]), min_size=1).map(" ".join))


def test_normalise():
    words = pa.array(["Kinase", "7", "53", "2024", "1234567", "–", "−", "µ", "Α"])
    assert normalise(words).to_pylist() == ["kinase", "0", "00", "0000", "0000", "-", "-", "μ", "α"]


def test_short_sentences_are_dropped():
    tokens = tokens_of_words([["Methods", "."], [], ["P", "53", "binds"]])
    assert sentence_lines(tokens, 3).to_pylist() == ["p 00 binds"]


@given(LINES, st.integers(0, 5))
def test_counts_equal_a_plain_tally_however_they_are_split(lines, cut):
    batches = [pa.array(some, pa.string()) for some in (lines[:cut], lines[cut:])]
    vocabulary = counts.most_frequent(counts.add_counts(map(counts.count_words, batches)), 2, 3)
    words = vocabulary["key"].to_pylist()
    tally = sorted(Counter(" ".join(lines).split()).items(), key=lambda item: (-item[1], item[0]))
    assert (
        list(zip(words, vocabulary["count"].to_pylist(), strict=True)) == [t for t in tally if t[1] > 1][:3]
    )
    shares = [
        counts.split_pairs(counts.count_pairs(batch, pa.array(words, pa.string())), 3) for batch in batches
    ]
    pairs = counts.unpack_pairs(pa.concat_tables(map(counts.add_counts, zip(*shares, strict=True))))
    expected = Counter(pair for line in lines for pair in pairwise(line.split()) if set(pair) <= set(words))
    assert {(words[left], words[right]): count for left, right, count in zip(*pairs, strict=True)} == expected


def test_the_shuffled_text_has_each_line_once_whatever_the_order(tmp_path):
    lines = [f"line α {number % 300}" for number in range(400)]
    one = write_shuffled([pa.array(lines)], tmp_path / "one")
    other = write_shuffled([pa.array(lines[:99:-1]), pa.array(lines[:100])], tmp_path / "other")
    assert one.path.read_bytes() == other.path.read_bytes()
    assert sorted(one.path.read_text().splitlines()) == sorted(set(lines)) and one.tokens == 900


def test_a_sum_pickles_to_its_own_size():
    total = counts.add_counts([pa.table({"key": pa.arange(0, 200_000), "count": pa.repeat(1, 200_000)})])
    assert len(pickle.dumps(total)) < 1.1 * total.nbytes
