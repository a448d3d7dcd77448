"""Finds names by their capital letters, from one text alone."""

import re
from collections.abc import Iterator

from stream_er.documents.document import MAX_MENTION_LENGTH, Span
from stream_er.documents.forms import CALENDAR, place_named
from stream_er.words import given_names, word_set

MOST_NAME_WORDS = 8  # a longer run of capitals is a headline

# Dotted letters, or a word with its inner hyphens and apostrophes but without a possessive.
TOKEN = re.compile(
    r"(?:[^\W\d_]\.){2,}|\w[\w\u0300-\u036f]*(?:(?:[-&]|['’](?!(?:[sSdm]|ll|ve|re)\b))\w+)*"
)
_FUNCTION = word_set("function-words")
_TITLES = word_set("honorifics")
_ABBREVIATIONS = _TITLES | word_set("name-abbreviations")
_OFFICES = word_set("titles") | _TITLES
_RANKS = frozenset(map(str.title, word_set("ranks")))
_JOINS = word_set("name-joins")
_SPACE = re.compile(r"[ \t\xa0]{1,2}(?:& )?")
_WRAP = re.compile(r" ?\r?\n ?")
_DOT = re.compile(r"\.[ \xa0]?")
_SENTENCE_BREAK = re.compile(r"[.!?:…\n“‘«•]|[\"'`(\[]$")
_WRAPPED_LINE = 60  # a line this long was ended by the margin, not by its writer

Token = re.Match[str]
Run = tuple[list[Token], bool]  # adjacent capitalised words, and whether they open a sentence


def capitalised_spans(text: str) -> list[Span]:
    tokens = list(TOKEN.finditer(text))
    lower = {token[0] for token in tokens if token[0].islower()}
    runs = [part for run in _runs(text, tokens) for part in _without_office(*run) if part[0]]
    # Only away from the start of a sentence does a capital show a name.
    attested = {token[0] for run, opens in runs for token in run[opens:]}
    spans = []
    for run, opens in runs:
        first = run[0][0]
        if opens and first not in attested and not _has_inner_capital(first):
            if len(run) == 1:
                continue
            if first.lower() in lower or (run[1][0] == "of" and first.endswith("s")):
                run = run[1:]
        run = _trimmed(run)
        if run and run[-1].end() - run[0].start() <= MAX_MENTION_LENGTH:
            start, end = run[0].start(), run[-1].end()
            spans.append((start, end + _needs_stop(text, start, end)))
    return spans


def _needs_stop(text: str, start: int, end: int) -> bool:
    """Whether the full stop that follows belongs to the name, as in `Springfield, Ill.`"""
    if not (text.startswith(".", end) and text.endswith(", ", 0, start)):
        return False
    return place_named(text[start : end + 1]) != place_named(text[start:end])


def _without_office(run: list[Token], opens: bool) -> list[Run]:
    """`Acme Chief Executive Ann Lee` is two names, and `Chief Executive` is none."""
    places = [k for k, token in enumerate(run) if token[0].lower() in _OFFICES]
    if not places or (places[0] == len(run) - 1 and run[0][0].lower() in given_names()):
        return [(run, opens)]  # Ann Judge
    before = [token for token in run[: places[0]] if token[0] not in _RANKS]
    after = run[places[-1] + 1 :]
    after = after[1:] if after and after[0][0] == "General" else after  # Attorney General
    return [(before, opens), (after, False)]


def _has_inner_capital(word: str) -> bool:
    return "-" not in word and word[1:] != word[1:].lower()


def _is_capitalised(word: str) -> bool:
    # The second case is `al-Farabi`, `d'Alembert` and `eBay`.
    return word[0].isupper() or (word[0].islower() and word[1:4] != word[1:4].lower())


def _runs(text: str, tokens: list[Token]) -> Iterator[Run]:
    run: list[Token] = []
    opens, previous = True, None
    for token in tokens:
        word = token[0]
        capital = _is_capitalised(word)
        if capital or run:
            joined = previous is not None and _adjacent(text, previous, token)
            grammar = capital and len(word) > 1 and word.istitle() and word.lower() in _FUNCTION
            if run and joined and not grammar and (capital or word in _JOINS):
                run.append(token)
            else:
                if run:
                    yield run, opens
                run = [token] if capital else []
                opens = previous is None or (
                    not joined and bool(_SENTENCE_BREAK.search(text, previous.end(), token.start()))
                )
        previous = token
    if run:
        yield run, opens


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after this word leaves the sentence open."""
    return (len(word) == 1 and word.isupper()) or word.lower() in _ABBREVIATIONS


def _adjacent(text: str, left: Token, right: Token) -> bool:
    start, end = left.end(), right.start()
    if _SPACE.fullmatch(text, start, end):
        return True
    if _DOT.fullmatch(text, start, end):
        return is_abbreviation(left[0])
    wrapped = start >= _WRAPPED_LINE and text.find("\n", start - _WRAPPED_LINE, start) < 0
    return wrapped and bool(_WRAP.fullmatch(text, start, end))


def _trimmed(run: list[Token]) -> list[Token]:
    """Without the words at its ends that are no part of a name; empty if no name is left."""
    start, end = 0, len(run)
    while start < end and _is_filler(run[start]):
        start += 1
    while start < end and (_is_filler(run[end - 1]) or run[end - 1][0].lower() in CALENDAR):
        end -= 1
    kept = run[start:end]
    return kept if len(kept) <= MOST_NAME_WORDS and any(len(t[0]) > 1 for t in kept) else []


def _is_filler(token: Token) -> bool:
    word = token[0]
    if word.isupper():  # `US` and `WHO` are names, and `A.` is an initial
        return word in ("A", "I", "THE") and token.string[token.end() : token.end() + 1] != "."
    return word in _JOINS or word.lower() in _FUNCTION
