"""What the API needs of its host."""

from collections.abc import Sequence
from typing import Any, Protocol

from stream_er.config import Settings
from stream_er.errors import StreamErError
from stream_er.ingest.changes import Change
from stream_er.records import Feedback
from stream_er.web.reads import Read


class BusyError(StreamErError):
    """A shard or the broker does not answer now. The same request may succeed later."""


class Reader(Protocol):
    @property
    def shards(self) -> int: ...

    async def read(self, shard: int, read: Read, *, forward: bool = True) -> Any:
        """The answer, from committed batches only. `forward` lets another process give it."""


class Backend(Reader, Protocol):
    """A change returns True if it has taken effect, and False if it is safely on its way."""

    @property
    def settings(self) -> Settings: ...

    async def change(self, source: str, changes: Sequence[Change]) -> bool: ...

    async def decide(self, feedback: Feedback) -> bool: ...

    def alive(self) -> bool: ...

    def readiness(self) -> dict[str, Any]: ...

    async def metrics(self) -> bytes: ...

    async def close(self) -> None: ...
