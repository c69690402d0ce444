"""The dataset: its layout, journal and publish protocol, on a disk or an object store. No Beam."""

from medlode.store.bundles import local_bundle
from medlode.store.snapshot import DatasetChanged, Snapshot

__all__ = ["DatasetChanged", "Snapshot", "local_bundle"]
