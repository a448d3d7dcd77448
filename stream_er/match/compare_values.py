"""Values that are compared whole: codes, phones, dates, categories, numbers, sets and places.

A span is the range of one attribute's tokens in a record.
"""

import math

from stream_er.match.distance import FAR, is_prefix, same_bytes, token_distance
from stream_er.match.layout import (
    AS_CATEGORY,
    AS_DATE,
    AS_NUMBER,
    AS_PHONE,
    CLASH,
    DIFFERENT,
    FILLER,
    MINOR,
    NATS,
    NEAR,
    REPEAT,
    SHARED,
    Corpus,
)
from stream_er.match.parse import number_at
from stream_er.runtime.kernels import Array, Row, inlined, inner, wide

Spans = tuple[int, int, int, int]

_NEARBY_DATES_NATS = 3.5  # some thirty dates are one slip away from any date
_SEQUENCE_NATS = 4.0  # the lines of one switchboard differ in their last digits
_KM_PER_DEGREE = 111.2


@inner
def _number(text: Array, token: Row, record: Row) -> float:
    start = record.text + token.start
    return number_at(text, start, start + token.length)


@inlined
def _digits(text: Array, token: Row, record: Row) -> int:
    value = 0
    for i in range(token.length):
        value = value * 10 + text[record.text + token.start + i] - 48
    return value


@inner
def _dates(text: Array, x: Row, a: Row, y: Row, b: Row) -> tuple[int, float]:
    one, other = _digits(text, x, a), _digits(text, y, b)
    shared = min(x.weight, y.weight) / NATS
    same_year = one // 10000 == other // 10000
    if same_year and (one % 10000 == 0 or other % 10000 == 0):
        return SHARED, min(shared, 3.5)
    if one // 100 == other // 100 and (one % 100 == 0 or other % 100 == 0):
        return SHARED, min(shared, 6.0)
    swapped = same_year and one % 100 == other // 100 % 100 and other % 100 == one // 100 % 100
    if swapped or one % 1000000 == other % 1000000:  # the latter differ in the century alone
        return NEAR, shared
    distance = token_distance(text, x, a.text, y, b.text, 2)
    days = abs(_day_number(one) - _day_number(other))
    if distance == 1 or days <= 1 or 364 <= days <= 367:
        return NEAR, max(shared - _NEARBY_DATES_NATS, 0.0)
    if days <= 15 or (distance == 2 and (same_year or one % 10000 == other % 10000)):
        return CLASH, max(shared - 1.6 * _NEARBY_DATES_NATS, 0.0)
    return DIFFERENT, 0.0


@inner
def _day_number(date: int) -> float:
    return date // 10000 * 365.25 + date // 100 % 100 * 30.44 + date % 100


@inner
def _codes(text: Array, x: Row, a: Row, y: Row, b: Row, comparator: int) -> tuple[int, float]:
    shared = min(x.weight, y.weight) / NATS
    shorter = wide(min(x.length, y.length))
    if comparator == AS_CATEGORY:
        if is_prefix(text, x, a.text, y, b.text) and not _is_digit_led(text, x, a):
            return SHARED, shared  # F and Female
        close = shorter >= 4 and token_distance(text, x, a.text, y, b.text, 1) == 1
        return (NEAR, shared) if close else (DIFFERENT, 0.0)
    if comparator == AS_PHONE and shorter >= 7 and x.length != y.length:
        x_tail, y_tail = (
            a.text + x.start + x.length - shorter,
            b.text + y.start + y.length - shorter,
        )
        if same_bytes(text, x_tail, y_tail, shorter):  # one lacks the area code
            return SHARED, shared - 1
    distance = token_distance(text, x, a.text, y, b.text, 2) if shorter >= 5 else FAR
    # Codes are often issued in sequence, so a neighbour is no rare find.
    if distance <= 2 and same_bytes(text, a.text + x.start, b.text + y.start, shorter - 2):
        shared -= _SEQUENCE_NATS if comparator == AS_PHONE else 0.0
    if distance == 1:
        return NEAR, max(min(shared, 1.8 * shorter) - 3, 0.0)
    if distance == 2 and shorter >= 7:
        return CLASH, max(min(shared, 1.8 * shorter) - 8, 0.0) / 2
    return DIFFERENT, 0.0


@inner
def _is_digit_led(text: Array, token: Row, record: Row) -> bool:
    return text[record.text + token.start] <= 57


@inlined
def compare_values(corpus: Corpus, a: Row, b: Row, spans: Spans, features: Array) -> bool:
    """The best agreement between any value of one record and any of the other."""
    tokens, text = corpus.tokens, corpus.text
    attribute = tokens[spans[0]].attribute
    comparator = wide(corpus.comparators[attribute])
    best, best_shared, apart = -1, -1.0, 1.0
    for i in range(spans[0], spans[1]):
        for j in range(spans[2], spans[3]):
            x, y = tokens[i], tokens[j]
            if (x.flags | y.flags) & FILLER:
                continue
            if x.hash == y.hash:
                level = SHARED
                shared = 0.0 if x.flags & y.flags & REPEAT else min(x.weight, y.weight) / NATS
            elif comparator == AS_DATE:
                level, shared = _dates(text, x, a, y, b)
            elif comparator == AS_NUMBER:
                level, shared = DIFFERENT, 0.0
                one, other = _number(text, x, a), _number(text, y, b)
                apart = min(apart, abs(one - other) / max(abs(one), abs(other), 1e-12))
            else:
                level, shared = _codes(text, x, a, y, b, comparator)
            if shared > best_shared or (shared == best_shared and level < best):
                best, best_shared = level, shared
    if best < 0:
        return False
    features[attribute, best] = 1.0
    features[attribute, SHARED] = best_shared
    if comparator == AS_NUMBER and best == DIFFERENT:
        features[attribute, CLASH] = apart
    return True


@inner
def compare_sets(corpus: Corpus, spans: Spans, features: Array) -> bool:
    """The information in the common members, and the Jaccard distance."""
    tokens = corpus.tokens
    common, total, most = 0, 0.0, 0.0
    for i in range(spans[0], spans[1]):
        for j in range(spans[2], spans[3]):
            if tokens[i].hash == tokens[j].hash:
                weight = min(tokens[i].weight, tokens[j].weight) / NATS
                common, total, most = common + 1, total + weight, max(most, weight)
    attribute = tokens[spans[0]].attribute
    features[attribute, SHARED] = most + min(0.3 * (total - most), most / 2)
    features[attribute, NEAR] = 1 - common / (spans[1] - spans[0] + spans[3] - spans[2] - common)
    features[attribute, DIFFERENT] = common == 0
    return True


@inner
def coordinates(corpus: Corpus, record: Row, start: int, end: int) -> tuple[float, float]:
    """Latitude and longitude, or NaN. (0, 0) is what geocoders answer when they fail."""
    latitude = longitude = math.nan
    for i in range(start, end):
        if corpus.tokens[i].flags & MINOR:
            longitude = _number(corpus.text, corpus.tokens[i], record)
        else:
            latitude = _number(corpus.text, corpus.tokens[i], record)
    return (math.nan, math.nan) if latitude == longitude == 0 else (latitude, longitude)


@inner
def compare_places(corpus: Corpus, a: Row, b: Row, spans: Spans, features: Array) -> bool:
    a_north, a_east = coordinates(corpus, a, spans[0], spans[1])
    b_north, b_east = coordinates(corpus, b, spans[2], spans[3])
    east = ((a_east - b_east + 180) % 360 - 180) * math.cos(math.radians(a_north))
    km = _KM_PER_DEGREE * math.hypot(a_north - b_north, east)
    if math.isnan(km):
        return False
    attribute = corpus.tokens[spans[0]].attribute
    features[attribute, SHARED] = min(max(1.2 * math.log(200 / (km + 0.1)), 0.0), 8.0)
    features[attribute, NEAR] = min(km, 1.0)
    features[attribute, CLASH] = min(km / 25, 1.0)
    features[attribute, DIFFERENT] = min(km / 200, 1.0)
    return True
