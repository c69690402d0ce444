"""The Craven group's data set layout: a file per sentence, and lists of the files in each fold.

The layout has no escapes, so a character that would end a term or a word is percent-encoded here.
"""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from medlode.errors import InputError
from medlode.formats.relations.document import PHRASE, PairDocument, Segment, Word
from medlode.labelled import Label

FOLDS = 5
Sentence = dict[str, Any]  # a row of `weak.SENTENCES`; the layout holds `text`, `tuples` and `segments`

_IN_TERM = re.compile(r"[,/\[\]\r\n]|%(?=[0-9A-Fa-f]{2})")
_IN_WORD = re.compile(r"[{}\s]|%(?=[0-9A-Fa-f]{2})")
_SEGMENT = re.compile(r"\s*\d+\s+([^\s:{}]+)(?::[^\s:{}]+)*((?:\s+\S+\s*\{[^{}]*\}.*)?)\s*")
_WORD = re.compile(r"(\S+?)\s*\{([^{}]*)\}")
_BRACKETED = re.compile(r"\[([^\]]*)\]")
_PLACES = re.compile(r"(\s*\[\s*\d+\s*,\s*\d+\s*\][\s,]*)+")


def _escape(text: str, special: re.Pattern[str]) -> str:
    return special.sub(lambda match: quote(match[0], safe=""), text)


def format_sentence(sentence: Sentence) -> str:
    lines = ['"{} "'.format(" ".join(sentence["text"].split()))]
    if tuples := sentence["tuples"]:
        terms = [
            ",".join(
                "/".join(_escape(term, _IN_TERM) for term in entry[side])
                for side in ("subject_terms", "object_terms")
            )
            for entry in tuples
        ]
        lines.append(" ".join(f"[{entry}]" for entry in terms))
        lines.append(" ".join(f"[{entry['subject_segment']},{entry['object_segment']}]" for entry in tuples))
    for number, segment in enumerate(sentence["segments"]):
        domains = dict.fromkeys(domain for word in segment["words"] for domain in word["domains"])
        words = [
            f"{_escape(word['text'], _IN_WORD)}{{{':'.join([word['tag'], *word['domains']])}}}"
            for word in segment["words"]
        ]
        lines.append(" ".join([str(number), ":".join([segment["type"], *domains]), *words]))
    return "\n".join(lines) + "\n"


def _parse_tuples(terms_line: str, places_line: str, segments: int) -> list[dict[str, Any]]:
    places = [[int(number) for number in entry.split(",")] for entry in _BRACKETED.findall(places_line)]
    if any(number >= segments for place in places for number in place):
        raise ValueError("a tuple points past the last segment")
    terms = _BRACKETED.findall(terms_line)
    if len(terms) != len(places):  # one tuple may be stated in several places, and then its terms are lost
        terms = [","] * len(places)
    tuples = []
    for entry, (subject_segment, object_segment) in zip(terms, places, strict=True):
        subject, object = (
            [unquote(term.strip()) for term in side.split("/") if term] for side in entry.partition(",")[::2]
        )
        tuples.append(
            {
                "subject_terms": subject,
                "object_terms": object,
                "subject_segment": subject_segment,
                "object_segment": object_segment,
            }
        )
    return tuples


def parse_sentence(content: str) -> Sentence:
    """The inverse of `format_sentence`, for any amount of white space. Raises `ValueError`."""
    text, *lines = [line for line in content.split("\n") if line.strip()] or [""]
    if not text.lstrip().startswith('"'):
        raise ValueError("its first line is not a sentence in quotes")
    positive = len(lines) > 1 and _PLACES.fullmatch(lines[1]) is not None
    segments = []
    for line in lines[2 * positive :]:
        if not (match := _SEGMENT.fullmatch(line)):
            raise ValueError(f"{line.strip()[:40]!r} is not a segment")
        words = []
        for word, notes in _WORD.findall(match[2]):
            tag, *domains = (note.strip() for note in notes.split(":"))
            words.append({"text": unquote(word), "tag": tag, "domains": domains})
        segments.append({"type": match[1], "words": words})
    tuples = _parse_tuples(lines[0], lines[1], len(segments)) if positive else []
    return {"text": text.strip()[1:].removesuffix('"').strip(), "tuples": tuples, "segments": segments}


def write_layout(sentences: Iterable[Sentence], folder: Path) -> None:
    """Write sentences that also have a `doc_id`, a `sentence` number and a `fold` from 1."""
    for name in ("all", "pos"):
        (folder / name).mkdir(parents=True)
    folds: list[dict[str, bool]] = [{} for _ in range(FOLDS)]
    for sentence in sentences:
        doc_id = quote(sentence["doc_id"], safe="")
        if len(doc_id) > 200:  # too long for a file name
            doc_id = f"{doc_id[:190]}~{zlib.crc32(doc_id.encode()):08x}"
        name, positive = f"{doc_id}-{sentence['sentence']}", bool(sentence["tuples"])
        content = format_sentence(sentence)
        for part in ("all", "pos")[: 1 + positive]:
            (folder / part / name).write_text(content, encoding="utf-8")
        folds[sentence["fold"] - 1][name] = positive
    for number, fold in enumerate(folds, 1):
        shuffled = sorted(fold, key=lambda name: (zlib.crc32(name.encode()), name))
        positives, negatives = ([name for name in shuffled if fold[name] == kind] for kind in (True, False))
        equal = [name for pair in zip(positives, negatives, strict=False) for name in pair]
        for suffix, names in (("files", list(fold)), ("files.equal", equal)):
            (folder / f"fold{number}.{suffix}").write_text("".join(f"{name}\n" for name in sorted(names)))


def _document(name: str, sentence: Sentence, fold: int) -> PairDocument:
    """Negative sentences mark no terms, so every noun phrase is a candidate, as is any marked segment."""
    document = PairDocument(name, "", "", fold=fold)
    related = [(entry["subject_segment"], entry["object_segment"]) for entry in sentence["tuples"]]
    texts: list[str] = []
    places = {}
    at = 0
    for number, segment in enumerate(sentence["segments"]):
        words = []
        for word in segment["words"]:
            words.append(Word(at, at + len(word["text"]), word["tag"]))
            texts.append(word["text"])
            at += len(word["text"]) + 1
        if not words:
            continue
        document.segments.append(Segment(segment["type"], words))
        if segment["type"].startswith("NP") or any(number in pair for pair in related):
            places[number] = len(document.labels)
            document.labels.append(Label("abstract", words[0].start_char, words[-1].end_char, PHRASE))
    document.add_sentence(" ".join(texts))
    document.pairs = {(places[a], places[b]): True for a, b in related if a in places and b in places}
    return document


def read_layout(folder: Path, balanced: bool = False) -> list[PairDocument]:
    """Every sentence that the folds list, as a document of its own."""
    documents = []
    for fold in range(1, FOLDS + 1):
        listing = folder / f"fold{fold}.files{'.equal' * balanced}"
        if not listing.is_file():
            raise InputError(f"{folder} has no {listing.name}; give a folder in Craven's layout.")
        for entry in listing.read_text(encoding="utf-8-sig").split():
            path = folder / "all" / Path(entry).name
            try:
                sentence = parse_sentence(path.read_text(encoding="utf-8-sig", errors="replace"))
            except ValueError as error:
                raise InputError(f"{path} is not in Craven's format ({error}); correct it.") from None
            documents.append(_document(path.name, sentence, fold))
    return documents
