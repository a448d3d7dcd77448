"""Changes: check them, hand them to the host, and wait until readers would see them."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from stream_er.errors import InputError
from stream_er.ingest.changes import Change, read_object
from stream_er.ingest.names import check_source
from stream_er.web import answers, reads
from stream_er.web.answers import Json
from stream_er.web.backend import Backend, BusyError

MAX_NAME_CHARACTERS = 1024  # of a source or an id


async def put(backend: Backend, source: str, body: Any, wait_s: float) -> Json:
    """Add or replace one record or a list of them. If one is unreadable, none is taken."""
    objects = body if isinstance(body, list) else [body]
    settings = backend.settings.for_source(source)
    if not 0 < len(objects) <= reads.MAX_CHANGES:
        raise InputError(f"a request takes from 1 to {reads.MAX_CHANGES} records")
    changes = []
    for place, record in enumerate(objects):
        try:
            change = read_object(record, settings.id or "id", settings.time, settings.day_first)
            _check_name("id", change.id)
        except InputError as error:
            where = f"record {place} of the list: " if objects is body else ""
            raise InputError(f"{where}{error}") from None
        changes.append(change)
    applied, held = await _carry_out(backend, source, changes, wait_s)
    placed = [
        {"source": source, "id": change.id, "entity": held.get(change.id, {}).get("entity")}
        for change in changes
    ]
    return {"applied": applied, "records": placed}


async def delete(backend: Backend, source: str, record_id: str, wait_s: float) -> Json:
    _check_name("id", record_id)
    applied, _ = await _carry_out(backend, source, [Change(record_id, None, math.nan)], wait_s)
    return {"applied": applied, "records": [{"source": source, "id": record_id, "entity": None}]}


async def _carry_out(
    backend: Backend, source: str, changes: Sequence[Change], wait_s: float
) -> tuple[bool, dict[str | None, Json]]:
    """Whether the changes have taken effect and, if so, the records as they now stand."""
    _check_name("source", source)
    applied = await backend.change(check_source(source), changes)
    wanted = {str(change.id): change.fields for change in changes}
    if not (applied or wait_s):
        return False, {}
    async for _ in attempts(wait_s):
        with suppress(BusyError):
            shards = await answers.from_all(backend, reads.Records(source, [*wanted]))
            held = {record["id"]: record for shard in shards for record in shard}
            if applied or all(held.get(k, {}).get("fields") == wanted[k] for k in wanted):
                return True, held
    return applied, {}


async def attempts(patience_s: float) -> AsyncIterator[None]:
    """Once at least, and then ever less often."""
    deadline, pause_s = time.monotonic() + patience_s, 0.01
    yield
    while time.monotonic() < deadline:
        await asyncio.sleep(pause_s := min(1.5 * pause_s, 0.25))
        yield


def _check_name(what: str, name: str | None) -> None:
    if not name or len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"the {what} must have from 1 to {MAX_NAME_CHARACTERS} characters")
