"""What comes before an XML file's root: its encoding and its document type."""

import codecs
import io
from contextlib import suppress
from dataclasses import dataclass
from xml.parsers import expat

from medlode.errors import InputError
from medlode.formats.streams import recoded, truncated


@dataclass
class Prolog:
    root: str = ""  # without a namespace prefix
    size: int = 0
    encoding: str = "utf-8"
    has_dtd: bool = False


class _RootFound(Exception):
    pass


def open_xml(reader: io.BufferedReader) -> tuple[Prolog, io.BufferedReader]:
    """The prolog, and the rest of the document in UTF-8, from the root's start tag on."""
    head = reader.peek()
    markup = head.lstrip()
    prolog = _parse(markup)
    reader.read(len(head) - len(markup) + prolog.size)
    try:
        "".encode(prolog.encoding)  # refuses codecs that are not for text, too
    except LookupError:
        raise InputError(f"it names the unknown encoding {prolog.encoding!r}; save it as UTF-8.") from None
    # `open_bytes` has already turned any UTF-16 or UTF-32 into UTF-8.
    is_utf8 = codecs.lookup(prolog.encoding).name.startswith(("utf", "ascii"))
    return prolog, reader if is_utf8 else recoded(reader, prolog.encoding)


def _parse(head: bytes) -> Prolog:
    prolog = Prolog()
    parser = expat.ParserCreate("iso-8859-1")  # any bytes will do until the encoding is known

    def declaration(version: str, encoding: str | None, standalone: int) -> None:
        prolog.encoding = encoding or "utf-8"

    def doctype(name: str, system_id: str | None, *_: object) -> None:
        prolog.has_dtd = system_id is not None

    def entity(name: str, *_: object) -> None:
        raise InputError(
            f"it declares the XML entity {name!r}, and entities are never expanded; replace it with its text."
        )

    def root(name: str, *_: object) -> None:
        prolog.root, prolog.size = name.rpartition(":")[2], parser.CurrentByteIndex
        raise _RootFound

    parser.XmlDeclHandler = declaration
    parser.StartDoctypeDeclHandler = doctype
    parser.EntityDeclHandler = entity
    parser.StartElementHandler = root
    try:
        with suppress(_RootFound):
            parser.Parse(head)
            raise truncated("the XML")
    except expat.ExpatError as error:
        raise InputError(f"its XML is malformed ({error}); repair it or fetch the file again.") from None
    return prolog
