"""Whole answers from the shards' own. A state folder is the case of one shard."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from stream_er.engine.parts import SHARD_BITS
from stream_er.errors import InputError, NotFoundError, StreamErError
from stream_er.inspection import explain, search
from stream_er.web import reads
from stream_er.web.backend import Reader
from stream_er.web.reads import Read

Json = dict[str, Any]


async def by_shard(reader: Reader, read: Read) -> tuple[dict[int, Any], list[StreamErError]]:
    """The answers of those that gave one, and the errors of the others."""
    asked = (reader.read(shard, read) for shard in range(reader.shards))
    answers, errors = {}, []
    for shard, outcome in enumerate(await asyncio.gather(*asked, return_exceptions=True)):
        if isinstance(outcome, StreamErError):
            errors.append(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            answers[shard] = outcome
    return answers, errors


async def _outcomes(reader: Reader, read: Read) -> tuple[list[Any], list[StreamErError]]:
    answers, errors = await by_shard(reader, read)
    return [*answers.values()], errors


async def from_all(reader: Reader, read: Read) -> list[Any]:
    answers, errors = await _outcomes(reader, read)
    if errors:
        raise errors[0]
    return answers


async def from_holder(reader: Reader, read: Read) -> Any:
    """The answer of whichever shard has the record. A silent shard may be that one."""
    answers, errors = await _outcomes(reader, read)
    if not answers:
        raise min(errors, key=lambda error: isinstance(error, NotFoundError))
    return answers[0]


async def about_entity(reader: Reader, entity_id: str, read: Read) -> Any:
    is_number = entity_id.isascii() and entity_id.isdigit() and len(entity_id) < 19
    if not is_number or (shard := int(entity_id) >> SHARD_BITS) >= reader.shards:
        shard = 0  # which says that there is none, unless it is one shard's folder served alone
    return await reader.read(shard, read)


async def pair(reader: Reader, a: str, b: str) -> Json:
    try:
        return await from_holder(reader, reads.Pair(a, b))
    except NotFoundError:
        one, other = [await from_holder(reader, reads.Record(key, True)) for key in (a, b)]
        return explain.verdict(one, other, "different-shards")


async def matches(reader: Reader, fields: Json, limit: int, within: str) -> Json:
    answers, errors = await _outcomes(reader, reads.Search(fields, limit, within))
    found = search.ranked([search.Hits(*answer) for answer in answers], limit)
    _raise_unless_answered(errors, bool(found))
    return {"matches": found}


async def matches_of_rows(reader: Reader, rows: list[Json], limit: int, within: str) -> Json:
    answers, errors = await _outcomes(reader, reads.Match(rows, limit, within))
    _raise_unless_answered(errors, bool(answers))
    by_row = ([search.Hits(*hits) for hits in row] for row in zip(*answers, strict=True))
    return {"results": [{"matches": search.ranked(shards, limit)} for shards in by_row]}


def _raise_unless_answered(errors: list[StreamErError], answered: bool) -> None:
    """One shard may lack a field that others have. But a silent one may hold the best match."""
    for error in errors:
        if not (answered and isinstance(error, InputError)):
            raise error


async def review(reader: Reader, limit: int) -> Json:
    in_turn = chain.from_iterable(zip_longest(*await from_all(reader, reads.Review(limit))))
    return {"pairs": [one for one in in_turn if one][:limit]}


async def decision(reader: Reader, decision_id: str) -> Json:
    return await from_holder(reader, reads.OneDecision(decision_id))


async def decisions(reader: Reader, entity_id: str, offset: int, limit: int) -> Json:
    read = reads.Newest(offset + limit, entity_id or None)
    shards = (
        [await about_entity(reader, entity_id, read)] if entity_id else await from_all(reader, read)
    )
    times = dict(chain.from_iterable(shard["times"] for shard in shards))
    ids = sorted(times, key=lambda one: -(times[one] or 0))[offset : offset + limit]
    found = chain.from_iterable(await from_all(reader, reads.Decisions(ids)))
    return {
        "size": sum(shard["size"] for shard in shards),
        "decisions": sorted(found, key=lambda one: ids.index(one["id"])),
    }


async def summary(reader: Reader) -> Json:
    shards = await from_all(reader, reads.Summary())
    fields = {(f["source"], f["field"]): f for shard in shards for f in shard["fields"]}
    return {
        "shards": len(shards),
        "records": sum(shard["records"] for shard in shards),
        "entities": sum(shard["entities"] for shard in shards),
        "largest": max(shard["largest"] for shard in shards),
        "sizes": _added([shard["sizes"] for shard in shards]),
        "work": _added([shard["work"] for shard in shards]),
        "fields": [*fields.values()],
    }


async def notable(reader: Reader, limit: int) -> Json:
    shards = await from_all(reader, reads.Notable(limit))
    largest = chain.from_iterable(shard["largest"] for shard in shards)
    doubtful = chain.from_iterable(shard["least_certain"] for shard in shards)
    return {
        "largest": sorted(largest, key=lambda entity: -entity["size"])[:limit],
        "least_certain": sorted(doubtful, key=lambda entity: entity["confidence"])[:limit],
    }


def _added(counts: Sequence[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for some in counts:
        total.update(some)
    return {**total}
