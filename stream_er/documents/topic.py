"""The words that say what a text is about."""

import re
from collections import Counter
from itertools import filterfalse, product
from string import ascii_lowercase, digits

from stream_er.words import word_set

MOST_TOPIC_WORDS = 60
MOST_TOPIC_BYTES = 4000

_WORD = re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(ord(chr(c).lower()) if chr(c).isalnum() else 32 for c in range(128)) * 2
_SHORT = [*ascii_lowercase, *digits, *map("".join, product(digits, repeat=2))]
_NO_CONTENT = frozenset(map(str.encode, [*word_set("function-words"), *_SHORT]))


def content_words(text: str) -> list[bytes]:
    """In lower case and UTF-8, in order, with repeats."""
    if text.isascii():  # several times faster than the pattern, and the same words
        data = text.encode().translate(_ASCII_WORDS)
    else:
        data = " ".join(_WORD.findall(text)).lower().encode()
    return list(filterfalse(_NO_CONTENT.__contains__, data.split()))


def topic(text: str) -> bytes:
    """The distinct content words. If there are too many: the most repeated, then the earliest."""
    words = content_words(text)
    distinct = dict.fromkeys(words)
    if len(distinct) > MOST_TOPIC_WORDS:
        distinct = dict.fromkeys(word for word, _ in Counter(words).most_common(MOST_TOPIC_WORDS))
    joined = b" ".join(distinct)
    if len(joined) > MOST_TOPIC_BYTES:  # an encoded blob, or a script that has no spaces
        return joined[:MOST_TOPIC_BYTES].decode(errors="ignore").encode()
    return joined
