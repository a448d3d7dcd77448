"""Spellings that only some columns have, and that are put right before their values are read."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Literal

from stream_er.config import KindName
from stream_er.ingest.times import is_day_count, parse_time
from stream_er.kinds.samples import share_of

Respelling = Literal["several-names", "day-counts"]

_BETWEEN_NAMES = re.compile(r"[;|\n]")
_WORTH_IT = 0.01  # the share of a column's values; respelling is slow beside the rest of reading


def respelling_for(kind: KindName, sample: Sequence[str]) -> Respelling | None:
    if kind == "person" and share_of(sample, _BETWEEN_NAMES.search) >= _WORTH_IT:
        return "several-names"
    if kind in ("date", "birth-date") and share_of(sample, is_day_count) >= _WORTH_IT:
        return "day-counts"
    return None


def _as_date(text: str) -> list[str]:
    if not is_day_count(text):
        return [text]
    return [str(date(1970, 1, 1) + timedelta(seconds=parse_time(text)))]


# From one value to the values that it stands for.
RESPELLERS: dict[Respelling, Callable[[str], list[str]]] = {
    "several-names": _BETWEEN_NAMES.split,
    "day-counts": _as_date,
}
