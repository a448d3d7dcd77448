"""Entities as links between IRIs: `owl:sameAs` triples, or an OAEI alignment."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import pyarrow as pa

from stream_er.output.destination import Destination

SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
MOST_MEMBERS_PAIRED = 100  # a larger entity is linked through its first member alone

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")
_NOT_IN_AN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f\ufffe\uffff]|%(?![0-9A-Fa-f]{2})')
_ALIGNMENT_START = """<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
         xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>**</type>
"""
_CELL = """  <map><Cell>
    <entity1 rdf:resource={}/>
    <entity2 rdf:resource={}/>
    <relation>=</relation>
    <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{}</measure>
  </Cell></map>
"""
_ALIGNMENT_END = "</Alignment>\n</rdf:RDF>\n"


class Member(NamedTuple):
    source: str
    iri: str
    confidence: float


def write_links(target: Destination, assignments: Iterable[pa.RecordBatch]) -> None:
    entities: dict[str, list[Member]] = defaultdict(list)
    sources: dict[str, int] = {}
    for batch in assignments:
        for source, record_id, entity, confidence in zip(*batch.to_pydict().values(), strict=True):
            sources.setdefault(source, len(sources))
            entities[entity].append(Member(source, _iri(source, record_id), confidence))
    # An alignment's entity1 always comes from the earlier source.
    groups = (sorted(group, key=lambda m: sources[m.source]) for group in entities.values())
    lines = _same_as(groups) if target.format == "same-as" else _alignment(groups, len(sources))
    with target.open() as out:
        out.writelines(map(str.encode, lines))


def _iri(source: str, record_id: str) -> str:
    if _SCHEME.match(record_id):
        return _NOT_IN_AN_IRI.sub(lambda found: quote(found[0]), record_id)
    return f"urn:stream-er:{quote(source, safe='')}:{quote(record_id, safe='')}"


def _same_as(entities: Iterable[list[Member]]) -> Iterator[str]:
    """The relation is transitive, so a link from the first member to each other says it all."""
    for members in entities:
        first, *others = dict.fromkeys(member.iri for member in members)
        yield from (f"<{first}> <{SAME_AS}> <{other}> .\n" for other in others)


def _alignment(entities: Iterable[list[Member]], source_count: int) -> Iterator[str]:
    yield _ALIGNMENT_START
    for members in entities:
        small = len(members) <= MOST_MEMBERS_PAIRED
        for a, b in combinations(members, 2) if small else ((members[0], m) for m in members[1:]):
            if a.source != b.source or source_count == 1 or not small:
                measure = min(a.confidence, b.confidence)
                yield _CELL.format(quoteattr(a.iri), quoteattr(b.iri), measure)
    yield _ALIGNMENT_END
