"""Addresses: a local path, or a URL on S3, GCS, HTTP(S) or FTP."""

import os
import re
from urllib.parse import unquote, urlsplit

from medlode.errors import UsageError

OBJECT_STORES = ("s3", "gs")
SERVERS = ("http", "https", "ftp")

Address = str | os.PathLike[str]


def scheme_of(address: str) -> str:
    """The lower-case scheme of a URL; the empty string for a local path."""
    found = re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://", address)
    return found[1].lower() if found else ""


def resolve(address: Address) -> str:
    """An address that means the same in any process: a URL as it is, a path made absolute."""
    text = os.fspath(address)
    scheme = scheme_of(text)
    if scheme == "file":
        return os.path.abspath(unquote(urlsplit(text).path))
    if not scheme:
        return os.path.abspath(os.path.expanduser(text))
    if scheme not in (*OBJECT_STORES, *SERVERS):
        raise UsageError(f"Medlode cannot open {scheme}:// addresses; give a path, or s3, gs, https or ftp.")
    return scheme + text[len(scheme) :]


def join(address: str, name: str) -> str:
    """The address of `name` within a folder."""
    return f"{address.rstrip('/')}/{name}"


def base_name(address: str) -> str:
    """The file's own name, as text that JSON and Parquet can hold."""
    path = unquote(urlsplit(address).path) if scheme_of(address) in SERVERS else address
    return os.fsencode(os.path.basename(path.rstrip("/"))).decode(errors="replace")


def shown(address: str) -> str:
    """The address for a message or a log: without the password or signed query that it may carry."""
    if scheme_of(address) not in SERVERS:
        return address
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
