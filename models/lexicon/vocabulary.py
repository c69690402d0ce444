"""The concepts and names that a lexicon is built from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from medlode.models.lexicon.layout import NameClass, Rank, Target


@dataclass(slots=True)
class Concept:
    id: str
    target: Target
    name: str
    vocabulary: str
    parents: list[str] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)
    taxon: str | None = None
    weight: float = 0  # how well known it is; this settles a name that several concepts share


class Vocabulary:
    """Concepts by id, and their names in parallel lists. A name without a concept is only matched."""

    def __init__(self) -> None:
        self.concepts: dict[str, Concept] = {}
        self.texts: list[str] = []
        self.classes: list[NameClass] = []
        self.owners: list[Concept | None] = []
        self.ranks: list[Rank] = []
        # Ancestry that passes through terms that are not concepts themselves.
        self.other_parents: dict[str, list[str]] = {}
        self.stands_for: dict[str, str] = {}  # such a term's equal among the concepts

    def add(self, concept: Concept) -> Concept:
        return self.concepts.setdefault(concept.id, concept)

    def ancestors(self, parents: Iterable[str]) -> set[str]:
        """The given terms and all above them, by the ids of their concepts where they have one."""
        above, level = set(parents), set(parents)
        while level:  # MeSH has cycles
            level = {parent for id in level for parent in self._parents(id)} - above
            above |= level
        return {self.stands_for.get(id, id) for id in above}

    def _parents(self, id: str) -> list[str]:
        return self.concepts[id].parents if id in self.concepts else self.other_parents.get(id, [])

    def name(self, texts: Iterable[str], name_class: NameClass, concept: Concept | None, rank: Rank) -> None:
        for text in texts:
            self.texts.append(text)
            self.classes.append(name_class)
            self.owners.append(concept)
            self.ranks.append(rank)


def other_number(name: str) -> str:
    """The regular plural of a singular name, or the singular of a plural one. Else the name itself."""
    if name.endswith("ies"):
        return name[:-3] + "y"
    if re.search(r"[^sui]s$", name) and not re.search(r"(ss|ch|sh|x|os|us)es$", name):
        return name[:-1]
    return name + "s" if re.search(r"[bdegklnprtw]$", name) and not name.endswith(("al", "ar")) else name
