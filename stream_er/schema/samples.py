"""Samples of the sources' records, each read only if somebody looks at it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from stream_er.records import Fields
from stream_er.schema.kinds import texts

Sampler = Callable[[int], Sequence[Fields]]  # some records of the source with this number


class Samples:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.draw_from(lambda source: ())

    def draw_from(self, sample_of: Sampler) -> None:
        """The values handed out earlier now come from here too."""
        self.rows = rows = cache(sample_of)
        self._texts = cache(lambda k, field: texts([r[field] for r in rows(k) if field in r]))

    def of(self, source: int, field: str) -> Sequence[str]:
        return _Values(partial(self._current, source, field))

    def _current(self, source: int, field: str) -> list[str]:
        return self._texts(source, field)


class _Values(Sequence[str]):
    def __init__(self, read: Callable[[], list[str]]) -> None:
        self._read = read

    def __len__(self) -> int:
        return len(self._read())

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __getitem__(self, place: Any) -> Any:
        return self._read()[place]
