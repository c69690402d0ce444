import os
import threading

import pytest

from medlode.errors import UsageError
from medlode.pipelines.annotate import annotate
from medlode.store.inputs import find_inputs
from medlode.store.order import file_rank, holes
from tests.store.support import Record, abstracts, write_xml


def names(*addresses):
    return [item.name for item in find_inputs(addresses)]


def test_a_folder_is_read_sorted_and_without_what_lies_beside_the_data(source):
    for name in ("b.xml", "a/z.xml", "a.xml.md5", "README.txt", ".DS_Store", "x_stats.html", "licensed.csv"):
        write_xml(source / name, [Record(1)])
    annotate(source / "b.xml", source / "dataset")
    assert names(source) == names(source / "*") == ["z.xml", "b.xml", "licensed.csv"]
    assert names(source / "b.xml", f"file://{source}") == ["b.xml", "z.xml", "licensed.csv"]


def test_a_file_that_is_named_is_read_whatever_its_name(source):
    odd = [write_xml(source / name, []) for name in ("[1] why?.xml", "readme.xml", "_mine.xml", "a.xml")]
    assert names(*odd) == [path.name for path in odd]


def test_a_shell_glob_may_bring_checksums_and_the_readme_along(source):
    write_xml(source / "a.xml", [], md5=True)
    (source / "README.txt").touch()
    assert names(*sorted(source.iterdir())) == ["a.xml"]


@pytest.mark.parametrize("name", ["missing.xml", "*.gz", ""])
def test_an_address_without_files_is_a_usage_error(source, name):
    with pytest.raises(UsageError, match="no input file"):
        find_inputs(source / name)


def test_a_pipe_is_an_input(source, dataset):
    data = write_xml(source / "a.xml", [Record(1)]).read_bytes()
    os.mkfifo(source / "pipe")
    threading.Thread(target=(source / "pipe").write_bytes, args=[data], daemon=True).start()
    annotate(source / "pipe", dataset)
    assert list(abstracts(dataset)) == ["1"]


def test_a_single_url_keeps_its_base_name(site, dataset):
    write_xml(site.folder / "my file.xml", [Record(1)])
    address = f"{site.url}/my%20file.xml?token=a*b"
    assert [item.name for item in annotate(address, dataset).inputs] == ["my file.xml"]
    assert annotate(address, dataset).skipped == ["my file.xml"]


def test_ranks_follow_the_contract():
    ranks = [
        file_rank("export.csv", 9, titles_only=True),
        file_rank("b.xml", 1, False),
        file_rank("a.xml", 8, False),
        file_rank("medline16n0800.xml.gz", 7, False),
        file_rank("pubmed25n1500.xml.gz", 3, False),
        file_rank("pubmed26n0001.xml", 2, False),
    ]
    assert ranks == sorted(set(ranks))


def test_holes_are_the_runs_missing_below_the_highest_number():
    found = holes([f"pubmed26n{number:04}.xml.gz" for number in (2, 3, 7)] + ["own.xml"])
    assert [(first.number, last.number) for first, last in found] == [(1, 1), (4, 6)]
