"""Fills slots, such as an employer, from patterns in the sentence around a mention."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from stream_er.documents.capitals import capitalised_spans
from stream_er.documents.forms import parse_name, shortens
from stream_er.documents.passages import Passage
from stream_er.errors import InputError
from stream_er.words import word_lines, word_set

LEAST_CONFIDENCE = 0.8  # of the mention

# Patterns are matched with a sentence that has marks for the mention and around each other name.
_MENTION, _OPEN, _CLOSE = "\0\1\2"
_GAP = f"{_CLOSE}? ?"
_OFFICE = f"(?:{'|'.join(sorted(word_set('titles')))})"
_RANK = f"(?:{'|'.join(sorted(word_set('ranks')))}|general)"
_MONTH = f"(?:{'|'.join(line[0] for line in word_lines('months'))})"
_KINDS = {
    "name": f"{_OPEN}[^{_CLOSE}]+{_CLOSE}",
    "title": rf"(?:(?:{_RANK}|{_OFFICE})[ -]){{0,3}}{_OFFICE}",
    "date": rf"(?:(?:\d\d? {_MONTH}|{_MONTH}(?: \d\d?,)?) )?\d{{4}}",
    "number": r"\d[\d,]{0,20}(?:\.\d+)?(?<!,)",
}
_SYNTAX = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|"}
_PART = re.compile(r"\{[^{}]*\}|[^\W_]+|\S")
# The sentence denies, supposes or asks, or the office is no longer held.
_UNCERTAIN = re.compile(
    r"\?|n['’]t\b|\b(?:not|never|no|nor|neither|if|whether|unless|might|(?-i:may)|could|would"
    r"|should|den(?:y|ie[sd])|false(?:ly)?|alleged(?:ly)?|reportedly|rumou?r(?:s|ed)?"
    r"|claim(?:s|ed)|former|ex)\b",
    re.IGNORECASE,
)
_OF = re.compile(r"\b(?:of|for|with|to|by) $")
_POSSESSIVE = re.compile(r"['’]s\b|-\w")


@cache
def standard_patterns() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _placeholder(part: str) -> str:
    label, _, kind = part[1:-1].partition(":")
    if part == "{name}":
        return _MENTION
    kind = (kind or "name") if label == "value" else label
    if kind not in _KINDS:
        raise InputError(
            f"{part} is not one of {{name}}, {{value}}, {{value:KIND}} or {{KIND}}, "
            "where KIND is title, date or number"
        )
    return f"(?P<value>{_KINDS[kind]})" if label == "value" else _KINDS[kind]


def _compile(pattern: str) -> re.Pattern[str]:
    parts = _PART.findall(pattern)
    if parts.count("{name}") != 1 or sum(part.startswith("{value") for part in parts) != 1:
        raise InputError("it needs {name} and {value}, once each")
    pieces = []
    for part in parts:
        if part in _SYNTAX:
            pieces.append(_SYNTAX[part])
            continue
        wanted = _placeholder(part) if len(part) > 1 and part[0] == "{" else re.escape(part)
        is_word = part != "{name}" and (len(part) > 1 or part.isalnum())
        pieces.append(rf"{_OPEN}?(?<!\w){wanted}(?!\w){_GAP}" if is_word else wanted + _GAP)
    try:
        return re.compile("".join(pieces), re.IGNORECASE)
    except re.error:
        raise InputError("its brackets do not pair up") from None


class Slots:
    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        self._patterns = []
        for slot, texts in patterns.items():
            for text in texts:
                try:
                    self._patterns.append((slot, _compile(text)))
                except InputError as error:
                    raise InputError(
                        f"the pattern {text!r} of the slot {slot!r}: {error}"
                    ) from None

    def fill(self, passage: Passage, confidence: float) -> Iterator[tuple[str, str]]:
        """Each slot and value that passes the filter."""
        sentence = f"{passage.before}{_MENTION}{passage.after}"
        if not self._patterns or confidence < LEAST_CONFIDENCE or _UNCERTAIN.search(sentence):
            return
        own, marked = parse_name(passage.mention), _marked(sentence)
        for slot, pattern in self._patterns:
            found = pattern.search(marked)
            if not (found and found["value"]) or _POSSESSIVE.match(marked, found.end("value")):
                continue
            if _OF.search(marked, 0, found.start()) and marked[found.start()] == _MENTION:
                continue  # what follows `the brother of Ann Lee` is not said of her
            value = found["value"].replace(_OPEN, "").replace(_CLOSE, "")
            cut = passage.is_cut and found.end("value") == len(marked)
            if not cut and not shortens(parse_name(value), own):
                yield slot, value


def _marked(sentence: str) -> str:
    for start, end in reversed(capitalised_spans(sentence)):
        sentence = f"{sentence[:start]}{_OPEN}{sentence[start:end]}{_CLOSE}{sentence[end:]}"
    return sentence
