"""pandas Periods, which Arrow and Parquet hold as counts of their unit since 1970."""

import json
import re

import numpy as np
import pyarrow as pa

from stream_er.errors import InputError

_PERIOD = "pandas.period"
_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "m", "H": "m", "min": "m", "T": "m"}
_UNITS |= {"s": "s", "S": "s", "ms": "ms", "us": "us", "ns": "ns"}
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


def frequency_of(field: pa.Field) -> str | None:
    """None unless the field holds Periods. It is an extension type only once pandas is loaded."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return json.loads(field.type.__arrow_ext_serialize__())["freq"]
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def period_texts(column: pa.Array, frequency: str) -> list[str]:
    counts = getattr(column, "storage", column).to_pylist()
    unit, _, anchor = re.sub(r"^\d+", "", frequency).partition("-")
    texts = {count: _text(count, unit, anchor) for count in {*counts} - {None}}
    return [texts.get(count, "") for count in counts]


def _text(count: int, unit: str, anchor: str) -> str:
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W":  # its first day
        count, unit = 7 * count - 10 + _WEEK_ENDS.index(anchor or "SUN"), "D"
    if unit not in _UNITS:
        raise InputError(f"Periods of the frequency {unit} are not read. Use .dt.to_timestamp()")
    count *= 60 if unit in ("h", "H") else 1
    return str(np.datetime64(count, _UNITS[unit])).replace("T", " ")  # type: ignore[call-overload]
