"""Puts a state that was made from files into the topics. Each step survives a crash."""

import logging
from collections.abc import Callable

from stream_er.state.backup import store_portions
from stream_er.state.store import Store
from stream_er.worker.checkpoint import NOT_IN_A_SEED, Checkpoint, Seed
from stream_er.worker.mirror import Mirror
from stream_er.worker.shard import Shard
from stream_er.worker.transactions import BY_KEY, Output, Transactions

_TRANSACTION_BYTES = 32 << 20

log = logging.getLogger(__name__)


def upload(
    mirror: Mirror, transactions: Transactions, checkpoint: Checkpoint, check: Callable[[], None]
) -> None:
    """Copy the folder to the changelog. `check` raises to interrupt; then it starts over."""
    store, binding = mirror.store, mirror.binding
    assert binding.seed
    log.info("uploading the state to the changelog", extra={"state": store.folder})
    binding.save(store)  # so that this folder knows its own upload after a crash
    store.commit()
    checkpoint.seed = Seed(binding.seed)
    for entries in store_portions(store, _TRANSACTION_BYTES):
        check()
        store.pending.update((k, v) for k, v in entries.items() if k not in NOT_IN_A_SEED)
        transactions.commit(Output(), checkpoint, store.commit)
    checkpoint.seed.uploaded = True
    binding.seed = None
    transactions.commit(Output(), checkpoint, store.commit)
    mirror.mark_copy()


def publish(
    shard: Shard,
    store: Store,
    transactions: Transactions,
    checkpoint: Checkpoint,
    check: Callable[[], None],
) -> None:
    """Publish every assignment and entity once, from where an earlier owner stopped."""
    seed = checkpoint.seed
    assert seed
    log.info("publishing the state's assignments and entities")
    passed = 0
    for changes in shard.resolver.snapshot():
        check()
        output = Output()
        for topic, unread in shard.publications(changes):
            pairs = list(unread)
            output.messages.append(
                ((topic, BY_KEY), pairs[max(0, seed.messages_published - passed) :])
            )
            passed += len(pairs)
        if passed > seed.messages_published:
            seed.messages_published = passed
            transactions.commit(output, checkpoint, store.commit)
    seed.published = True
    transactions.commit(Output(), checkpoint, store.commit)
