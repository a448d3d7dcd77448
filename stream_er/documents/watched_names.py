"""Cuts a watched name out of the run of capitals that hides it: a headline, or a row of titles."""

import re
from collections.abc import Iterable

from stream_er.documents.capitals import TOKEN
from stream_er.documents.document import Span
from stream_er.words import given_names, word_set

_SMALL = word_set("function-words") | word_set("name-joins")
_SENTENCE_END = re.compile(r"[!?:\n]|(?<=\w{4})\.\s")
_REACH = 120  # the characters on either side of a name that show whether it is in a headline
_LEAST_OTHER_WORDS = 2  # in a headline; one word more is as likely the rest of a name


def with_watched(text: str, spans: list[Span], watched: Iterable[Span]) -> list[Span]:
    """Both are in order. A watched name takes the place of the spans that it overlaps."""
    kept: list[Span] = []
    at = 0
    for start, end in watched:
        while at < len(spans) and spans[at][1] <= start:
            kept.append(spans[at])
            at += 1
        past = at
        while past < len(spans) and spans[past][0] < end:
            past += 1
        around = spans[at:past]
        if len(around) == 1 and _is_longer_name(text, around[0], (start, end)):
            continue
        kept.append((start, end))
        at = past
    return kept + spans[at:]


def _is_longer_name(text: str, outer: Span, inner: Span) -> bool:
    """As `Ada Lovelace Institute` and `Mary Ada Lovelace` are, unlike `Countess Ada Lovelace`."""
    if outer[0] > inner[0] or outer[1] < inner[1] or _is_in_headline(text, inner):
        return False
    before = TOKEN.findall(text, outer[0], inner[0])
    if outer[1] > inner[1] or not before or len(TOKEN.findall(text, *inner)) == 1:
        return True
    last = before[-1].lower()
    return len(last) == 1 or last in given_names() or last in word_set("designators") | _SMALL


def _is_in_headline(text: str, name: Span) -> bool:
    before = _SENTENCE_END.split(text[max(name[0] - _REACH, 0) : name[0]])[-1]
    after = _SENTENCE_END.split(text[name[1] : name[1] + _REACH])[0]
    words = TOKEN.findall(f"{before} {after}")
    if any(word.islower() and word not in _SMALL for word in words):
        return False
    return sum(word[0].isupper() for word in words) >= _LEAST_OTHER_WORDS
