"""A model as it travels to workers: addresses and checksums, from which each process builds one tagger."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from medlode.errors import MedlodeError
from medlode.models import bundle as bundles
from medlode.store.addresses import Address, resolve, shown
from medlode.store.bundles import local_bundle
from medlode.store.fetch import read_bytes
from medlode.store.state import Settings

if TYPE_CHECKING:
    from pathlib import Path

    import pyarrow as pa

    from medlode.models.tagger import Tagger

# A tagger keeps caches, and some runners call one process from several threads.
TAGGING = threading.RLock()

_taggers: "dict[Settings, Tagger]" = {}
_KEPT_TAGGERS = 2


def open_bundle_at(address: Address | None) -> bundles.Bundle:
    return bundles.open_bundle(None if address is None else local_bundle(address))


def settings_of(bundle: bundles.Bundle, types: str | Iterable[str] | None, names: bytes | None) -> Settings:
    digest = None if names is None else hashlib.sha256(names).hexdigest()
    return Settings(bundle.name, bundle.digest, bundle.choose_types(types), digest)


@dataclass(frozen=True)
class Model:
    settings: Settings
    bundle_address: str | None = None  # None: the bundle in the package
    names_address: str | None = None

    @classmethod
    def open(
        cls,
        address: Address | None = None,
        types: str | Iterable[str] | None = None,
        names: Address | None = None,
    ) -> "Model":
        """A bundle (by default the package's), the types to keep, and a file of your own names.

        Workers open both addresses themselves, so on a cluster give URLs or shared paths.
        """
        bundle_address = None if address is None else resolve(address)
        names_address = None if names is None else resolve(names)
        listed = None if names_address is None else read_bytes(names_address)
        return cls(settings_of(open_bundle_at(address), types, listed), bundle_address, names_address)

    def bundle(self) -> bundles.Bundle:
        return _open_checked(self.bundle_address, self.settings.model_digest)

    def names(self) -> bytes | None:
        if self.names_address is None:
            return None
        names = read_bytes(self.names_address)
        if hashlib.sha256(names).hexdigest() != self.settings.names_digest:
            raise MedlodeError(f"The names file {shown(self.names_address)} has changed; restore it.")
        return names

    def weights(self) -> bytes:
        from medlode.models.tagger import packed_weights

        return packed_weights(self.bundle())

    def concepts(self) -> "pa.Table | Path":
        from medlode.models.tagger import concepts

        return concepts(self.bundle(), self.settings.types, self.names())

    def tagger(self, weights: bytes | None = None) -> "Tagger":
        """This process's tagger, built on first use. Hold `TAGGING` while calling it."""
        from medlode.models.tagger import Tagger

        with TAGGING:
            if self.settings not in _taggers:
                if len(_taggers) == _KEPT_TAGGERS:
                    del _taggers[next(iter(_taggers))]
                _taggers[self.settings] = Tagger(self.bundle(), self.settings.types, self.names(), weights)
            return _taggers[self.settings]


@lru_cache(maxsize=_KEPT_TAGGERS)
def _open_checked(address: str | None, digest: str) -> bundles.Bundle:
    """The package's own bundle if it is the same one, which saves a download; else that at the address."""
    if (bundles.DEFAULT / bundles.MANIFEST).is_file() and (
        packaged := bundles.open_bundle()
    ).digest == digest:
        return packaged
    if (bundle := open_bundle_at(address)).digest != digest:
        where = shown(address or "in the package")
        raise MedlodeError(f"The bundle {where} is not the one that was chosen; restore it.")
    return bundle
