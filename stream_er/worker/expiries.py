"""The router forgets the records that a shard has deleted by `retention`.

A newer version may be on its way to that shard, and the router must then keep the record's home.
So it asks first, and the answer counts only if nothing was sent for the record in between.
"""

from stream_er.state.store import Store
from stream_er.worker.routed import Expiry

EXPIRING_TABLE = b"router/expiring/"  # SOURCE/ID -> the question that is open about it


class Expiries:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open = {
            key.removeprefix(EXPIRING_TABLE): int(value)
            for key, value in store.scan(EXPIRING_TABLE)
        }

    def ask(self, news: Expiry, question: int) -> Expiry:
        """`question` is a number that no earlier one has had."""
        for name in _names(news):
            self._open[name] = question
            self._store.put(EXPIRING_TABLE + name, b"%d" % question)
        return Expiry(news.source, news.ids, news.shard, question)

    def confirmed(self, answer: Expiry) -> list[bytes]:
        """The records, each as `SOURCE/ID`, that the shard does not hold and will not be sent."""
        asked = [name for name in _names(answer) if self._open.get(name) == answer.question]
        for name in asked:
            self.withdraw(name)
        held = {f"{answer.source}/{record_id}".encode() for record_id in answer.held}
        return [name for name in asked if name not in held]

    def withdraw(self, name: bytes) -> None:
        if self._open.pop(name, None) is not None:
            self._store.put(EXPIRING_TABLE + name, None)


def _names(expiry: Expiry) -> list[bytes]:
    return [f"{expiry.source}/{record_id}".encode() for record_id in expiry.ids]
