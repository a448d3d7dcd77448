"""Every script, accent and escape written in ASCII, which is all that the readers know."""

import html
import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from anyascii import anyascii

# Bytes outside ASCII, or an HTML entity. Beginning with one class lets the search skip ahead.
_TO_FOLD = re.compile(rb"[&\x80-\xfc](?:(?<=&)#?\w{2,8};|(?<!&)[\x80-\xfc]*)")
# A link or a DOI is the same with and without its scheme, its resolver and its escapes.
_LINK = re.compile(rb"(?:https?://(?:(?:dx\.)?doi\.org/)?|[Dd]oi: ?)([!-~]*)")
# BibTeX's accents, as in {\"u} and {\v{r}}, and its braces around a capital.
_TEX = re.compile(rb"""\{(?:\\(?:["'`^~=.]|[a-zA-Z](?=\{))\{?([a-zA-Z])\}?|\\(ss)|([A-Z]))\}""")
# Japanese parts its words by changing script. Each Han or Hangul character is a syllable, which
# Latin spellings write apart.
_UNSPACED = re.compile("[\u3041-\u309f]+|[\u30a1-\u30fa\u30fc]+|[\u3400-\ud7af]")
_NOT_ASCII = bytes(range(0x80, 0x100))
_PLAIN = bytes(range(0x80)).translate(None, b"&:{") + b"\xfd\xfe\xff"


def folded(data: bytes) -> bytes:
    """Rows with every script, accent and HTML entity written in ASCII, and links made plain."""
    special = data.translate(None, _PLAIN)
    if b":" in special and (b"://" in data or b"oi:" in data):
        data = _LINK.sub(lambda link: unquote_to_bytes(link[1]).translate(None, _NOT_ASCII), data)
    if b"{" in special:
        data = _TEX.sub(rb"\1\2\3", data)
    return _TO_FOLD.sub(lambda found: _fold(found[0]), data) if special.strip(b":{") else data


@lru_cache(maxsize=1 << 16)
def _fold(run: bytes) -> bytes:
    text = unicodedata.normalize("NFKC", html.unescape(run.decode()))
    return anyascii(_UNSPACED.sub(r" \g<0> ", text)).encode()
