"""NLM's XML: baseline and update files, what efetch returns, books, and the older MedlineCitationSet."""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlode.formats.readers.columns import dates, extracted, joined_sections, whole_numbers, years
from medlode.formats.records import Columns
from medlode.formats.xml.document import read_elements
from medlode.formats.xml.elements import Elements
from medlode.formats.xml.prolog import Prolog
from medlode.formats.xml.scanner import Grammar
from medlode.schemas import MESH

_SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet")
_CITATIONS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
ROOTS = _SETS + _CITATIONS

# Only these steps are followed, which keeps out the ids under CommentsCorrections and ReferenceList.
_CHILDREN = {
    "": " ".join(ROOTS),
    **dict.fromkeys(_SETS, " ".join(ROOTS + _DELETIONS)),
    **dict.fromkeys(_DELETIONS, "PMID"),
    "PubmedArticle": "MedlineCitation PubmedData",
    "PubmedBookArticle": "BookDocument PubmedBookData",
    "MedlineCitation": (
        "PMID Article CommentsCorrectionsList MeshHeadingList OtherID OtherAbstract KeywordList"
    ),
    "BookDocument": "PMID ArticleIdList Book ArticleTitle Language PublicationType Abstract KeywordList",
    "PMID": "@Version",
    "Article": "Journal ArticleTitle ELocationID Abstract Language PublicationTypeList",
    "Book": "BookTitle PubDate",
    "Journal": "JournalIssue Title",
    "JournalIssue": "PubDate",
    "PubDate": "Year MedlineDate",
    "ELocationID": "@EIdType @ValidYN",
    "Abstract": "AbstractText",
    "OtherAbstract": "@Language AbstractText",
    "AbstractText": "@Label",
    "PublicationTypeList": "PublicationType",
    "CommentsCorrectionsList": "CommentsCorrections",
    "CommentsCorrections": "@RefType",
    "MeshHeadingList": "MeshHeading",
    "MeshHeading": "DescriptorName QualifierName",
    "DescriptorName": "@UI @MajorTopicYN",
    "QualifierName": "@MajorTopicYN",
    "KeywordList": "Keyword",
    **dict.fromkeys(("PubmedData", "PubmedBookData"), "History ArticleIdList"),
    "History": "PubMedPubDate",
    "PubMedPubDate": "@PubStatus Year Month Day",
    "ArticleIdList": "ArticleId",
    "ArticleId": "@IdType",
}
_RECORDS = [f"{parent}/{child}" for parent in ("", *_SETS) for child in _CITATIONS] + [
    f"{parent}/PMID" for parent in _DELETIONS
]


def read(body: io.BufferedReader, prolog: Prolog) -> Iterator[Columns]:
    for records in read_elements(body, prolog, Grammar(_CHILDREN, _RECORDS)):
        published = records.find("PubDate")
        entered = records.all("PubMedPubDate").having("@PubStatus", "entrez").first()
        yield {
            **_identity(records),
            **_abstract(records),
            **_other_ids(records),
            "title": records.find("ArticleTitle").otherwise(records.find("BookTitle")).text(),
            "year": years(published.find("Year").otherwise(published.find("MedlineDate")).text()),
            "entrez_date": dates(*(entered.find(part).text() for part in ("Year", "Month", "Day"))),
            "journal": records.find("Title").value(),
            "languages": records.all("Language").texts(),
            "publication_types": records.all("PublicationType").texts(),
            "mesh": _mesh(records),
            "keywords": records.all("Keyword").texts(),
            "retracted": pa.array(records.has("@RefType", "RetractionIn")),
        }


def _identity(records: Elements) -> Columns:
    element = records.find("PMID")
    written = element.value()
    pmid = whole_numbers(written, pa.int64())
    version = whole_numbers(element.find("@Version").value().fill_null("1"), pa.int32())
    faults = {
        "it has no PMID": written.is_null(),
        "its PMID is not a positive whole number": pmid.is_null(),
        "its PMID Version is not a positive whole number": version.is_null(),
    }
    reason = pc.case_when(pc.make_struct(*faults.values()), *faults)
    return {
        "doc_id": pc.coalesce(pmid.cast(pa.string()), pc.utf8_slice_codeunits(written, 0, 100)),
        "pmid": pmid,
        "version": version.fill_null(1),
        "deleted": pc.and_((element.start == records.start) & (element.end > 0), reason.is_null()),
        "reason": reason,
    }


def _abstract(records: Elements) -> Columns:
    sections, texts = records.find("Abstract").all("AbstractText").with_text()
    others = records.all("OtherAbstract")
    english = others.has("@Language", "eng", "en") | (others.all("@Language").counts() == 0)
    stand_ins = others.where(english & (sections.counts() == 0)[others.owner])
    if len(stand_ins):
        stand_ins = stand_ins.where(stand_ins.all("AbstractText").with_text()[0].counts() > 0)
        chosen = stand_ins.first().otherwise(records.find("Abstract"))
        sections, texts = chosen.all("AbstractText").with_text()
    return joined_sections(sections.grouped(texts), pc.utf8_trim_whitespace(sections.find("@Label").value()))


def _other_ids(records: Elements) -> Columns:
    ids = records.all("ArticleId")
    locations = records.all("ELocationID").having("@EIdType", "doi")
    valid_location = locations.where(~locations.has("@ValidYN", "N")).first()
    older = records.all("OtherID")  # where a MedlineCitationSet has the PMCID
    older = older.where(np.asarray(pc.starts_with(older.text(), "PMC"))).first()
    pmcid = ids.having("@IdType", "pmc").first().otherwise(older).text()
    return {
        "doi": pc.coalesce(ids.having("@IdType", "doi").first().value(), valid_location.value()),
        "pmcid": extracted(pmcid, r"^(?P<value>\S+)"),
    }


def _mesh(records: Elements) -> pa.Array:
    """A heading is major if its descriptor or any of its qualifiers is, as in PubMed's own search."""
    headings = records.all("MeshHeading")
    descriptors = headings.find("DescriptorName")
    values = [descriptors.find("@UI").value(), descriptors.text(), headings.has("@MajorTopicYN", "Y")]
    return headings.grouped(pa.StructArray.from_arrays(values, fields=list(MESH.value_type)))
