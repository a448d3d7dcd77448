"""Latitude and longitude."""

import math

from stream_er.kinds import number
from stream_er.kinds.layout import (
    EQUAL,
    LEVEL,
    MINOR,
    PLACE,
    SHARED,
    Comparison,
    Corpus,
    Span,
    Spans,
)
from stream_er.kinds.number import value_of
from stream_er.runtime.kernels import Array, Row, inner, mix, wide

_KM_PER_DEGREE = 111.2
_EQUAL_KM, _STEP = 0.1, 5.0  # each level is so many times as far as the next


@inner
def read_longitude(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    stop = number.read(corpus, record, step, data, span)
    if stop > span[2]:
        token = corpus.tokens[record.tokens + record.count - 1]
        token.flags, token.hash = token.flags | MINOR, mix(wide(token.hash), MINOR)
    return stop


@inner
def coordinates(corpus: Corpus, record: Row, start: int, end: int) -> tuple[float, float]:
    """Latitude and longitude, or NaN. (0, 0) is what geocoders answer when they fail."""
    latitude = longitude = math.nan
    for i in range(start, end):
        if corpus.tokens[i].flags & MINOR:
            longitude = value_of(corpus.text, corpus.tokens[i], record.text)
        else:
            latitude = value_of(corpus.text, corpus.tokens[i], record.text)
    return (math.nan, math.nan) if latitude == longitude == 0 else (latitude, longitude)


@inner
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    a_north, a_east = coordinates(corpus, a, spans[0], spans[1])
    b_north, b_east = coordinates(corpus, b, spans[2], spans[3])
    east = ((a_east - b_east + 180) % 360 - 180) * math.cos(math.radians(a_north))
    km = _KM_PER_DEGREE * math.hypot(a_north - b_north, east)
    if math.isnan(km):
        return -1
    level = max(EQUAL - math.log(max(km / _EQUAL_KM, 1.0)) / math.log(_STEP), 0.0)
    work.features[PLACE, LEVEL], work.features[PLACE, SHARED] = level, level * math.log(_STEP)
    return PLACE
