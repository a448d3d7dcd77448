"""Kinds that a field's name and values leave open, and the fields around it settle.

No word list covers every language, but a table of people has a shape that most share.
"""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from anyascii import anyascii

from stream_er.config import KindName
from stream_er.records import Fields
from stream_er.schema.headers import hints_of, is_called_name
from stream_er.schema.kinds import is_person, is_shaped_as_name, spans_generations, texts

_PERSONAL = {"birth-date", "gender"}
_CONTACT = {"address", "postcode", "phone", "email"}
_NAMES = {"person", "given", "family"}
_ONE_WORD = re.compile(r"[^\W\d_]+([-'][^\W\d_]+)*")
_LONGEST_TITLE = 30  # words
_IN_EMAIL_SHARE = 0.25
_LEAST_VALUES = 5  # a handful of values has any shape by chance


class _Table:
    def __init__(self, kinds: dict[str, KindName], rows: Sequence[Fields]) -> None:
        self.kinds, self.rows = kinds, rows
        self.values = {name: texts([row[name] for row in rows if name in row]) for name in kinds}
        self.fields = [name for name in kinds if self.values[name]]

    def having(self, kinds: set[str]) -> list[str]:
        return [name for name in self.fields if self.kinds[name] in kinds]

    def is_open(self, field: str, kinds: tuple[str, ...] = ("text", "category")) -> bool:
        enough = len(self.values[field]) >= _LEAST_VALUES
        return enough and self.kinds[field] in kinds and not any(hints_of(field))

    def share(self, field: str, test: Callable[[str], object]) -> float:
        return sum(1 for text in self.values[field] if test(text)) / len(self.values[field])

    def mean_words(self, field: str) -> float:
        return sum(len(text.split()) for text in self.values[field]) / len(self.values[field])

    def has_known_names(self, field: str) -> bool:
        return self.share(field, is_person) > 0.35

    def is_shaped(self, field: str) -> bool:
        return self.share(field, is_shaped_as_name) > 0.85

    def is_one_word(self, field: str) -> bool:
        return self.share(field, _ONE_WORD.fullmatch) > 0.7

    def is_in_emails(self, field: str) -> bool:
        """Whether a word of the value often stands in the same record's e-mail address."""
        found = [
            any(
                len(word) > 2 and word in str(row[email]).lower().partition("@")[0]
                for word in anyascii(str(row[field])).lower().split()
            )
            for email in self.having({"email"})[:1]
            for row in self.rows
            if field in row and email in row
        ]
        return sum(found) >= max(_IN_EMAIL_SHARE * len(found), 2)

    def beside(self, field: str, step: int) -> str | None:
        place = self.fields.index(field) + step
        return self.fields[place] if 0 <= place < len(self.fields) else None


def settle_kinds(kinds: dict[str, KindName], rows: Sequence[Fields]) -> dict[str, KindName]:
    """`kinds` has one source's fields in their order, and `rows` a sample of its records."""
    table = _Table(dict(kinds), rows)
    _find_address_parts(table)
    if not table.having(_NAMES):
        _find_name(table)
    if len(parts := table.having(_NAMES)) == 1 and table.kinds[parts[0]] != "person":
        _find_other_part(table, parts[0])
    elif len(parts) == 2 and "person" in (table.kinds[part] for part in parts):
        _find_other_part(table, min(parts, key=lambda part: table.kinds[part]))
    if table.having(_NAMES) and not table.having({"birth-date"}):
        _find_birth(table)
    _find_text(table)
    return table.kinds


def _find_address_parts(table: _Table) -> None:
    """A town, a region and a postcode follow their street.

    Where the street's header was understood, a header beside it that was not is hardly a town's.
    """
    for street in table.having({"address"}):
        before, expected = street, not any(hints_of(street))
        for field in table.fields[table.fields.index(street) + 1 :][:3]:
            after_town = table.kinds[before] == "locality"
            if (expected or after_town) and _is_postcode(table, field):
                table.kinds[field] = "postcode"
            elif _is_locality(table, field, expected and not after_town):
                table.kinds[field] = "locality"
            elif table.kinds[field] not in ("locality", "postcode"):
                break
            before = field


def _is_postcode(table: _Table, field: str) -> bool:
    if table.having({"postcode"}) or not table.is_open(field, ("identifier", "number")):
        return False
    return table.share(field, lambda text: text.isdigit() and 4 <= len(text) <= 6) > 0.8


def _is_locality(table: _Table, field: str, expected: bool) -> bool:
    if not table.is_open(field) or table.share(field, lambda text: len(text.split()) <= 3) < 0.8:
        return False
    if table.has_known_names(field) or table.is_in_emails(field):
        return False
    following = filter(None, (table.beside(field, step) for step in (1, 2)))
    return expected or any(
        table.kinds[one] == "postcode" or _is_postcode(table, one) for one in following
    )


def _find_name(table: _Table) -> None:
    personal = table.having(_PERSONAL)
    for field in table.having({"text", "category"}):
        if is_called_name(field) and (
            personal or (table.is_shaped(field) and table.is_in_emails(field))
        ):
            table.kinds[field] = "person"
            return
    if not (personal or table.having(_CONTACT)) or table.having({"organisation"}):
        return
    # The field that tells who a record is comes before other text.
    worded = table.having({"text", "category"})
    leading = [one for one in worded if table.kinds[one] == "text" or table.has_known_names(one)][
        :2
    ]
    leading = [*takewhile(table.is_open, leading)]
    for field in sorted(leading, key=table.has_known_names, reverse=True):
        named = table.has_known_names(field) or table.is_in_emails(field)
        if table.is_one_word(field) and (named or _begins_two_words(table, field)):
            table.kinds[field] = "given"
            return
        if table.is_shaped(field) and (named or personal):
            table.kinds[field] = "person"
            return


def _begins_two_words(table: _Table, field: str) -> bool:
    """Two varied columns of one word each, among several ways to reach someone, are a name."""
    second = table.beside(field, 1)
    if not (second and table.is_open(second, ("text",)) and table.is_one_word(second)):
        return False
    return len(table.having(_CONTACT | _PERSONAL)) >= 2


def _find_other_part(table: _Table, part: str) -> None:
    """As in Vorname and Name, or name and surname, or the column beside the given names."""
    called = [field for field in table.fields if "person" in hints_of(field)]
    called.sort(key=is_called_name, reverse=True)
    near = [table.beside(part, step) for step in (1, -1)]
    mailed = [field for field in table.fields if table.is_open(field) and table.is_in_emails(field)]
    for field in [
        *called,
        *mailed,
        *(one for one in near if one and table.is_open(one, ("text",))),
    ]:
        if table.kinds[field] in ("text", "category", "person") and table.is_one_word(field):
            table.kinds[field] = "family" if table.kinds[part] == "given" else "given"
            return


def _find_birth(table: _Table) -> None:
    """Only where no header was understood: otherwise that of a birth date would have been."""
    if any(hint for name in table.having(_NAMES) for hint in hints_of(name)):
        return
    for field in table.having({"date"})[:1]:
        if table.is_open(field, ("date",)) and spans_generations(table.values[field]):
            table.kinds[field] = "birth-date"


def _find_text(table: _Table) -> None:
    """A row needs a name: its shortest description, or else its most varied label."""
    prose = table.having({"long-text"})
    if prose and not table.having(_NAMES | {"text", "organisation"}):
        shortest = min(prose, key=table.mean_words)
        if table.mean_words(shortest) <= _LONGEST_TITLE:
            table.kinds[shortest] = "text"
    labels = table.having({"category"})
    if labels and len(table.having({"category", "gender", "number", "date", "ignore"})) == len(
        table.fields
    ):
        table.kinds[max(labels, key=lambda field: len({*table.values[field]}))] = "text"
