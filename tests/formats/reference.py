"""The rules for MEDLINE XML, written plainly on lxml. The compiled reader must agree with this."""

import re
from datetime import date
from functools import cache

from lxml import etree

NUMBER = re.compile(r"[ \t\r\n]*[-+−–‐‑]?[0-9]")
WHITE = " \t\r\n"
compiled = cache(etree.XPath)


def pieces(element):
    """Text, and the tuples ("sup",), ("/sup",) and ("exponent",)."""
    name = etree.QName(element).localname
    yield from [("sup",)] * (name == "sup") + [element.text or ""]
    for number, child in enumerate(element):
        if (name, number) in (("msup", 1), ("msubsup", 2)):
            yield ("exponent",)
        yield from pieces(child)
        yield child.tail or ""
    yield from [("/sup",)] * (name == "sup")


def text(element):
    if element is None:
        return ""
    if len(element) == 0:
        return unwrapped(element.text or "")
    parts, result = [part for part in pieces(element) if part], ""
    for at, part in enumerate(parts):
        if isinstance(part, str):
            result += part
        elif (part != ("/sup",) and parts[at - 1 : at] != [("/sup",)]) or part == ("exponent",):
            before = result.rstrip(WHITE) if part == ("exponent",) else result
            after = "".join(later for later in parts[at:] if isinstance(later, str))
            if re.search(r"[0-9]\Z", before[-1:]) and NUMBER.match(after):
                result = before + "^\0"
    return unwrapped(re.sub(r"\0[ \t\r\n]*", "", result))


def unwrapped(result):
    if "\n" in result or "\r" in result:
        result = re.sub(r"[ \t]*[\r\n][ \t\r\n]*", " ", result)
    return result.strip(WHITE)


def texts(element, *paths):
    return [found for path in paths for found in map(text, compiled(path)(element)) if found]


def first(element, *paths):
    return next(iter(texts(element, *paths)), None)


def abstract(citation):
    others = [a for a in compiled("OtherAbstract")(citation) if a.get("Language", "eng") == "eng"]
    for candidate in compiled("Article/Abstract")(citation) + compiled("Abstract")(citation) + others:
        joined, sections = "", []
        for part in compiled("AbstractText")(candidate):
            if content := text(part):
                start = len(joined) + bool(joined)
                joined = f"{joined} {content}" if joined else content
                label = part.get("Label", "").strip() or None
                sections.append({"label": label, "start_char": start, "end_char": len(joined)})
        if joined:
            return joined, sections if len(sections) > 1 or sections[0]["label"] else []
    return "", []


def record(element):
    is_bare = element.tag == "MedlineCitation"
    citation = element if is_bare else element[0]
    pmid = citation.find("PMID")
    title = next(
        iter(compiled("Article/ArticleTitle | ArticleTitle")(citation)), citation.find("Book/BookTitle")
    )
    published = next(iter(compiled("Article/Journal/JournalIssue/PubDate | Book/PubDate")(citation)), None)
    year = published is not None and re.search(r"\d{4}", first(published, "Year", "MedlineDate") or "")
    entered = next(iter(compiled("*/History/PubMedPubDate[@PubStatus='entrez']")(element)), None)
    types = texts(citation, "Article/PublicationTypeList/PublicationType", "PublicationType")
    older_pmcid = [other.split()[0] for other in texts(citation, "OtherID") if other.startswith("PMC")]
    dois = compiled("Article/ELocationID[@EIdType='doi'][not(@ValidYN='N')]")(citation)
    return {
        "doc_id": text(pmid),
        "pmid": int(text(pmid)),
        "version": int(pmid.get("Version", 1)),
        "title": text(title),
        **dict(zip(("abstract", "sections"), abstract(citation), strict=True)),
        "year": int(year[0]) if year else None,
        "entrez_date": None if entered is None else date(*(int(part.text) for part in entered[:3])),
        "journal": first(citation, "Article/Journal/Title"),
        "doi": first(element, "*/ArticleIdList/ArticleId[@IdType='doi']") or next(map(text, dois), None),
        "pmcid": first(element, "*/ArticleIdList/ArticleId[@IdType='pmc']") or next(iter(older_pmcid), None),
        "languages": texts(citation, "Article/Language", "Language"),
        "publication_types": types,
        "mesh": [
            {
                "id": heading[0].get("UI"),
                "name": text(heading[0]),
                "major": any(part.get("MajorTopicYN") == "Y" for part in heading),
            }
            for heading in compiled("MeshHeadingList/MeshHeading")(citation)
        ],
        "keywords": texts(citation, "KeywordList/Keyword"),
        "retracted": "Retracted Publication" in types
        or compiled("boolean(CommentsCorrectionsList/*[@RefType='RetractionIn'])")(citation)
        or text(title).lower().startswith(("retracted:", "retracted article:", "withdrawn:")),
        "deleted": False,
    }


def records(stream):
    tags = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "DeleteCitation")
    for _, element in etree.iterparse(stream, tag=tags, remove_comments=True, remove_pis=True):
        if element.tag == "DeleteCitation":
            for pmid in element:
                yield {"doc_id": text(pmid), "version": int(pmid.get("Version", 1)), "deleted": True}
        elif element.getparent().tag.endswith("Set"):
            yield record(element)
            element.clear()
