"""The sentence in which a mention stands, from the context that its record keeps."""

import re
from typing import NamedTuple

from stream_er.documents.capitals import is_abbreviation
from stream_er.documents.mentions import CONTEXT_LENGTH
from stream_er.records import Fields

_STOP = re.compile(r"(\w*)([.!?])[\"'”’)]*(?=\s+[^a-z\s]|\s*$)|\n\s*\n")
_SPACE = re.compile(r"[\s\0-\x1f]+")


class Passage(NamedTuple):
    before: str
    mention: str
    after: str
    is_cut: bool  # the sentence goes on past the context

    def __str__(self) -> str:
        return self.before + self.mention + self.after + " …" * self.is_cut


def _stops(text: str) -> list[int]:
    found = _STOP.finditer(text)
    return [stop.end() for stop in found if stop[2] != "." or not is_abbreviation(stop[1])]


def passage_of(fields: Fields) -> Passage:
    before, mention, after = (str(fields.get(name, "")) for name in ("before", "mention", "after"))
    starts, ends = _stops(before), _stops(after)
    cut = not ends and len(after) == CONTEXT_LENGTH
    if starts or len(before) < CONTEXT_LENGTH:
        before = before[starts[-1] if starts else 0 :]
    else:
        before = "… " + before.partition(" ")[2]
    after = after.rpartition(" ")[0] if cut else after[: ends[0] if ends else None]
    before, mention, after = (_SPACE.sub(" ", text) for text in (before, mention, after))
    return Passage(before.lstrip(), mention, after.rstrip(), cut)
