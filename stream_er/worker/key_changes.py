"""A row whose primary key changes. Debezium sends a delete and an insert, each naming the other.

The insert lacks the unavailable values, and by then the record that has them may be deleted.
"""

from typing import Any

from stream_er.ingest.row_keys import RowKey, parse_key
from stream_er.ingest.unavailable import Stored, fill
from stream_er.records import CELL, ROW, Fields, Rows, unpack

OLD_KEY_HEADER, NEW_KEY_HEADER = "__debezium.oldkey", "__debezium.newkey"
_MOST_REMEMBERED = 1000


def key_in(message: Any, header: str) -> RowKey | None:
    return parse_key(dict(message.headers() or ()).get(header) or b"")


class KeyChanges:
    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._departed: dict[tuple[str, str], Fields] = {}

    def fill(self, block: Rows, leaving: set[str]) -> Rows:
        """`leaving` are the ids that the block deletes, and whose insert is still to come."""
        block = fill(block, self._last_version)
        if not leaving:
            return block
        rows = {row.partition(CELL)[0]: row for row in block.data.split(ROW) if CELL in row}
        for record_id in leaving:
            row = rows.get(record_id.encode())
            fields = unpack(row, block.fields)[1] if row else self._stored(block.source, record_id)
            if fields:
                self._departed[block.source, record_id] = fields
        while len(self._departed) > _MOST_REMEMBERED:
            del self._departed[next(iter(self._departed))]
        return block

    def _last_version(self, source: str, record_id: str) -> Fields | None:
        return self._stored(source, record_id) or self._departed.get((source, record_id))
