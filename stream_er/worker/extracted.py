"""A document on its way from any worker to the shard's owner, and what the owner makes of it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from stream_er.documents.document import Document
from stream_er.documents.mentions import Mentions, mention_rows
from stream_er.state.store import Store
from stream_er.worker import routed
from stream_er.worker.dead_letters import DeadLetter
from stream_er.worker.keys import Keys
from stream_er.worker.transactions import Output

NEXT_OFFSETS_KEY = b"worker/documents"  # by partition of a documents topic


class Extracted(msgspec.Struct, tag="document-1"):
    partition: str  # the topic's id and the partition's number
    offset: int  # with the leader epoch in its high bits
    timestamp_ms: int
    source: str
    key: bytes | None
    content: Mentions | DeadLetter | None  # None for a null value


_decoder = msgspec.msgpack.Decoder(Extracted)


def size_of(message: Any) -> int:
    """How many mentions a message of the mentions topic has. Its key says."""
    key = message.key() or b""
    return int(key) if key.isdigit() else 1


def read_documents(
    messages: Sequence[Any], store: Store, keys: Keys, output: Output
) -> dict[str, list[Mentions]]:
    """By source. Extraction is at least once, so what comes a second time is dropped here."""
    documents: dict[str, list[Mentions]] = defaultdict(list)
    next_offsets = store.get_json(NEXT_OFFSETS_KEY, {})
    for message in messages:
        one = routed.decode(message, _decoder)
        if one.offset < next_offsets.get(one.partition, 0):
            continue
        next_offsets[one.partition] = one.offset + 1
        output.timestamps_ms.append(one.timestamp_ms)
        if isinstance(one.content, DeadLetter):
            output.dead_letters.append(one.content)
        elif one.content and one.content.document.text is not None:
            keys.note(one.source, one.key, one.content.document.id)
            documents[one.source].append(_with_rows(one.content))
        elif gone := keys.deleted_id(one.source, one.key, one.content and one.content.document.id):
            documents[one.source].append(Mentions(Document(gone, None), b""))
        else:
            output.unmatched_deletes += 1
    store.put_json(NEXT_OFFSETS_KEY, next_offsets)
    return documents


def _with_rows(found: Mentions) -> Mentions:
    """Rows that would not fit in a message were left out of it."""
    if found.rows or found.guessed:
        return found
    return found._replace(rows=mention_rows(found.document))
