import numpy as np
import pyarrow as pa
import pytest

from medlode.errors import MedlodeError
from medlode.models.words.clusters import Clusters
from medlode.models.words.files import Paths, Vectors, read_paths, read_vectors, write_paths, write_vectors

WORDS = pa.array(["the", "α", '"'])


def test_paths_round_trip(tmp_path):
    write_paths(tmp_path / "paths", Paths(WORDS, pa.array(["1", "01", "00"]), np.array([9, 5, 2])))
    assert (tmp_path / "paths").read_text() == '00\t"\t2\n01\tα\t5\n1\tthe\t9\n'
    words, paths, counts = read_paths(tmp_path / "paths")
    assert (words, paths.to_pylist(), counts.tolist()) == (WORDS, ["1", "01", "00"], [9, 5, 2])


def test_gensim_reads_our_vectors_and_we_read_its(tmp_path):
    from gensim.models import KeyedVectors

    values = np.array([[0.5, -1], [0.25, 2], [0, 0.125]], np.float32)
    write_vectors(tmp_path / "ours", Vectors(WORDS, values))
    for header in (True, False):
        theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours")
        theirs.save_word2vec_format(tmp_path / "theirs", write_header=header)
        read = read_vectors(tmp_path / "theirs")
        assert read.words == WORDS and np.array_equal(read.values, values)


@pytest.mark.parametrize("text", ["\ufeff01\tcell\t7\r\n\r\n", " 01  cell 7 ", "01\tcell\t7\r"])
def test_paths_as_editors_save_them(tmp_path, text):
    (tmp_path / "paths").write_bytes(text.encode())
    words, paths, counts = read_paths(tmp_path / "paths")
    assert (words[0].as_py(), paths[0].as_py(), counts.tolist()) == ("cell", "01", [7])


@pytest.mark.parametrize(
    ("read", "data", "message"),
    [
        (read_paths, b"\n", "is empty"),
        (read_paths, b"0\ta\t1\ncell\t01\t7\n", "Line 2"),
        (read_paths, b"\x1f\x8b\x08", "not UTF-8"),
        (read_vectors, b"2 2\na 1 2\n", "announces 2 words but holds 1"),
        (read_vectors, b"a 1 2\nb 1\n", "Line 2"),
        (read_vectors, b"a 1 nan\n", "Line 1"),
        (read_vectors, b"word\n", "Line 1"),
    ],
)
def test_a_bad_file_is_named(tmp_path, read, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(MedlodeError, match=message):
        read(tmp_path / "file")


def test_words_share_a_prefix_as_far_as_their_paths_agree(tmp_path):
    Clusters(WORDS, pa.array(["1", "01", "00"])).save(tmp_path / "clusters")
    short, full = Clusters.load(tmp_path / "clusters").prefixes(pa.array(["α", '"', "the", "new"]), (1, 20))
    assert short[0] == short[1] != short[2] and len(set(full)) == 4
    assert short[3] == full[3] == 0
