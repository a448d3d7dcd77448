"""Kafka Connect's and Debezium's logical types: dates sent as days, decimals as bytes, and so on.

A schema is compiled once into a function that converts only the values that need it.
"""

from base64 import b64decode
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np

from stream_er.errors import InputError
from stream_er.ingest import limits

Converter = Callable[[Any], Any]
Schema = Mapping[str, Any]  # as Kafka Connect's JSON converter writes it

EPOCH = datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=UTC)
_MOST_DIGITS = 4000


def after(start: date, per_second: int, count: Any) -> Any:
    """None past the years 1 to 9999, which is how `infinity` is sent."""
    if not isinstance(count, int):
        return count
    try:
        return start + timedelta(microseconds=count * 1_000_000 // per_second)
    except OverflowError:
        return None


def _date(days: Any) -> Any:
    return after(EPOCH.date(), 1, days * 86_400) if isinstance(days, int) else days


def _clock(per_second: int, count: Any) -> Any:
    """A time of day, or a length of time: MySQL's may be negative or over 24 hours."""
    if not isinstance(count, int):
        return count
    seconds, rest = divmod(abs(count), per_second)
    fraction = f".{rest * 1_000_000 // per_second:06}" if rest else ""
    sign = "-" * (count < 0)
    return f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def _bytes(value: Any) -> Any:
    return b64decode(value, validate=True) if isinstance(value, str) else value


def decimal_of(scale: Any, unscaled: Any) -> Any:
    """With `decimal.format=NUMERIC` the value is a number already, and is left alone."""
    try:
        data = _bytes(unscaled)
    except ValueError:
        return Decimal(unscaled)
    if not isinstance(data, bytes):
        return data
    if abs(int(scale)) > _MOST_DIGITS:
        raise ValueError(f"a decimal has the scale {scale}")
    return Decimal(f"{int.from_bytes(data, signed=True)}e{-int(scale)}")


def single_precision(number: float) -> float:
    """0.1, where widening the four bytes gives 0.10000000149."""
    return float(str(np.float32(number)))


def _point(point: Mapping[str, Any]) -> Any:
    return {"x": point.get("x"), "y": point.get("y")}


_CONNECT, _TIME, _DATA = "org.apache.kafka.connect.data.", "io.debezium.time.", "io.debezium.data."
_BY_NAME: dict[str, Converter] = {
    f"{_CONNECT}Date": _date,
    f"{_CONNECT}Time": partial(_clock, 10**3),
    f"{_CONNECT}Timestamp": partial(after, UTC_EPOCH, 10**3),
    f"{_TIME}Date": _date,
    f"{_TIME}Time": partial(_clock, 10**3),
    f"{_TIME}MicroTime": partial(_clock, 10**6),
    f"{_TIME}NanoTime": partial(_clock, 10**9),
    f"{_TIME}MicroDuration": partial(_clock, 10**6),
    f"{_TIME}NanoDuration": partial(_clock, 10**9),
    f"{_TIME}Timestamp": partial(after, EPOCH, 10**3),
    f"{_TIME}MicroTimestamp": partial(after, EPOCH, 10**6),
    f"{_TIME}NanoTimestamp": partial(after, EPOCH, 10**9),
    f"{_DATA}VariableScaleDecimal": lambda value: decimal_of(value["scale"], value["value"]),
    f"{_DATA}Bits": lambda value: f"{int.from_bytes(_bytes(value), 'little'):b}",
    f"{_DATA}geometry.Point": _point,
}
_BY_TYPE: dict[str, Converter] = {
    "bytes": _bytes,
    "float": lambda value: single_precision(value) if isinstance(value, float) else value,
}


def converter_of(schema: Schema, depth: int = 0) -> Converter | None:
    """None where values of this schema are right as they come."""
    if depth > limits.MAX_DEPTH:
        raise InputError(limits.TOO_DEEP)
    name, kind = schema.get("name"), schema.get("type")
    if name == f"{_CONNECT}Decimal":
        return partial(decimal_of, schema["parameters"]["scale"])
    if name in _BY_NAME:
        return _BY_NAME[name]
    if kind == "struct":
        fields = {one["field"]: converter_of(one, depth + 1) for one in schema.get("fields", ())}
        needed = [(field, convert) for field, convert in fields.items() if convert]
        return partial(_struct, needed) if needed else None
    if kind in ("array", "map"):
        inner = converter_of(schema["items" if kind == "array" else "values"], depth + 1)
        return inner and partial(_each, inner)
    return _BY_TYPE.get(str(kind))


def _struct(needed: list[tuple[str, Converter]], value: Any) -> Any:
    value = {**value}
    for field, convert in needed:
        if (inner := value.get(field)) is not None:
            value[field] = convert(inner)
    return value


def _each(convert: Converter, values: Any) -> Any:
    if isinstance(values, dict):
        return {name: None if one is None else convert(one) for name, one in values.items()}
    return [None if one is None else convert(one) for one in values]


def is_enveloped(value: Any) -> bool:
    """Whether this is Kafka Connect's JSON with its schema."""
    return isinstance(value, dict) and len(value) == 2 and "schema" in value and "payload" in value


def payload_of(envelope: Mapping[str, Any]) -> Any:
    schema, payload = envelope["schema"], envelope["payload"]
    if payload is None or not isinstance(schema, dict):
        return payload
    try:
        convert = _compiled(msgspec.json.encode(schema))
        return convert(payload) if convert else payload
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the payload does not fit its schema: {error!r}") from None


@lru_cache(maxsize=1024)
def _compiled(schema: bytes) -> Converter | None:
    return converter_of(msgspec.json.decode(schema))
