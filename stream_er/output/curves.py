"""Decay curves as a table of points, or as settings that another state can start from."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
import tomli_w

from stream_er.output.destination import TABLE_FORMATS, Destination
from stream_er.output.tabular import write_batches

Curves = Mapping[str, Mapping[str, Sequence[float]]]  # as `Resolver.decay_curves` gives them

CURVE_FORMATS = TABLE_FORMATS | {".toml": "toml"}
_KINDS = ("disagreement", "agreement")
_SCHEMA = pa.schema({"attribute": pa.string(), **dict.fromkeys(("seconds", *_KINDS), pa.float64())})


def write_curves(target: Destination, curves: Curves) -> None:
    if target.format == "toml":
        points = {
            name: {kind: [*zip(curve["seconds"], curve[kind], strict=True)] for kind in _KINDS}
            for name, curve in curves.items()
        }
        with target.open() as out:
            tomli_w.dump({"decay": {"curves": points}}, out)
        return
    batches = (
        pa.RecordBatch.from_pydict({"attribute": [name] * len(curve["seconds"]), **curve}, _SCHEMA)
        for name, curve in curves.items()
    )
    write_batches(target, _SCHEMA, batches)
