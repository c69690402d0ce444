"""The rules of NLM's numbering: which files come next, and which may not join a dataset."""

from collections.abc import Iterable, Sequence

from medlode.errors import MedlodeError
from medlode.store.inputs import Input
from medlode.store.order import Release, release_of, releases


def _new_year(year: int) -> str:
    return (
        f"NLM has moved to its 20{year:02} baseline, which carries no deletions and so needs a new dataset; "
        "load that baseline into another folder with `medlode annotate`, and run `update` on that."
    )


def refuse_new_baseline(held: Iterable[str], inputs: Sequence[Input]) -> None:
    """A later year's first file would keep citations that NLM dropped between the years."""
    given = releases(item.name for item in inputs)
    known = releases(held)
    for release in sorted(given - known):
        if release.number == 1 and release.year > min(known | given).year:
            raise MedlodeError(f"{release} begins another year: {_new_year(release.year)}")


def pending_files(held: Iterable[str], listing: Sequence[Input]) -> tuple[list[Input], str | None]:
    """The source's files to apply now, in order, and why no more can be, if there are more."""
    offered = {release: item for item in listing if (release := release_of(item.name))}
    if not offered:
        return [], None
    last = max(releases(held), default=Release(max(offered).year, 0))
    has_checksums = any(item.md5 for item in offered.values())
    pending: list[Input] = []
    while item := offered.get(following := Release(last.year, last.number + 1)):
        if has_checksums and not item.md5:
            return pending, (
                f"{item.name} has no .md5 file beside it, so it may be incomplete; "
                "run `update` again once the source has one."
            )
        pending.append(item)
        last = following
    if later := [release for release in offered if release > last and release.year == last.year]:
        return pending, (
            f"{following} is missing from the source, which goes on with {min(later)}; add the missing "
            "files to the source or load them with `medlode annotate`, then run `update` again."
        )
    return pending, _new_year(max(offered).year) if max(offered) > last else None
