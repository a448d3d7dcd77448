"""The decisions and judgements that stand, as readers get them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import lookup
from stream_er.inspection.titles import Titles
from stream_er.operators.judgements import Ruling

_RECORDS_NAMED = 3  # of each side


def newest(engine: Engine, limit: int, entity_id: str | None = None) -> tuple[int, list[Ruling]]:
    """How many there are, of all or about one entity's records, and the latest of them."""
    rulings = [*engine.judgements.rulings.values()]
    if entity_id is not None:
        numbers = lookup.in_order(engine, lookup.slot_of(engine, entity_id))
        rulings = engine.judgements.about(numbers.tolist())
    return len(rulings), rulings[: -limit - 1 : -1]


def described(engine: Engine, rulings: Iterable[Ruling]) -> list[dict[str, Any]]:
    titles = Titles(engine)

    def side(records: list[int]) -> dict[str, Any]:
        numbers = np.array(records[:_RECORDS_NAMED], np.int32)
        return {
            "size": len(records),
            "records": engine.records.keys(numbers),
            "title": titles.of(engine.records.fields(numbers[:1])[0]),
            "entity": str(engine.entity_ids(numbers)[0]),
        }

    return [
        {
            "id": ruling.id,
            "action": ruling.action,
            "time": ruling.time,
            "sides": [side(records) for records in ruling.sides if records],
            "overruled": _is_overruled(engine, ruling),
        }
        for ruling in rulings
    ]


def _is_overruled(engine: Engine, ruling: Ruling) -> bool:
    """Whether a later decision has reversed some of it."""
    groups, vouched = engine.judgements.groups, ruling.vouched
    if vouched and not groups.of(vouched[0]).issuperset(vouched):
        return True
    first, *others = ruling.sides
    return not ruling.unites and not all(map(groups.around(first).isdisjoint, others))
