"""What is said of one document that cites a watched entity."""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_er.documents.mentions import split_mention_id
from stream_er.documents.passages import passage_of
from stream_er.documents.slots import Slots
from stream_er.engine.parts import Engine

Citation = dict[str, Any]


class Cited(NamedTuple):
    target: str
    source: str
    document: str

    def __str__(self) -> str:
        return "/".join(self)


def citation(engine: Engine, cited: Cited, mentions: dict[int, float], slots: Slots) -> Citation:
    """`mentions` has the confidence of each of the document's mentions of the target."""
    numbers, records = np.array([*mentions], np.int32), engine.records
    spans = [split_mention_id(key)[1] for key in records.directory.ids(numbers)]
    passages = map(passage_of, records.fields(numbers))
    found = sorted(zip(spans, mentions.values(), passages, strict=True))
    values: dict[tuple[str, str], dict[str, str]] = {}
    for _, confidence, passage in found:
        for slot, value in slots.fill(passage, confidence):
            values.setdefault(
                (slot, value), {"slot": slot, "value": value, "passage": str(passage)}
            )
    time = float(records.times[numbers[0]])
    return cited._asdict() | {
        "time": None if math.isnan(time) else time,
        "confidence": round(max(mentions.values()), 3),
        "passage": str(found[0][2]),
        "mentions": [{"start": start, "end": end} for (start, end), _, _ in found],
        "slots": [*values.values()],
    }
