"""Whether a partition has lost messages that were resolved, and given their offsets to others.

The last message read from each partition is remembered, and looked for when reading resumes.
"""

import logging
from collections.abc import Mapping
from typing import Any

from stream_er.worker.checkpoint import LastRead
from stream_er.worker.cluster import Cluster, Partition
from stream_er.worker.errors import RefusalError
from stream_er.worker.reading import read

log = logging.getLogger(__name__)


def last_read(message: Any) -> LastRead:
    return LastRead(message.offset(), message.timestamp()[1], message.leader_epoch() or 0)


def offsets_after_loss(
    cluster: Cluster,
    group: str,
    stored: Mapping[Partition, tuple[int, LastRead | None]],
    *,
    accept_loss: bool,
) -> dict[Partition, int]:
    """Where to go on in those partitions that have lost writes, given each one's next offset."""
    starts, ends = (
        cluster.start_offsets(stored),
        cluster.end_offsets(stored, open_transactions=True),
    )
    short = {partition for partition, (offset, _) in stored.items() if offset > ends[partition]}
    lasts = {p: last for p, (_, last) in stored.items() if last and p not in short}
    kept = {p: last for p, last in lasts.items() if last.offset >= starts[p]}
    offsets = {}
    for partition in sorted(short | _rewritten(cluster, group, kept)):
        (topic, number), (offset, last) = partition, stored[partition]
        if not accept_loss:
            raise RefusalError(
                f"{topic} partition {number} has lost messages that were resolved, before offset "
                f"{offset}. The state keeps them. Start with --skip-expired to go on with the "
                "messages written since the loss."
            )
        offsets[partition] = _first_unread(cluster, group, partition, last)
        place = {"topic": topic, "partition": number, "from": offset, "to": offsets[partition]}
        log.warning("going back in a partition that has lost messages", extra=place)
    return offsets


def _rewritten(cluster: Cluster, group: str, lasts: Mapping[Partition, LastRead]) -> set[Partition]:
    """Those with another message at that offset. One that was compacted away tells nothing."""
    starts, ends = ({p: last.offset + k for p, last in lasts.items()} for k in (0, 1))
    return {
        (message.topic(), message.partition())
        for messages in read(cluster, starts, ends, group)
        for message in messages
        if last_read(message) != lasts[message.topic(), message.partition()]
    }


def _first_unread(cluster: Cluster, group: str, partition: Partition, last: LastRead | None) -> int:
    """Where the messages begin that were written after the loss, or earlier if that is unknown.

    A partition loses writes only when it changes its leader, which raises the leader epoch.
    """
    starts, ends = cluster.start_offsets([partition]), cluster.end_offsets([partition])
    if last is None:
        return starts[partition]
    for messages in read(cluster, starts, ends, group):
        for one in map(last_read, messages):
            is_later = one.leader_epoch > last.leader_epoch or one.timestamp_ms > last.timestamp_ms
            if is_later or one.offset >= last.offset:
                return one.offset
    return ends[partition]
