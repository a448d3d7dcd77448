"""An entity through time: the values that each of its fields has had."""

import math
from itertools import groupby
from typing import Any

from stream_er.records import Value


def spans(sightings: list[tuple[float, Value]]) -> list[dict[str, Any]]:
    """Each run of one value, oldest first, with the first and last time that it was seen."""
    found = []
    for _, run in groupby(sightings, lambda sighting: str(sighting[1]).casefold()):
        seen_at, values = zip(*run, strict=True)
        times = [time for time in seen_at if not math.isnan(time)]
        first, last = min(times, default=None), max(times, default=None)
        found.append({"value": values[-1], "from": first, "to": last, "records": len(values)})
    return found
