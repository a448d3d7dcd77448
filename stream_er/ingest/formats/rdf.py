"""RDF and OWL: a subject is a record, and its predicates are its fields."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from stream_er.errors import InputError
from stream_er.ingest.chunk import Chunk, Parsed, chunks_of
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.safe_xml import create_parser, feed
from stream_er.ingest.formats.text import whole_text
from stream_er.ingest.objects import flatten

SUBJECT_FIELD = "@subject"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LINK_DEPTH = 2  # a person's address, and that address's suburb
LINKS_FOLLOWED = 50  # from one record, so that a hub does not pull in the whole graph

_SYNTAXES = {
    "ntriples": RdfFormat.N_TRIPLES,
    "turtle": RdfFormat.TURTLE,
    "rdfxml": RdfFormat.RDF_XML,
}


class Graph(NamedTuple):
    literals: dict[str, dict[tuple[str, str], None]]  # by subject: an ordered set of (field, text)
    links: dict[str, dict[tuple[str, str], None]]  # and of (field, node)
    types: dict[str, set[str]]  # every subject, in the order of the file


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    file.id_field = SUBJECT_FIELD
    graph = _load(file, stream)
    records = dict.fromkeys(_subjects(file, graph))
    yield from chunks_of(_record(graph, records, s, n) for n, s in enumerate(records, 1))


def _load(file: InputFile, stream: BinaryIO) -> Graph:
    data = _plain_xml(file, stream) if file.format == "rdfxml" else whole_text(file, stream)
    graph = Graph(defaultdict(dict), defaultdict(dict), {})
    blanks: dict[str, str] = {}  # the parser names them at random
    fields: dict[str, str] = {}

    def name_of(node: object) -> str:
        if isinstance(node, BlankNode):
            return blanks.setdefault(node.value, f"_:b{len(blanks) + 1}")
        return node.value if isinstance(node, NamedNode) else str(node)

    base = f"file:///{quote(file.source)}"  # the same wherever the file lies
    try:
        # Lenient, because published data often has IRIs with characters that should be escaped.
        for triple in parse(data, _SYNTAXES[file.format], base_iri=base, lenient=True):
            subject, predicate, target = (
                name_of(triple.subject),
                triple.predicate.value,
                triple.object,
            )
            field = fields.get(predicate) or fields.setdefault(predicate, _local_name(predicate))
            types = graph.types.setdefault(subject, set())
            if isinstance(target, Literal):
                graph.literals[subject][field, target.value] = None
            elif predicate == TYPE:
                types.add(name_of(target))
            else:
                graph.links[subject][field, name_of(target)] = None
    except SyntaxError as error:
        raise InputError(f"{file} is not valid RDF: {error.msg}") from None
    return graph


def _plain_xml(file: InputFile, stream: BinaryIO) -> bytes:
    """The document in UTF-8 with its entities expanded here, where their size is bounded."""
    data = whole_text(file, stream) if file.options.encoding else stream.read()
    feed(file, create_parser(file), data, True)
    parser = ElementTree.XMLParser(encoding="utf-8" if file.options.encoding else None)
    return ElementTree.tostring(ElementTree.XML(data, parser))


def _local_name(iri: str) -> str:
    return re.split(r"[#/:]", iri.rstrip("#/"))[-1] or iri


def _subjects(file: InputFile, graph: Graph) -> list[str]:
    if wanted := set(file.options.types):
        subjects = [subject for subject, types in graph.types.items() if types & wanted]
        if not subjects:
            known = sorted(set().union(*graph.types.values()))
            raise InputError(
                f"{file} has no subject of the types given with --type. "
                f"Its types are: {', '.join(known[:10]) or 'none'}{', ...' * (len(known) > 10)}"
            )
        return subjects
    # A blank node that something links to is a part of that thing, and not a record.
    linked = {node for links in graph.links.values() for _, node in links}
    return [node for node in graph.types if not (node.startswith("_:") and node in linked)]


def _record(graph: Graph, records: dict[str, None], subject: str, place: int) -> Parsed:
    values: dict[str, set[str]] = defaultdict(set)
    for field, text in graph.literals.get(subject, ()):
        values[field].add(text)
    for field, node in [
        *graph.links.get(subject, ()),
        *(("type", node) for node in graph.types[subject]),
    ]:
        if not node.startswith("_:"):
            values[field].add(node)
    for path, node in _parts(graph, records, subject):
        for field, text in graph.literals.get(node, ()):
            values[f"{path}.{field}"].add(text)
    # Sorted, because a graph is a set: the order of its triples must not matter.
    fields = {SUBJECT_FIELD: subject} | {name: sorted(values[name]) for name in sorted(values)}
    try:
        return Parsed(place, flatten(fields))
    except InputError as error:
        return Parsed(place, InputError(f"<{subject}>: {error}"))


def _parts(graph: Graph, records: dict[str, None], subject: str) -> list[tuple[str, str]]:
    """The nearby nodes that are not records themselves, each with the path to it."""
    found: list[tuple[str, str]] = []
    frontier = [("", subject)]
    for _ in range(LINK_DEPTH):
        frontier = sorted(
            (f"{path}.{field}".removeprefix("."), node)
            for path, holder in frontier
            if holder == subject or len(graph.links.get(holder, ())) <= LINKS_FOLLOWED
            for field, node in graph.links.get(holder, ())
            if node in graph.types and node not in records
        )[: LINKS_FOLLOWED - len(found)]
        found += frontier
    return found
