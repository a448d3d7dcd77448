"""Everything that can be asked of one shard. A read can travel as JSON to the shard's owner."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from stream_er.engine.objections import check
from stream_er.errors import NotFoundError, StreamErError
from stream_er.inspection import formation, learned, lookup, notable, search
from stream_er.records import Judgement, Key
from stream_er.resolver import Resolver
from stream_er.runtime.kernels import Array

MAX_PAGE = 200
MAX_CHANGES = 10_000  # records in one request
_FILLERS_LISTED = 100

PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE, description="The most items to list.")]
Offset = Annotated[int, Meta(ge=0, le=1 << 31, description="How many items to pass over.")]


class Read(Struct, tag=True, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        raise NotImplementedError


class Record(Read, frozen=True):
    key: str
    for_display: bool = False

    def answer(self, resolver: Resolver) -> Any:
        if self.for_display:
            return lookup.for_display(resolver.engine, _numbers(resolver, self.key))[0]
        return resolver.record(self.key)


class Records(Read, frozen=True):
    """Those of a source's records that the shard has."""

    source: str
    ids: Annotated[list[str], Meta(max_length=MAX_CHANGES)]

    def answer(self, resolver: Resolver) -> Any:
        find = resolver.engine.records.find
        numbers = np.array([find(Key(self.source, one)) for one in self.ids], np.int32)
        return lookup.records(resolver.engine, numbers[numbers >= 0])


class Entity(Read, frozen=True):
    id: str
    as_of: float | None = None

    def answer(self, resolver: Resolver) -> Any:
        entity = resolver.entity(self.id, self.as_of)
        return entity | {"title": lookup.title(resolver.engine, entity["fields"])}


class Members(Read, frozen=True):
    id: str
    offset: Offset
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        numbers = lookup.in_order(resolver.engine, lookup.slot_of(resolver.engine, self.id))
        page = numbers[self.offset : self.offset + self.limit]
        return {"size": len(numbers), "records": lookup.for_display(resolver.engine, page)}


class Timeline(Read, frozen=True):
    id: str

    def answer(self, resolver: Resolver) -> Any:
        return {"timeline": resolver.timeline(self.id)}


class Formation(Read, frozen=True):
    id: str

    def answer(self, resolver: Resolver) -> Any:
        return formation.explain_entity(resolver.engine, self.id)


class Pair(Read, frozen=True):
    a: str
    b: str

    def answer(self, resolver: Resolver) -> Any:
        return resolver.explain(self.a, self.b)


class Standing(Read, frozen=True):
    """The judgement that a pair has, and why the shard would refuse this one."""

    a: str
    b: str
    same: bool | None

    def answer(self, resolver: Resolver) -> Any:
        engine, numbers = resolver.engine, _numbers(resolver, self.a, self.b)
        judgement = Judgement(Key.parse(self.a), Key.parse(self.b), self.same)
        try:
            check(engine, judgement)
            objection = None
        except StreamErError as error:
            objection = str(error)
        return {
            "judgement": engine.judgements.of_pair(*numbers.tolist()),
            "objection": objection,
            "entities": [str(entity) for entity in engine.entity_ids(numbers).tolist()],
        }


class Search(Read, frozen=True):
    fields: dict[str, Any]
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return [*search.hits(resolver.engine, self.fields, self.limit)]


class Review(Read, frozen=True):
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return resolver.questions(self.limit)


class Summary(Read, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        summary = resolver.summary()
        return summary | {"sizes": {str(bound): n for bound, n in summary["sizes"].items()}}


class Notable(Read, frozen=True):
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return {
            "largest": notable.largest(resolver.engine, self.limit),
            "least_certain": notable.least_certain(resolver.engine, self.limit),
        }


class Model(Read, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        return {
            "attributes": learned.weights(resolver.engine),
            "fillers": learned.fillers(resolver.engine, _FILLERS_LISTED),
            "decay": resolver.decay_curves(),
            "fields": resolver.summary()["fields"],
        }


AnyRead = (Record | Records | Entity | Members | Timeline | Formation) | (
    Pair | Standing | Search | Review | Summary | Notable | Model
)


def _numbers(resolver: Resolver, *keys: str) -> Array:
    numbers = [resolver.engine.records.find(Key.parse(key)) for key in keys]
    if min(numbers) < 0:
        raise NotFoundError(f"there is no record {keys[numbers.index(-1)]}")
    return np.array(numbers, np.int32)
