"""Decisions and judgements: ask the shards about one, hand it to the host, and see it through."""

from contextlib import suppress

from stream_er.errors import ConflictError, NotFoundError
from stream_er.ingest.judgements import DecisionMessage
from stream_er.records import Decision, Feedback, Judgement, Key, Undo
from stream_er.web import answers, reads
from stream_er.web.answers import Json
from stream_er.web.backend import Backend, BusyError
from stream_er.web.changes import attempts

_TWO_SHARDS = "the records are in two shards, and no entity spans shards"


async def judge(backend: Backend, a: str, b: str, same: bool | None, wait_s: float) -> Json:
    judgement = Judgement(Key.parse(a), Key.parse(b), same)
    shard = await _holder(backend, [a, b])
    if shard is None and same:
        raise ConflictError(_TWO_SHARDS)
    applied = shard is None or await _see_through(backend, shard, judgement, wait_s)
    entities = await _entities(backend, [a, b])
    return {"applied": applied, "entities": [entity["id"] for entity in entities]}


async def decide(backend: Backend, message: DecisionMessage, wait_s: float) -> Json:
    decision = message.read()
    if isinstance(decision, Undo):
        sides = (await answers.decision(backend, decision.id))["sides"]
        keys = [side["records"][0] for side in sides]
    else:
        keys = [*map(str, decision.records)]
    shard = await _holder(backend, keys)
    if shard is None and not (isinstance(decision, Decision) and decision.action == "apart"):
        raise ConflictError(_TWO_SHARDS)
    applied = shard is None or await _see_through(backend, shard, decision, wait_s)
    if applied and message.split:  # and a record of those that stay
        with suppress(BusyError, NotFoundError):
            sides = (await answers.decision(backend, decision.id))["sides"]
            keys = [side["records"][0] for side in sides]
    entities = {e["id"]: e for e in await _entities(backend, keys)} if applied else {}
    return {"applied": applied, "id": decision.id, "entities": [*entities.values()]}


async def _holder(backend: Backend, keys: list[str]) -> int | None:
    """The shard that has all these records, or None if they are in several."""
    lacking, errors = await answers.by_shard(backend, reads.Lacking(keys))
    for shard, places in lacking.items():
        if not places:
            return shard
    if errors:
        raise errors[0]
    if nowhere := set[int].intersection(*map(set, lacking.values())):
        raise NotFoundError(f"there is no record {keys[min(nowhere)]}")
    return None


async def _see_through(backend: Backend, shard: int, feedback: Feedback, wait_s: float) -> bool:
    """Whether it has taken effect."""
    # A judgement is sent even if it stands, since another of that pair may be on its way.
    is_retry = await _is_applied(backend, shard, feedback) and not isinstance(feedback, Judgement)
    if is_retry or await backend.decide(feedback):
        return True
    async for _ in attempts(wait_s):
        with suppress(BusyError):
            if await _is_applied(backend, shard, feedback):
                return True
    return False


async def _is_applied(backend: Backend, shard: int, feedback: Feedback) -> bool:
    """Raises if the shard would refuse it, as when another person has decided first."""
    standing = await backend.read(shard, reads.Standing(feedback))
    if standing["conflict"]:
        raise ConflictError(*standing["conflict"])
    return bool(standing["applied"])


async def _entities(backend: Backend, keys: list[str]) -> list[Json]:
    """The entity of each record. The change has been made, so a silent shard is no failure."""
    shards, _ = await answers.by_shard(backend, reads.EntitiesOf(keys))
    found = {key: entity for some in shards.values() for key, entity in some.items()}
    return [found[key] for key in keys if key in found]
