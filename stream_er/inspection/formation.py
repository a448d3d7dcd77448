"""How an entity came together, and which records nearly belong to it."""

from typing import Any

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection import lookup, membership, notable
from stream_er.inspection.links import links_among
from stream_er.model.constraints import NO_CONSTRAINTS
from stream_er.runtime.kernels import Array
from stream_er.sampler.schedule import SHORTLIST

MEMBERS_EXPLAINED = 40  # of a larger entity, those that differ most from each other
_LINKS_OF_A_RECORD = 3  # beyond these, the graph of a large entity would be one blot
_NEIGHBOURS = 5
_NEAR_NATS = -8.0


def explain_entity(engine: Engine, entity_id: str) -> dict[str, Any]:
    """`steps` joins the members one by one, best link first, as the entity's score does."""
    slot = lookup.slot_of(engine, entity_id)
    cluster = engine.sampler.state.clusters[slot]
    links = links_among(engine, lookup.in_order(engine, slot, MEMBERS_EXPLAINED))
    tree = links.tree()
    drawn = {(min(pair), max(pair)) for pair in tree.items()}
    for one, scores in enumerate(links.scores):
        best = np.argsort(-scores, kind="stable")[:_LINKS_OF_A_RECORD].tolist()
        drawn |= {(min(one, other), max(one, other)) for other in best if scores[other] > 0}
    return {
        "entity": str(cluster["id"]),
        "size": int(cluster["size"]),
        "records": membership.numbered(engine, links.numbers, lookup.in_order(engine, slot)),
        "steps": [links.link(joining, member) for joining, member in tree.items()],
        "links": [links.link(*pair) for pair in sorted(drawn)],
        "neighbours": _neighbours(engine, links.numbers),
    }


def _neighbours(engine: Engine, numbers: Array) -> list[dict[str, Any]]:
    """For each of the closest other entities, its best link to this one."""
    model = engine.model._replace(constraints=NO_CONSTRAINTS)  # what was split off is near too
    near = engine.sampler.candidates(engine.held, model, numbers, 2 * SHORTLIST, _NEAR_NATS)
    entities = engine.entity_ids(near.records)
    rows, columns = np.nonzero((near.records >= 0) & (entities != engine.entity_ids(numbers[:1])))
    order = np.argsort(-near.odds[rows, columns], kind="stable")
    firsts = np.sort(np.unique(entities[rows, columns][order], return_index=True)[1])
    nearest = order[firsts[:_NEIGHBOURS]]
    ours, theirs = numbers[rows[nearest]], near.records[rows[nearest], columns[nearest]]
    briefs = notable.briefs(engine, engine.sampler.state.nodes["cluster"][theirs])
    shown = zip(briefs, lookup.for_display(engine, theirs), np.c_[ours, theirs], strict=True)
    return [
        {
            "entity": brief["id"],
            "title": brief["title"],
            "size": brief["size"],
            "link": links_among(engine, pair).link(0, 1),
            "record": record,
        }
        for brief, record, pair in shown
    ]
