"""The state in figures, and what the engine has inferred."""

import math
from typing import Any

import msgspec
import numpy as np

from stream_er.config import Settings
from stream_er.engine.parts import Engine
from stream_er.kinds.layout import ALIAS, MENTION
from stream_er.model.parameters import Role
from stream_er.sampler.clusters import CLUSTERS_USED
from stream_er.schema.catalog import Field

SIZE_BOUNDS = (1, 2, 5, 10, 100, 1000, 10_000)
_NOTABLY_RARER_NATS = 1.0


def summary(engine: Engine) -> dict[str, Any]:
    state = engine.sampler.state
    sizes = state.clusters["size"][: state.counters[CLUSTERS_USED]]
    at_most = np.cumsum(
        np.bincount(np.minimum(sizes, SIZE_BOUNDS[-1] + 1), minlength=SIZE_BOUNDS[-1] + 1)
    )
    return {
        "records": engine.records.count,
        "entities": engine.sampler.entities,
        "largest": int(sizes.max(initial=0)),
        "sizes": {bound: int(at_most[bound] - at_most[0]) for bound in SIZE_BOUNDS},
        "loss": engine.learner.learned.loss,
        "drift": engine.learner.learned.drift,
        "fields": [
            {
                "source": source.name,
                "field": field.name,
                "kind": field.kind,
                "label": field.label,
                "role": role_of(engine, source.name, field),
            }
            for source in engine.catalog.sources
            for field in source.fields
        ],
        "rarer_inside": {
            source: round(math.exp(-nats))
            for source, nats in engine.learner.learned.same_source.items()
            if nats < -_NOTABLY_RARER_NATS
        },
    }


def role_of(engine: Engine, source: str, field: Field) -> Role | None:
    """None for a field that is ignored."""
    if field.kind == "ignore":
        return None
    attribute = engine.held.plan.feeds[source, field.name]
    if field.of_mention:  # its weights are fixed, so the estimate says nothing of it
        return "names" if attribute in (MENTION, ALIAS) else "supports"
    return engine.learner.learned.role(attribute)


def inferred(engine: Engine) -> Settings:
    fields = {
        f"{source.name}/{field.name}": msgspec.structs.replace(
            engine.catalog.settings_of(source.name, field.name), kind=field.kind, label=field.label
        )
        for source in engine.catalog.sources
        for field in source.fields
    }
    return msgspec.structs.replace(engine.settings.without_secrets(), fields=fields)
