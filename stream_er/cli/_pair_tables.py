"""Pairs of records as a table that `resolve --feedback` can read back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click
import pyarrow as pa

from stream_er.cli.summary import describe_escapes
from stream_er.output.destination import Destination
from stream_er.output.tabular import write_objects


def write_pairs(
    target: Destination, rows: Sequence[Mapping[str, Any]], **more: pa.DataType
) -> None:
    """Each row has `a`, `b`, `same`, the columns of `more`, `a_fields` and `b_fields`."""
    leading = pa.schema({"a": pa.string(), "b": pa.string(), "same": pa.bool_(), **more})
    if escaped := write_objects(target, lambda: rows, leading, _side_by_side):
        click.echo(describe_escapes(escaped), err=True)


def _side_by_side(row: Mapping[str, Any]) -> Iterator[tuple[str, str | list[str]]]:
    for name in row["a_fields"] | row["b_fields"]:
        for side in "ab":
            yield f"{side}:{name}", row[f"{side}_fields"].get(name, "")
