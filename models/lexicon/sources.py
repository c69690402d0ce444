"""Read vocabularies, as their publishers release them or as tables, into one kind of record."""

import csv
import tarfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

import pyarrow as pa

from medlode.errors import InputError


@dataclass(slots=True)
class Term:
    id: str
    name: str
    synonyms: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)
    # MeSH: tree numbers. Taxa: the rank. Genes: the kind of locus.
    kinds: list[str] = field(default_factory=list)
    # Taxa: common names. Genes: full names.
    plain_names: list[str] = field(default_factory=list)
    taxon: str | None = None


Reader = Callable[[Path], Iterable[Term]]
HUMAN, MOUSE, YEAST = "NCBITaxon:9606", "NCBITaxon:10090", "NCBITaxon:4932"


def _open(path: Path) -> IO[bytes]:
    return pa.input_stream(path, buffer_size=1 << 20)


def _lines(path: Path) -> list[str]:
    with _open(path) as stream:
        return [line.rstrip("\r") for line in stream.read().decode("utf-8-sig").split("\n") if line.strip()]


def _start(path: Path) -> str:
    with _open(path) as stream:
        return stream.read(200).decode("utf-8-sig", "replace").lstrip()


def _rows(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a table with tabs and a header, by column name in lower case."""
    header, *lines = _lines(path)
    columns = header.lstrip("#").lower().split("\t")
    return (dict(zip(columns, line.split("\t"), strict=False)) for line in lines)


def _split(cell: str | None, separator: str = "|") -> list[str]:
    if not cell or cell == "-":
        return []
    return [part for part in map(str.strip, cell.strip('"').split(separator)) if part]


def _prefixed(prefix: str, ids: Iterable[str]) -> list[str]:
    return [id if ":" in id else f"{prefix}:{id}" for id in ids]


def _mesh_xml(path: Path) -> Iterator[Term]:
    with _open(path) as stream:
        for _, record in ElementTree.iterparse(stream):
            if record.tag not in ("DescriptorRecord", "SupplementalRecord"):
                continue

            def texts(where: str, record: ElementTree.Element = record) -> list[str]:
                return [element.text or "" for element in record.iterfind(where)]

            kind = "Descriptor" if record.tag == "DescriptorRecord" else "SupplementalRecord"
            mapped = texts("HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI")
            numbers = texts(".//RegistryNumber") + texts(".//RelatedRegistryNumber")
            yield Term(
                "MESH:" + texts(f"{kind}UI")[0],
                texts(f"{kind}Name/String")[0],
                texts("ConceptList/Concept/TermList/Term/String"),
                _prefixed("MESH", (id.lstrip("*") for id in mapped)),
                _prefixed("NCBITaxon", (number[4:] for number in numbers if number.startswith("txid"))),
                texts("TreeNumberList/TreeNumber"),
            )
            record.clear()


def read_mesh(path: Path) -> Iterator[Term]:
    """NLM's descriptor or supplementary XML, INDRA's tables of them, or a CSV list of headings."""
    start = _start(path)
    if start.startswith("<"):
        yield from _mesh_xml(path)
    elif start.startswith("id,"):
        for row in csv.DictReader(_lines(path)):
            yield Term("MESH:" + row["id"].rpartition("/")[2], row["subject"])
    else:
        for line in _lines(path):
            id, name, synonyms, places, *taxa = line.split("\t")
            term = Term(f"MESH:{id}", name, _split(synonyms))
            if id.startswith("D"):
                term.kinds, term.xrefs = _split(places), _prefixed("NCBITaxon", _split("|".join(taxa)))
            else:
                term.parents = _prefixed("MESH", _split(places, ","))
            yield term


def _obo(path: Path) -> Iterator[Term]:
    for stanza in "\n".join(["", *_lines(path)]).split("\n[")[1:]:
        if not stanza.startswith("Term]"):
            continue
        tags: dict[str, list[str]] = {}
        for line in stanza.split("\n")[1:]:
            tag, _, value = line.partition(": ")
            tags.setdefault(tag, []).append(value)
        id = tags["id"][0]
        other_branch = id.startswith("GO:") and tags.get("namespace") != ["cellular_component"]
        if "name" not in tags or tags.get("is_obsolete") == ["true"] or other_branch:
            continue
        term = Term(id, tags["name"][0], parents=[value.split()[0] for value in tags.get("is_a", ())])
        relations = (value.split() for value in tags.get("relationship", ()))
        term.parents += [parts[1] for parts in relations if parts[0] in ("part_of", "BFO:0000050")]
        for value in tags.get("synonym", ()):
            _, text, scope = value.replace('\\"', "'").split('"', 2)
            # ChEBI files trade names and INNs as RELATED, beside formulas and structure strings.
            is_structure = any(kind in scope for kind in ("FORMULA", "SMILES", "InChI"))
            if scope.startswith(" EXACT") or (id.startswith("CHEBI:") and not is_structure):
                term.synonyms.append(text)
        xrefs = (value.split()[0].upper().replace("MSH:", "MESH:") for value in tags.get("xref", ()))
        term.xrefs = [xref for xref in xrefs if xref.startswith("MESH:")]
        yield term


def read_ontology(path: Path) -> Iterator[Term]:
    """OBO, or a table with the columns id, name, synonyms and, if it has them, is_a, part_of and mesh."""
    if not _start(path).startswith("id\t"):
        yield from _obo(path)
        return
    for row in _rows(path):
        parents = _prefixed(row["id"].partition(":")[0], _split(row.get("is_a")) + _split(row.get("part_of")))
        xrefs = _prefixed("MESH", _split(row.get("mesh")))
        yield Term(row["id"], row["name"], _split(row["synonyms"]), parents, xrefs)


def read_ncbi_gene(path: Path) -> Iterator[Term]:
    """NCBI's `gene_info`, or a table of human genes with the columns gene_id, symbol, name and aliases."""
    for row in _rows(path):
        if "gene_id" in row:
            term = Term("NCBIGene:" + row["gene_id"], row["symbol"], _split(row["aliases"]), taxon=HUMAN)
            term.plain_names = _split(row["name"])
            yield term
        elif (taxon := "NCBITaxon:" + row["tax_id"]) in (HUMAN, MOUSE):
            xrefs = _split(row["dbxrefs"].replace("MGI:MGI:", "MGI:").replace("HGNC:HGNC:", "HGNC:"))
            names = _split(row["description"]) + _split(row["other_designations"])
            kinds = [row["type_of_gene"]]
            yield Term(
                "NCBIGene:" + row["geneid"],
                row["symbol"],
                _split(row["synonyms"]),
                [],
                xrefs,
                kinds,
                names,
                taxon,
            )


def read_hgnc(path: Path) -> Iterator[Term]:
    """HGNC's complete set or a custom download. An `ortholog:` cross-reference names the mouse's gene."""
    for row in _rows(path):

        def cells(*columns: str, row: dict[str, str] = row) -> list[str]:
            return _split("|".join(row.get(column, "").strip('"') for column in columns).replace(", ", "|"))

        ids = cells("entrez_id", "ncbi gene id(supplied by ncbi)", "ncbi gene id")
        if not ids or row["status"] != "Approved":
            continue
        xrefs = [
            *cells("hgnc_id", "hgnc id"),
            *_prefixed("UniProtKB", cells("uniprot_ids", "uniprot id(supplied by uniprot)")),
            *_prefixed("Ensembl", cells("ensembl_gene_id", "ensembl gene id")),
            *("ortholog:" + id for id in cells("mgd_id", "mouse genome database id(supplied by mgi)")),
        ]
        aliases = cells("alias_symbol", "prev_symbol", "alias symbols", "previous symbols")
        columns = ("name", "approved name", "alias_name", "prev_name")
        names = [name for column in columns for name in _split(row.get(column))]
        kinds = [row.get("locus_type") or row["locus type"]]
        symbol = row.get("symbol") or row["approved symbol"]
        yield Term(f"NCBIGene:{ids[0]}", symbol, aliases, [], xrefs, kinds, names, HUMAN)


def read_mgi(path: Path) -> Iterator[Term]:
    """A table of mouse genes with the columns ID, symbol, synonyms and ensembl."""
    for row in _rows(path):
        xrefs = _prefixed("Ensembl", _split(row.get("ensembl")))
        yield Term("MGI:" + row["id"], row["symbol"], _split(row["synonyms"]), [], xrefs, taxon=MOUSE)


def read_sgd(path: Path) -> Iterator[Term]:
    """`SGD_features.tab`."""
    for line in _lines(path):
        id, kind, _, systematic, standard, aliases, *_ = line.split("\t")
        if kind == "ORF" or "gene" in kind.split("_"):
            synonyms = [systematic, *_split(aliases)]
            yield Term(f"SGD:{id}", standard or systematic, synonyms, kinds=[kind], taxon=YEAST)


def _taxdump(path: Path) -> Iterator[Term]:
    with tarfile.open(path) as archive:

        def rows(member: str) -> Iterator[list[str]]:
            return (
                line.decode().rstrip("\t|\r\n").split("\t|\t") for line in archive.extractfile(member) or ()
            )

        nodes = {id: (parent, rank) for id, parent, rank, *_ in rows("nodes.dmp")}
        for id, names in groupby(rows("names.dmp"), key=lambda row: row[0]):
            parent, rank = nodes[id]
            term = Term(
                f"NCBITaxon:{id}", "", parents=[f"NCBITaxon:{parent}"] if parent != id else [], kinds=[rank]
            )
            for _, name, _, kind in names:
                if kind == "scientific name":
                    term.name = name
                elif kind.endswith("common name"):
                    term.plain_names.append(name)
                elif kind.endswith(("synonym", "acronym", "equivalent name")):
                    term.synonyms.append(name)
            yield term


def read_taxonomy(path: Path) -> Iterator[Term]:
    """NCBI's `taxdump.tar.gz`, or a table with the columns tax_id, rank, name, common_names and synonyms."""
    if not _start(path).startswith("tax_id\t"):
        yield from _taxdump(path)
        return
    for row in _rows(path):
        synonyms, common = _split(row["synonyms"]), _split(row["common_names"])
        yield Term(
            "NCBITaxon:" + row["tax_id"], row["name"], synonyms, kinds=[row["rank"]], plain_names=common
        )


def read_terms(reader: Reader, files: Iterable[Path], more_names: Iterable[Path] = ()) -> dict[str, Term]:
    """The terms of `files` by id. Files in `more_names` only add synonyms to those terms."""

    def read(path: Path) -> list[Term]:
        try:
            terms = list(reader(path))
            if not terms:
                raise ValueError("it holds no terms")
        except (OSError, ValueError, LookupError, SyntaxError, tarfile.TarError) as error:
            raise InputError(
                f"Cannot read the vocabulary {path} ({type(error).__name__}: {error}); "
                "give the file as its publisher releases it, under the right key of the recipe."
            ) from None
        return terms

    terms = {term.id: term for path in files for term in read(path)}
    for path in more_names:
        for term in read(path):
            if term.id in terms:
                terms[term.id].synonyms += [term.name, *term.synonyms]
    return terms
