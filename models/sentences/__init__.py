"""Sentence splitting for biomedical text: Punkt's learned word lists, applied by a compiled scanner."""

from medlode.models.sentences.splitter import SentenceSplitter
from medlode.models.sentences.training import SentencesSpec, build_sentences

__all__ = ["SentenceSplitter", "SentencesSpec", "build_sentences"]
