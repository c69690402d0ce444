"""Medlode turns MEDLINE into Parquet tables of entity mentions, document indexes and relations."""

__version__ = "0.1.0"
