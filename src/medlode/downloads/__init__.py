"""Fetches the corpora and vocabularies that recipes train on, into one data folder."""
