"""A document's mentions as packed rows. It needs no state, so any process may repeat it."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from stream_er.documents.coreference import fullest_forms
from stream_er.documents.document import Document, Span
from stream_er.documents.forms import parse_name, plain_form
from stream_er.documents.topic import topic
from stream_er.records import CELL, ITEM, ROW

CONTEXT_LENGTH = 200
MOST_OTHERS = 12
FARTHEST_OTHER = 100  # in names passed, so that a long list of a few names takes linear time


class Mentions(NamedTuple):
    document: Document  # its spans are set, unless it is a delete
    rows: bytes  # a row of MENTION_FIELDS for each span
    guessed: bool = False  # the spans come from capitals alone, and known names may improve them


def mention_id(document_id: str, span: Span) -> str:
    return f"{document_id}#{span[0]}-{span[1]}"


def split_mention_id(record_id: str) -> tuple[str, Span]:
    document_id, _, span = record_id.rpartition("#")
    start, _, end = span.partition("-")
    return document_id, (int(start), int(end))


def mention_rows(document: Document, cased: bool = True) -> bytes:
    """Unless `cased`, a lone mention is a name even in lower case."""
    document_id, text, _, spans = document
    if not text or not spans:
        return b""
    key = document_id.encode()
    if len(spans) == 1:
        start, end = spans[0]
        form = plain_form(text[start:end], cased and not text.islower())
        in_sight = start <= CONTEXT_LENGTH and len(text) - end <= CONTEXT_LENGTH
        return _row(key, text, start, end, form, b"", b"" if in_sight else topic(text))
    forms, about = fullest_forms(text, spans), topic(text)
    return b"".join(
        _row(key, text, start, end, form, others, about)
        for (start, end), form, others in zip(spans, forms, _others(forms, spans), strict=True)
    )


def _row(
    key: bytes, text: str, start: int, end: int, fullest: str, others: bytes, about: bytes
) -> bytes:
    return CELL.join(
        (
            b"%b#%d-%d" % (key, start, end),
            text[start:end].encode(),
            text[start - CONTEXT_LENGTH if start > CONTEXT_LENGTH else 0 : start].encode(),
            text[end : end + CONTEXT_LENGTH].encode(),
            key,
            fullest.encode(),
            others,
            about + ROW,
        )
    )


def _others(forms: list[str], spans: list[Span]) -> Iterator[bytes]:
    """For each mention, the other names of its document, nearest first."""
    proper = [k for k, form in enumerate(forms) if parse_name(form).proper]
    # A run of one name counts once, so that it does not hide the names beyond it.
    runs = [(form.encode(), list(run)) for form, run in groupby(proper, forms.__getitem__)]
    most = len({form for form, _ in runs})
    at = 0
    for place, (start, end) in enumerate(spans):
        while at < len(runs) and runs[at][1][-1] < place:
            at += 1
        found = {forms[place].encode(): None}
        wanted = min(MOST_OTHERS + 1, most + (not parse_name(forms[place]).proper))
        left, right = at - 1, at
        while len(found) < wanted and right - left <= FARTHEST_OTHER:
            if right == len(runs) or (
                left >= 0
                and start - spans[runs[left][1][-1]][1] <= spans[runs[right][1][0]][0] - end
            ):
                found[runs[left][0]] = None
                left -= 1
            else:
                found[runs[right][0]] = None
                right += 1
        yield ITEM.join(list(found)[1:])
