from medlode import schemas
from medlode.models.index import doc_entities, entity_index
from medlode.models.linking.linker import Linker
from tests.linking.marked import link


def test_entities_are_grouped_by_concept_and_ranked(lexicon):
    linker = Linker(lexicon, b"Zorbex\tLAB:1\tchemical\n")
    linked = link(linker, "{d:Odd} {d:nausea} {c:Zorprin} {c:aspirin} Zorbex {c:odd}", "", "{d:nausea}")
    entities = doc_entities(linked)
    assert entities.schema == schemas.DOC_ENTITIES
    assert [tuple(row.values()) for row in entities.drop_columns("concept_id").to_pylist()] == [
        ("0", "chemical", "MESH:D900020", "Aspirin", 2, 1, 0.8765),
        ("0", "chemical", "LAB:1", "Zorbex", 1, 2, None),
        ("0", "disease", "MESH:D900010", "Nausea", 1, 3, 0.8765),
        ("0", "chemical", "odd", "odd", 1, 4, 0.8765),
        ("0", "disease", "odd", "Odd", 1, 5, 0.8765),
        ("2", "disease", "MESH:D900010", "Nausea", 1, 1, 0.8765),
    ]
    assert entity_index(entities).schema == schemas.ENTITY_INDEX


def test_no_mentions(lexicon):
    assert entity_index(doc_entities(link(Linker(lexicon), ""))).equals(schemas.ENTITY_INDEX.empty_table())
