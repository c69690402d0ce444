"""GENIA's part-of-speech corpus and treebank, and the chunks that follow from its trees."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from medlode.errors import MedlodeError
from medlode.models.syntax.tags import SEGMENT_OF_CHUNK

_CHUNK_OF = {
    **{chunk: chunk for chunk in SEGMENT_OF_CHUNK},
    **{"WHNP": "NP", "QP": "NP", "WHPP": "PP", "WHADJP": "ADJP", "WHADVP": "ADVP", "PRT": "ADVP"},
}
_MODIFIERS = {"NP", "WHNP", "ADJP", "ADVP", "QP", "UCP", "WHADJP", "WHADVP", "CONJP"}
_LINKS = {"PERIOD", "COMMA", "COLON", "LRB", "RRB", "LQT", "RQT", "CC"}  # these never start or end a chunk


class Sentence(NamedTuple):
    words: list[str]
    tags: list[str]
    text: str = ""


def read_pos(path: Path) -> list[list[Sentence]]:
    """The sentences of each abstract, from lines of `word/TAG`, without MEDLINE's field names (`TI - `)."""
    abstracts: list[list[Sentence]] = []
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        items = line.split()
        if items[:2] == ["UI/LS", "-/:"]:
            abstracts.append([])
            continue
        sentence, pending = Sentence([], []), ""
        for item in items[2:] if items[:1] in (["TI/LS"], ["AB/LS"]) else items:
            word, _, tag = item.rpartition("/")
            if word:
                sentence.words.append(pending + word)
                sentence.tags.append(tag.split("|")[0])  # the corpus leaves some words undecided
            pending = "" if word else pending + item  # a few words hold a space
        if sentence.words and abstracts:
            abstracts[-1].append(sentence)
    if not any(abstracts):
        raise MedlodeError(f"{path} holds no tagged abstract; give a file of GENIA's part-of-speech corpus.")
    return abstracts


def _has_words(node: Element) -> bool:
    return next(node.iter("tok"), None) is not None


def _joins(parent: Element, children: list[Element], at: int) -> bool:
    """Whether a phrase belongs to its parent's chunk, after the conventions of CoNLL-2000."""
    chunk, child = _CHUNK_OF.get(parent.get("cat", "")), children[at].get("cat")
    if chunk == "VP":
        if child == "ADVP":  # "is rapidly induced"
            return at > 0 and any(later.get("cat") == "VP" for later in children[at + 1 :])
        if child == "S":  # "appears to bind"
            return next(children[at].iter("tok")).get("cat") == "TO"
        return child == "VP" and not (at > 0 and parent.get("syn") == "COOD")
    # A modifier has its head after it, and GENIA also nests a noun phrase after a bare determiner.
    near = children[max(at - 1, 0) if child == "NP" else at :]
    has_word = any(other.tag == "tok" and other.get("cat") not in _LINKS for other in near)
    return chunk in ("NP", "ADJP", "ADVP") and child in _MODIFIERS and (has_word or child == "QP")


def _owners(node: Element, owner: Element) -> Iterator[tuple[Element, Element]]:
    """Each word, with the phrase whose chunk it is in."""
    children = [child for child in node if _has_words(child)]
    for at, child in enumerate(children):
        if child.tag == "tok":
            yield child, owner
        elif owner is node or (owner.get("cat") == "VP" and node.get("cat") == "VP"):
            yield from _owners(child, owner if _joins(node, children, at) else child)
        else:  # within a joined phrase, all of the same family joins too
            family = {"VP"} if owner.get("cat") == "VP" else _MODIFIERS
            yield from _owners(child, owner if child.get("cat") in family else child)


def chunk_tags(sentence: Element) -> list[str]:
    """A tag of `CHUNK_TAGS` for each word of a tree."""
    tags: list[str] = []
    for owner, run in groupby(_owners(sentence, sentence), key=lambda pair: pair[1]):
        words = [word.get("cat") for word, _ in run]
        chunk = _CHUNK_OF.get(owner.get("cat", ""))
        inner = [at for at, tag in enumerate(words) if chunk and (tag not in _LINKS or chunk == "CONJP")]
        for at, tag in enumerate(words):
            if not inner or not inner[0] <= at <= inner[-1]:
                tags.append("O")
            else:
                tags.append(f"{'B' if at == inner[0] or tag == 'POS' else 'I'}-{chunk}")
    return tags


def read_treebank(folder: Path, split: str) -> list[list[Sentence]]:
    """The sentences of each abstract that `split/<split>.pmids` lists, with their chunk tags."""
    abstracts = []
    for pmid in (folder / "split" / f"{split}.pmids").read_text().split():
        path = folder / "xml" / f"{pmid.lstrip('0')}.xml"
        try:
            trees = ElementTree.parse(path).iter("sentence")
        except ElementTree.ParseError as error:
            raise MedlodeError(f"{path} is damaged ({error}); download the treebank again.") from None
        abstracts.append(
            [
                Sentence(
                    [word.text or "" for word in tree.iter("tok")], chunk_tags(tree), "".join(tree.itertext())
                )
                for tree in filter(_has_words, trees)
            ]
        )
    return abstracts
