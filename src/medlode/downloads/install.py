"""Brings a source's files into the data folder. Each appears only once it is whole and checked."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from medlode.downloads import catalogue
from medlode.downloads.catalogue import Download, Source
from medlode.downloads.unpack import unpack
from medlode.errors import InputError
from medlode.formats.streams import naming
from medlode.store.addresses import join, resolve, shown
from medlode.store.inputs import Input, checksum, list_inputs, open_input
from medlode.store.order import release_of

RECEIPTS = "DOWNLOADS.tsv"


def install(source: Source, folder: Path, mirror: str | None, announce: Callable[[str], None]) -> None:
    """Fetch what the folder lacks. Nothing that is already there is replaced."""
    for download, item in _wanted(source, mirror):
        missing = [place for place in download.keep if not (folder / place).exists()]
        if not missing:
            continue
        announce(shown(item.address))
        folder.mkdir(parents=True, exist_ok=True)
        with open_input(item) as file, tempfile.TemporaryDirectory(dir=folder, prefix=".medlode-") as drafts:
            digest = checksum(file)
            with naming(shown(item.address)):
                unpack(file, download, Path(drafts))
            for place in missing:
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                Path(drafts, place).rename(folder / place)
        with (folder / RECEIPTS).open("a", encoding="utf-8") as receipts:
            receipts.write(f"{datetime.now(UTC):%Y-%m-%d}\t{digest}\t{shown(item.address)}\n")


def _wanted(source: Source, mirror: str | None) -> Iterator[tuple[Download, Input]]:
    for download in source.downloads:
        address = resolve(join(mirror, download.url.partition("://")[2]) if mirror else download.url)
        if download.url != catalogue.BASELINE:
            yield download, Input(address)
            continue
        files = [item for item in list_inputs(address) if release_of(item.name)]
        if not files:
            raise InputError(f"{shown(address)} lists no MEDLINE file; try again later, or use --mirror.")
        for item in files[-catalogue.BASELINE_FILES :]:
            yield download._replace(keep={f"abstracts/{item.name}": ""}), item
