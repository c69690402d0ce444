"""One interface to the places where a dataset can live: a local folder, S3 and GCS."""

import importlib
import os
from functools import lru_cache

from medlode.errors import MedlodeError, UsageError
from medlode.store.addresses import Address, resolve, scheme_of, shown
from medlode.store.folders.base import Conflict, Entry, Folder, in_threads
from medlode.store.folders.local import LocalFolder

__all__ = ["Conflict", "Entry", "Folder", "in_threads", "open_folder"]

_SERVICES = {"s3": ("s3", "S3Folder", "boto3"), "gs": ("gcs", "GcsFolder", "google-cloud-storage")}


def open_folder(address: Address) -> Folder:
    return _open(resolve(address), os.getpid())


@lru_cache(maxsize=32)
def _open(address: str, process: int) -> Folder:
    """Kept by process, since a forked worker must not share its parent's connections."""
    scheme = scheme_of(address)
    if not scheme:
        return LocalFolder(address)
    if scheme not in _SERVICES:
        raise UsageError(f"A dataset cannot live at {shown(address)}; give a folder, s3:// or gs://.")
    module, name, library = _SERVICES[scheme]
    try:
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)(address)
    except ImportError:
        raise MedlodeError(f"{scheme}:// addresses need {library}; run `pip install {library}`.") from None
