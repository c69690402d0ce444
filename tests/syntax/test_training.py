from medlode.models.syntax import training


def test_a_regular_corpus_is_learnt(built):
    assert built[1] == {
        f"{score}_{split}": 100 for score in ("pos_accuracy", "chunk_f1") for split in ("development", "test")
    }


def test_a_second_build_is_the_same_and_sees_no_held_out_abstract(spec, built, tmp_path, monkeypatch):
    seen, train = [], training._train

    def watched(spec, sentences, *rest):
        seen.extend(sentence.words for sentence in sentences)
        return train(spec, sentences, *rest)

    monkeypatch.setattr(training, "_train", watched)
    training.build_syntax(spec, tmp_path)
    assert all(file.read_bytes() == (tmp_path / file.name).read_bytes() for file in built[0].iterdir())
    for split, times in (("train", 2), ("dev", 0), ("test", 0)):
        assert seen.count(training.read_treebank(spec.treebank, split)[0][0].words) == times
