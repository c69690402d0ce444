"""The order of input files: NLM's numbering, and the rank that decides which record wins."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

_NUMBERED = re.compile(r"(?:pubmed|medline)(\d\d)n(\d{4})\.xml(?:\.gz)?", re.IGNORECASE)
_TITLES_ONLY, _OTHER, _NLM = range(3)


class Release(NamedTuple):
    """The year (two digits) and number in the name of one of NLM's files."""

    year: int
    number: int

    def __str__(self) -> str:
        return f"pubmed{self.year:02}n{self.number:04}.xml.gz"


def release_of(name: str) -> Release | None:
    found = _NUMBERED.fullmatch(name)
    return Release(int(found[1]), int(found[2])) if found else None


def releases(names: Iterable[str]) -> set[Release]:
    return {release for name in names if (release := release_of(name))}


def file_rank(name: str, arrival: int, titles_only: bool) -> int:
    """A number that is higher for the file whose records win. `arrival` counts the dataset's inputs."""
    if release := release_of(name):
        return _NLM << 60 | release.year << 48 | release.number << 32 | arrival
    return (_TITLES_ONLY if titles_only else _OTHER) << 60 | arrival


def holes(names: Iterable[str]) -> list[tuple[Release, Release]]:
    """The first and last file of each run of numbers that is missing below a year's highest."""
    last: dict[int, int] = defaultdict(int)
    found = []
    for year, number in sorted(releases(names)):
        if number > last[year] + 1:
            found.append((Release(year, last[year] + 1), Release(year, number - 1)))
        last[year] = number
    return found
