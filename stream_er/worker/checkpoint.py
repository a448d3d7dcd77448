"""The worker's own entries in a store: how far the inputs and the changelog were read."""

import msgspec

from stream_er.state.store import Store

CHECKPOINT_KEY = b"worker/checkpoint"
BINDING_KEY = b"worker/owner"  # the resolver refuses other hosts' writes where this key exists
# How many parts each large value has, so that they can be deleted when it shrinks.
PARTS_KEY = b"worker/parts"
NOT_IN_A_SEED = (CHECKPOINT_KEY, BINDING_KEY, PARTS_KEY)


class LastRead(msgspec.Struct, array_like=True):
    offset: int
    timestamp_ms: int
    leader_epoch: int


class Progress(msgspec.Struct, omit_defaults=True):
    """Of one input topic, by partition."""

    topic_id: str
    offsets: dict[int, int]  # the next to read
    last_read: dict[int, LastRead] = {}
    read_at: dict[int, float] = {}  # if it is compacted: the time up to which all has been read


class Seed(msgspec.Struct):
    """A state made from files, on its way into the topics."""

    id: str
    uploaded: bool = False  # the changelog holds all of it
    messages_published: int = 0
    published: bool = False


class Checkpoint(msgspec.Struct):
    """The last changelog entry of every transaction."""

    shard_key: str | None
    inputs: dict[str, Progress] = {}
    seed: Seed | None = None


class Binding(msgspec.Struct):
    """Ties a folder to one changelog partition. It stays on this disk."""

    topic: str
    topic_id: str
    partition: int
    synced_at: float  # when the folder last held all of the changelog, in epoch seconds
    position: int = 0  # the next offset to replay
    unconfirmed: bool = False  # the last checkpoint was written from here, and not read back
    seed: str | None = None  # set while the folder holds more than the changelog does

    def save(self, store: Store) -> None:
        store.put(BINDING_KEY, msgspec.json.encode(self))


def read_checkpoint(value: bytes | None) -> Checkpoint | None:
    return None if value is None else msgspec.json.decode(value, type=Checkpoint)


def read_binding(store: Store) -> Binding | None:
    value = store.get(BINDING_KEY)
    return None if value is None else msgspec.json.decode(value, type=Binding)
