"""Shallow syntax, learnt from GENIA: words, their parts of speech, and phrase segments."""
