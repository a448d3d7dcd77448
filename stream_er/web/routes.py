"""The routes. Each one's signature gives its checks and its OpenAPI description."""

import inspect
import math
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from stream_er.errors import InputError, NotFoundError
from stream_er.ingest.judgements import DecisionMessage, RecordKey
from stream_er.ingest.times import AmbiguousDateError, parse_time
from stream_er.quality.report import Quality, of_all
from stream_er.web import answers, changes, deciding, reads, shapes
from stream_er.web.backend import Backend
from stream_er.web.reads import Offset, PageSize

Handler = Callable[..., Awaitable[Any]]

Shard = Annotated[int, Meta(ge=0, description="A shard's number.")]
Moment = Annotated[str, Meta(description="A year, a date, an ISO time or an epoch number.")]
Wait = Annotated[
    float, Meta(ge=0, le=30, description="Seconds to wait for a change to come back from Kafka.")
]
Words = Annotated[str, Meta(max_length=1000, description="Words that a record must all have.")]
Within = Annotated[str, Meta(description="Look only among the records of this source.")]
WAIT_S = 10.0


class Feedback(Struct, forbid_unknown_fields=True):
    """Whether two records are one entity. Null withdraws the judgement."""

    a: RecordKey
    b: RecordKey
    same: bool | None


class Route(NamedTuple):
    method: str
    path: str
    shape: Any  # None keeps the route out of the description
    handler: Handler
    parameters: dict[str, inspect.Parameter]  # from the path, from the query, and `body`


ROUTES: list[Route] = []


def route(method: str, path: str, shape: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        parameters = dict(inspect.signature(handler).parameters)
        del parameters["backend"]
        ROUTES.append(Route(method, path, shape, handler, parameters))
        return handler

    return register


@route("GET", "/v1/records/{source}/{id}", shapes.Record)
async def get_record(backend: Backend, source: str, id: str) -> Any:
    """A record, with its entity."""
    return await answers.from_holder(backend, reads.Record(f"{source}/{id}"))


@route("GET", "/v1/records", shapes.Record)
async def find_record(backend: Backend, key: RecordKey) -> Any:
    """The same by its key, which may be one that clients drop from a path, such as `crm/..`."""
    return await answers.from_holder(backend, reads.Record(key))


@route("GET", "/v1/entities/{id}", shapes.Entity)
async def get_entity(backend: Backend, id: str, as_of: Moment = "") -> Any:
    """An entity, with its golden record. A retired id leads to its survivor."""
    try:
        time = parse_time(as_of, backend.settings.day_first)
    except AmbiguousDateError:
        raise InputError(
            f"{as_of!r} could have the day or the month first. Write it as year-month-day"
        ) from None
    read = reads.Entity(id, None if math.isnan(time) else time)
    return await answers.about_entity(backend, id, read)


@route("GET", "/v1/entities/{id}/members", shapes.Members)
async def list_members(
    backend: Backend,
    id: str,
    offset: Offset = 0,
    limit: PageSize = 20,
    filter: Words = "",
    record: str = "",
) -> Any:
    """One page of an entity's records, oldest first. `record` asks for the page that has it."""
    return await answers.about_entity(backend, id, reads.Members(id, offset, limit, filter, record))


@route("GET", "/v1/entities/{id}/timeline", shapes.Timeline)
async def get_timeline(backend: Backend, id: str) -> Any:
    """The values that each of an entity's fields has had."""
    return await answers.about_entity(backend, id, reads.Timeline(id))


@route("GET", "/v1/entities/{id}/explain", shapes.Formation)
async def explain_entity(backend: Backend, id: str) -> Any:
    """How an entity came together, and which others nearly belong to it."""
    return await answers.about_entity(backend, id, reads.Formation(id))


@route("GET", "/v1/entities/{id}/related", shapes.Relations)
async def list_related(backend: Backend, id: str, limit: PageSize = 20) -> Any:
    """The entities that share its household, employer or the like, with the shared values."""
    return await answers.about_entity(backend, id, reads.Related(id, limit))


@route("POST", "/v1/search", shapes.Matches)
async def search(
    backend: Backend, body: dict[str, Any], limit: PageSize = 10, within: Within = ""
) -> Any:
    """The entities that a record with these fields could be, best first. Changes nothing."""
    return await answers.matches(backend, body, limit, within)


@route("POST", "/v1/match", shapes.MatchResults)
async def match(
    backend: Backend, body: reads.QueryRows, limit: reads.MatchLimit = 1, within: Within = ""
) -> Any:
    """For each of a list of rows, the entities that it matches, best first. Changes nothing."""
    return await answers.matches_of_rows(backend, body, limit, within)


@route("GET", "/v1/explain", shapes.Explanation)
async def explain_pair(backend: Backend, a: RecordKey, b: RecordKey) -> Any:
    """Why two records are, or are not, one entity."""
    return await answers.pair(backend, a, b)


@route("GET", "/v1/review", shapes.Review)
async def list_questions(backend: Backend, limit: PageSize = 20) -> Any:
    """The pairs whose judgements would help most."""
    return await answers.review(backend, limit)


@route("GET", "/v1/decisions", shapes.Decisions)
async def list_decisions(
    backend: Backend, entity: str = "", offset: Offset = 0, limit: PageSize = 20
) -> Any:
    """The decisions and judgements, newest first: all, or those about one entity's records."""
    return await answers.decisions(backend, entity, offset, limit)


@route("GET", "/v1/decisions/{id}", shapes.Decision)
async def get_decision(backend: Backend, id: str) -> Any:
    """One decision or judgement."""
    return await answers.decision(backend, id)


@route("GET", "/v1/summary", shapes.Summary)
async def get_summary(backend: Backend) -> Any:
    """Counts of records, entities and work, over all shards."""
    return await answers.summary(backend)


@route("GET", "/v1/quality", Quality)
async def get_quality(backend: Backend) -> Any:
    """Precision and recall as estimated without labels, and what looks wrong."""
    return of_all(await answers.from_all(backend, reads.Quality()))


@route("GET", "/v1/notable", shapes.Notable)
async def list_notable(backend: Backend, limit: PageSize = 10) -> Any:
    """The largest entities, and the least certain."""
    return await answers.notable(backend, limit)


@route("GET", "/v1/model", shapes.Model)
async def get_model(backend: Backend, shard: Shard = 0) -> Any:
    """What one shard has learned: weights, filler values, decay curves and mappings."""
    return await backend.read(_existing(backend, shard), reads.Model())


@route("POST", "/v1/records/{source}", shapes.Changed)
async def put_records(
    backend: Backend, source: str, body: dict[str, Any] | list[dict[str, Any]], wait: Wait = WAIT_S
) -> Any:
    """Add or replace one record, or a list of them. Each needs its id field."""
    return await changes.put(backend, source, body, wait)


@route("DELETE", "/v1/records/{source}/{id}", shapes.Changed)
async def delete_record(backend: Backend, source: str, id: str, wait: Wait = WAIT_S) -> Any:
    """Delete a record."""
    return await changes.delete(backend, source, id, wait)


@route("POST", "/v1/feedback", shapes.Judged)
async def give_feedback(backend: Backend, body: Feedback, wait: Wait = WAIT_S) -> Any:
    """Judge two records to be the same or different, or withdraw that."""
    return await deciding.judge(backend, body.a, body.b, body.same, wait)


@route("POST", "/v1/decisions", shapes.Decided)
async def decide(backend: Backend, body: DecisionMessage, wait: Wait = WAIT_S) -> Any:
    """Join entities, split one, keep two apart, or undo a decision: whole or not at all."""
    return await deciding.decide(backend, body, wait)


@route("POST", "/internal/shards/{shard}", None)
async def answer_a_peer(backend: Backend, shard: Shard, body: reads.AnyRead) -> Any:
    # Never passed on again: two workers may each believe that the other is the owner.
    return await backend.read(_existing(backend, shard), body, forward=False)


def _existing(backend: Backend, shard: int) -> int:
    if shard >= backend.shards:
        raise NotFoundError(f"there is no shard {shard}")
    return shard
