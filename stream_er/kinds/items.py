"""Lists, such as co-authors or tags. Each item is read as a label."""

import re
from collections.abc import Sequence

from stream_er.kinds.category import read as read_label
from stream_er.kinds.layout import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    LEVEL,
    NATS,
    SHARED,
    Comparison,
    Corpus,
    Span,
    Spans,
)
from stream_er.kinds.samples import share_of
from stream_er.kinds.tokens import has_room
from stream_er.runtime.kernels import Array, Row, inner, wide

_FURTHER_ITEMS = 0.3  # items come in company, so each after the rarest tells this share of its own
_LIST = re.compile(r"[^;|]{2,50}([;|][^;|]{2,50})+")
_LINK = re.compile(r"(https?://|urn:|www\.)\S+")
_UUID = re.compile(r"(?i)\{?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\}?")


@inner
def read(corpus: Corpus, record: Row, step: Row, data: Array, span: Span) -> int:
    """In a table's cell, semicolons or bars part the items. Inside a link they do not."""
    start, end, at = span
    is_link = False
    for i in range(start, end + 1):
        if i == end or (data[i] in (ord(";"), ord("|")) and not (is_link and data[i + 1] != 32)):
            if has_room(record, at):
                at = read_label(corpus, record, step, data, (start, i, at))
            start, is_link = i + 1, False
        else:
            is_link |= data[i] == ord("/")
    return at


@inner
def compare(corpus: Corpus, a: Row, b: Row, spans: Spans, work: Comparison) -> int:
    """With an item in common the level is CLOSE, and rises with the Jaccard index."""
    tokens = corpus.tokens
    common, total, most = 0, 0.0, 0.0
    for i in range(spans[0], spans[1]):
        for j in range(spans[2], spans[3]):
            if tokens[i].hash == tokens[j].hash:
                weight = min(tokens[i].weight, tokens[j].weight) / NATS
                common, total, most = common + 1, total + weight, max(most, weight)
    attribute = wide(tokens[spans[0]].attribute)
    jaccard = common / (spans[1] - spans[0] + spans[3] - spans[2] - common)
    work.features[attribute, SHARED] = most + min(_FURTHER_ITEMS * (total - most), most / 2)
    work.features[attribute, LEVEL] = CLOSE + (EQUAL - CLOSE) * jaccard if common else DIFFERENT
    return attribute


def recognises(sample: Sequence[str]) -> bool:
    """Links and UUIDs: one that two rows share tells much, and different ones tell little."""
    return max(share_of(sample, _LINK.fullmatch), share_of(sample, _UUID.fullmatch)) > 0.8


def are_lists(sample: Sequence[str]) -> bool:
    return share_of(sample, _LIST.fullmatch) > 0.4
