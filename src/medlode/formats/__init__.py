"""Readers and writers of the file formats that citations and annotations travel in."""

from medlode.formats.recognise import read_records

__all__ = ["read_records"]
