"""An entity through time: the values that each of its fields has had."""

import math
from itertools import groupby
from typing import Any

from stream_er.entities.golden import Sighting


def spans(sightings: list[Sighting]) -> list[dict[str, Any]]:
    """Each run of one value, oldest first, with the first and last time that it was seen."""
    found = []
    for _, run in groupby(sightings, lambda sighting: str(sighting[1]).casefold()):
        members, values = zip(*run, strict=True)
        times = [member.time for member in members if not math.isnan(member.time)]
        first, last = min(times, default=None), max(times, default=None)
        found.append({"value": values[-1], "from": first, "to": last, "records": len(members)})
    return found
