"""Finds the names that the state already has, where capitals alone miss or misplace them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from stream_er.documents.capitals import MOST_NAME_WORDS, TOKEN, Token, is_abbreviation
from stream_er.documents.document import MAX_MENTION_LENGTH, Span
from stream_er.documents.following import Follower
from stream_er.documents.forms import parse_name
from stream_er.documents.watched_names import with_watched
from stream_er.documents.watchlist import WATCH_SOURCE
from stream_er.records import Fields
from stream_er.runtime.kernels import Array
from stream_er.schema.catalog import Source
from stream_er.words import given_names, word_set

if TYPE_CHECKING:
    from stream_er.engine.parts import Engine

Words = tuple[str, ...]

_STEP = 1 << 16
_FUNCTION = word_set("function-words")
_BREAKS = frozenset('!?;:()"“”')


@lru_cache(maxsize=1 << 16)
def _entries(name: str) -> tuple[Words, ...]:
    """A name's words, and of a person's also the family name alone."""
    words = tuple(word.lower() for word in TOKEN.findall(name))
    if not 0 < len(words) <= MOST_NAME_WORDS or _FUNCTION.issuperset(words):
        return ()
    return (words, words[-1:]) if len(words) > 1 and words[0] in given_names() else (words,)


def _names(source: Source, fields: Fields) -> Iterator[str]:
    if source.holds_mentions:
        fullest, written = str(fields.get("fullest", "")), str(fields.get("mention", ""))
        if parse_name(fullest).proper:
            yield from (fullest, written) if written[:1].isupper() else (fullest,)
        return
    parts = {}
    for field in source.fields:
        value = fields.get(field.name, [])
        for item in [value] if isinstance(value, str) else value:
            if field.kind in ("person", "organisation"):
                yield item
            elif field.kind in ("given", "family"):
                parts[field.kind] = item
    if len(parts) == 2:
        yield f"{parts['given']} {parts['family']}"


class KnownNames:
    def __init__(self) -> None:
        self._follower = Follower(edits=True)
        self._held: dict[int, tuple[str, ...]] = {}  # each record's names
        self._shared: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._counts: Counter[Words] = Counter()
        self._longest: dict[str, int] = {}  # for a first word, the most words that follow from it
        self._passing: set[Words] = set()
        self._targets: set[int] = set()  # the records of the watch list
        self._watched: Counter[Words] = Counter()  # and their names

    def follow(self, engine: "Engine", arriving: Iterable[str]) -> None:
        """Know the names of the state's records, and those that are about to be stored."""
        news = self._follower.news(engine)
        if news.restarted:
            self._held, self._shared, self._counts, self._longest = {}, {}, Counter(), {}
            self._targets, self._watched = set(), Counter()
        for number in news.gone.tolist():
            for name in self._held.pop(number, ()):
                self._counts.subtract(_entries(name))
                if number in self._targets:
                    self._watched.subtract(_entries(name))
            self._targets.discard(number)
        for start in range(0, len(news.come), _STEP):
            self._add(engine, news.come[start : start + _STEP])
        self._passing = {words for name in arriving for words in self._noted(name)}

    def _add(self, engine: "Engine", numbers: Array) -> None:
        records, sources = engine.records, engine.catalog.sources
        origins = records.directory.sources(numbers).tolist()
        for number, origin, fields in zip(
            numbers.tolist(), origins, records.fields(numbers), strict=True
        ):
            if names := tuple(dict.fromkeys(_names(sources[origin], fields))):
                self._held[number] = self._shared.setdefault(names, names)
                for name in names:
                    for words in self._noted(name):
                        self._counts[words] += 1
                if sources[origin].name == WATCH_SOURCE:
                    self._targets.add(number)
                    self._watched.update(words for name in names for words in _entries(name))

    def _noted(self, name: str) -> tuple[Words, ...]:
        for words in (entries := _entries(name)):
            if len(words) > self._longest.get(words[0], 0):
                self._longest[words[0]] = len(words)
        return entries

    def improve(self, text: str, spans: list[Span]) -> list[Span]:
        """The capitalised spans of a text, with the known names put in. None overlap."""
        tokens = list(TOKEN.finditer(text))
        known = list(self._found(text, tokens, self._is_known))
        kept, at = [], 0
        for start, end in spans:
            while at < len(known) and known[at][1] <= start:
                kept.append(known[at])
                at += 1
            while at < len(known) and known[at][0] < end:
                first, last = known[at]
                if first <= start and last >= end:
                    break
                at += 1  # `Ada Lovelace Institute` holds a known name, and is another
            else:
                kept.append((start, end))
        kept += known[at:]
        if self._targets:
            return with_watched(text, kept, self._found(text, tokens, self._watched.get))
        return kept

    def _is_known(self, name: Words) -> bool:
        return name in self._passing or bool(self._counts.get(name))

    def _found(
        self, text: str, tokens: list[Token], is_wanted: Callable[[Words], object]
    ) -> Iterator[Span]:
        written = [token[0] for token in tokens]
        words, end = [*map(str.lower, written)], 0
        lower, cased = set(written), not text.islower()
        for first in [k for k, word in enumerate(words) if word in self._longest]:
            if first < end:
                continue
            for last in range(min(first + self._longest[words[first]], len(words)), first, -1):
                name = tuple(words[first:last])
                if is_wanted(name) and _is_used_as_name(tokens[first:last], cased, lower):
                    yield tokens[first].start(), tokens[last - 1].end()
                    end = last
                    break


def _is_used_as_name(tokens: list[Token], cased: bool, written: set[str]) -> bool:
    first, last = tokens[0], tokens[-1]
    if len(tokens) == 1:  # a capital may only open a sentence, if the word is elsewhere without
        return first[0].lower() not in written
    phrase = first.string[first.start() : last.end()]
    if len(phrase) > MAX_MENTION_LENGTH or _BREAKS.intersection(phrase) or "\n\n" in phrase:
        return False
    stops = (token for token in tokens[:-1] if token.string[token.end()] == ".")
    if not all(is_abbreviation(token[0]) for token in stops):
        return False
    return not (cased and first[0].islower()) or first[0] in given_names()
