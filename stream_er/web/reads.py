"""Everything that can be asked of one shard. A read can travel as JSON to the shard's owner."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from stream_er.engine.objections import check, is_in_effect, numbers_of
from stream_er.errors import ConflictError
from stream_er.ingest.judgements import MAX_NAMED
from stream_er.inspection import (
    decided,
    formation,
    learned,
    lookup,
    matching,
    membership,
    notable,
    search,
)
from stream_er.inspection.readings import placeholders
from stream_er.inspection.titles import Titles
from stream_er.records import Feedback, Key, Undo
from stream_er.resolver import Resolver
from stream_er.runtime.kernels import Array

MAX_PAGE = 200
MAX_CHANGES = 10_000  # records in one request
_FILLERS_LISTED = 100

PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE, description="The most items to list.")]
Offset = Annotated[int, Meta(ge=0, le=1 << 31, description="How many items to pass over.")]
MatchLimit = Annotated[int, Meta(ge=1, le=matching.MAX_LIMIT, description="The most for one row.")]
QueryRows = Annotated[list[dict[str, Any]], Meta(max_length=MAX_CHANGES)]
Keys = Annotated[list[str], Meta(max_length=MAX_NAMED)]


class Read(Struct, tag=True, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        raise NotImplementedError


class Record(Read, frozen=True):
    key: str
    for_display: bool = False

    def answer(self, resolver: Resolver) -> Any:
        if self.for_display:
            return lookup.for_display(
                resolver.engine, numbers_of(resolver.engine, [Key.parse(self.key)])
            )[0]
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
        return entity | {"title": Titles(resolver.engine).of(entity["fields"])}


class Members(Read, frozen=True):
    id: str
    offset: Offset
    limit: PageSize
    words: str = ""
    record: str = ""

    def answer(self, resolver: Resolver) -> Any:
        return membership.page(
            resolver.engine, self.id, self.offset, self.limit, self.words, self.record
        )


class Timeline(Read, frozen=True):
    id: str

    def answer(self, resolver: Resolver) -> Any:
        return {"timeline": resolver.timeline(self.id)}


class Formation(Read, frozen=True):
    id: str

    def answer(self, resolver: Resolver) -> Any:
        return formation.explain_entity(resolver.engine, self.id)


class Related(Read, frozen=True):
    id: str
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return {"related": resolver.related(self.id, self.limit)}


class Pair(Read, frozen=True):
    a: str
    b: str

    def answer(self, resolver: Resolver) -> Any:
        return resolver.explain(self.a, self.b)


class Lacking(Read, frozen=True):
    """The places, among these keys, of the records that the shard does not have."""

    keys: Keys

    def answer(self, resolver: Resolver) -> Any:
        return np.flatnonzero(_found(resolver, self.keys) < 0).tolist()


class EntitiesOf(Read, frozen=True):
    keys: Keys

    def answer(self, resolver: Resolver) -> Any:
        engine, numbers = resolver.engine, _found(resolver, self.keys)
        numbers = numbers[numbers >= 0]
        slots, which = np.unique(
            engine.sampler.state.nodes["cluster"][numbers], return_inverse=True
        )
        briefs = notable.briefs(engine, slots)
        return {key: briefs[k] for key, k in zip(engine.records.keys(numbers), which, strict=True)}


class Standing(Read, frozen=True):
    """Whether some feedback is in effect and, if it is not, why the shard would refuse it."""

    feedback: Feedback

    def answer(self, resolver: Resolver) -> Any:
        if is_in_effect(resolver.engine, self.feedback):
            return {"applied": True, "conflict": None}
        try:
            check(resolver.engine, self.feedback)
        except ConflictError as error:
            return {"applied": False, "conflict": [str(error), error.decisions, error.can_overrule]}
        return {"applied": False, "conflict": None}


class Newest(Read, frozen=True):
    """The ids and times of the latest decisions."""

    limit: Annotated[int, Meta(ge=1)]
    entity: str | None

    def answer(self, resolver: Resolver) -> Any:
        size, rulings = decided.newest(resolver.engine, self.limit, self.entity)
        return {"size": size, "times": [[ruling.id, ruling.time] for ruling in rulings]}


class Decisions(Read, frozen=True):
    """Those of them that the shard has."""

    ids: Annotated[list[str], Meta(max_length=MAX_PAGE)]

    def answer(self, resolver: Resolver) -> Any:
        rulings = resolver.engine.judgements.rulings
        return decided.described(resolver.engine, filter(None, map(rulings.get, self.ids)))


class OneDecision(Read, frozen=True):
    id: str

    def answer(self, resolver: Resolver) -> Any:
        check(resolver.engine, Undo(self.id))  # raises if it is not there
        return Decisions([self.id]).answer(resolver)[0]


class Search(Read, frozen=True):
    fields: dict[str, Any]
    limit: PageSize
    within: str = ""

    def answer(self, resolver: Resolver) -> Any:
        return [*search.hits(resolver.engine, self.fields, self.limit, self.within)]


class Match(Read, frozen=True):
    rows: QueryRows
    limit: MatchLimit
    within: str = ""

    def answer(self, resolver: Resolver) -> Any:
        found = matching.hits(resolver.engine, self.rows, self.limit, self.within)
        return [[*hits] for hits in found]


class Review(Read, frozen=True):
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return resolver.questions(self.limit)


class Summary(Read, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        summary = resolver.summary()
        return summary | {"sizes": {str(bound): n for bound, n in summary["sizes"].items()}}


class Quality(Read, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        return resolver.quality()


class Notable(Read, frozen=True):
    limit: PageSize

    def answer(self, resolver: Resolver) -> Any:
        return {
            "largest": notable.largest(resolver.engine, self.limit),
            "least_certain": notable.least_certain(resolver.engine, self.limit),
        }


class Model(Read, frozen=True):
    def answer(self, resolver: Resolver) -> Any:
        engine, summary = resolver.engine, resolver.summary()
        matched = learned.matched_pairs(engine)
        return {
            "matches": len(matched.a),
            "labels": learned.labels(engine, matched),
            "attributes": learned.attributes(engine, matched),
            "fillers": learned.fillers(engine, _FILLERS_LISTED),
            "placeholders": placeholders(engine, _FILLERS_LISTED),
            "decay": resolver.decay_curves(),
            "fields": summary["fields"],
            "rarer_inside": summary["rarer_inside"],
        }


AnyRead = (
    (Record | Records | Entity | Members | Timeline | Formation | Pair | Search | Review)
    | (Lacking | EntitiesOf | Standing | Newest | Decisions | OneDecision)
    | (Summary | Notable | Model | Match | Quality | Related)
)


def _found(resolver: Resolver, keys: list[str]) -> Array:
    return np.array([resolver.engine.records.find(Key.parse(key)) for key in keys], np.int32)
