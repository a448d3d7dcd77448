import pytest
from file_helpers import read, write
from pyoxigraph import RdfFormat, parse, serialize

from stream_er.errors import InputError

PERSON = "http://example.org/Person"
TURTLE = """@prefix : <http://example.org/> .
:ann a :Person; :name "Ann"@en, "Annie"; :age 041; :knows :bo; :home :h1 .
:bo a :Person; :name "Bo"; :home [ :street "2 Low Road" ] .
:h1 :street "1 High Road"; :in :town .
:town :name "Wexbury"; :in :state .
:state :name "Too far" .
"""
PEOPLE = {
    "http://example.org/ann": {
        "type": PERSON,
        "name": ["Ann", "Annie"],
        "age": "041",
        "knows": "http://example.org/bo",
        "home": "http://example.org/h1",
        "home.street": "1 High Road",
        "home.in.name": "Wexbury",
    },
    "http://example.org/bo": {"type": PERSON, "name": "Bo", "home.street": "2 Low Road"},
}


@pytest.mark.parametrize(
    ("extension", "syntax"),
    [
        ("ttl", RdfFormat.TURTLE),
        ("nt", RdfFormat.N_TRIPLES),
        ("rdf", RdfFormat.RDF_XML),
        ("xml", RdfFormat.RDF_XML),
    ],
)
def test_subjects_of_a_type_take_in_the_nodes_near_them(tmp_path, extension, syntax):
    content = serialize([quad.triple for quad in parse(TURTLE, RdfFormat.TURTLE)], format=syntax)
    assert read(write(tmp_path / f"a.{extension}", content), types=(PERSON,)).records == PEOPLE


def test_by_default_every_named_subject_is_a_record(tmp_path):
    records = read(write(tmp_path / "a.ttl", TURTLE)).records
    assert [iri.rpartition("/")[2] for iri in records] == ["ann", "bo", "h1", "town", "state"]
    assert "home.street" not in records["http://example.org/ann"]


def test_an_unknown_type_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=f"Its types are: {PERSON}"):
        read(write(tmp_path / "a.ttl", TURTLE), types=("Person",))


def test_a_syntax_error_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 7"):
        read(write(tmp_path / "a.ttl", TURTLE + ":x :y ;; ."))


def test_an_ontology_may_shorten_its_namespaces_with_entities(tmp_path):
    content = """<!DOCTYPE rdf:RDF [<!ENTITY ex "http://example.org/">]>
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:ex="&ex;">
    <rdf:Description rdf:about="&ex;ann"><ex:id>7</ex:id></rdf:Description></rdf:RDF>"""
    assert read(write(tmp_path / "a.owl", content)).records == {
        "http://example.org/ann": {"id": "7"}
    }
