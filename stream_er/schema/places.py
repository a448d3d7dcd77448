"""Which fields hold an address's parts or coordinates, where their headers do not say so."""

import re
from collections import Counter
from functools import cache
from statistics import median

from stream_er.kinds.address import POSTCODE, has_house_number
from stream_er.kinds.samples import has_digit, words_of
from stream_er.schema.headers import hints_of
from stream_er.schema.table import CONTACT, LEAST_VALUES, NAMES, PLAIN, Table
from stream_er.words import word_set

_DEGREES = re.compile(r"-?\d{1,3}([.,]\d+)?")
_PRECISE = re.compile(r".*[.,]\d{3,}")
_INHABITED = -56, 72  # latitudes


def find_streets(table: Table) -> None:
    """Words with a house number are a street, in a table with other ways to reach someone."""
    if table.having(CONTACT | {"locality"}) and not table.having({"address"}):
        for field in table.undecided({"text"}):
            if table.share(field, has_house_number) > 0.8 and len(table.having(PLAIN | NAMES)) > 1:
                table.take_for(field, "address")


def find_address_parts(table: Table) -> None:
    streets = table.having({"address"})
    if not streets:
        return
    # Where most headers were understood, those of a town and a postcode would have been.
    blind = sum(any(hints_of(field)) for field in table.fields) < len(table.fields) / 2
    if not table.having({"postcode"}) and (blind or table.having({"locality"})):
        codes = [f for f in table.undecided(PLAIN | {"identifier", "number"}) if _is_code(table, f)]
        for field in sorted(codes, key=table.variety, reverse=True)[: len(streets)]:
            table.take_for(field, "postcode")
    worded = [field for field in table.undecided() if _is_shaped_as_place(table, field)]
    for field in worded:
        if table.share(field, _is_known_place) > 0.6 or _goes_with_postcodes(table, field):
            table.take_for(field, "locality")
    towns = [field for field in table.undecided() if field in worded and _may_be_town(table, field)]
    if blind and len(towns) == 1:
        table.take_for(towns[0], "locality")


def _is_code(table: Table, field: str) -> bool:
    values = table.values[field]
    digits = [text for text in values if text.isascii() and text.isdigit() and 4 <= len(text) <= 6]
    lettered = sum(1 for text in values if POSTCODE.fullmatch(text))
    are_years = sum(1800 <= int(text) <= 2100 for text in digits) > 0.9 * len(values)
    are_round = sum(text.endswith("00") for text in digits) > 0.7 * len(values)
    one_width = max(Counter(map(len, digits)).values(), default=0)
    return one_width + lettered > 0.8 * len(values) and not (are_years or are_round)


def _is_shaped_as_place(table: Table, field: str) -> bool:
    short = table.share(field, lambda text: len(text.split()) <= 3 and not has_digit(text))
    return short > 0.8 and not table.is_in_emails(field)


@cache
def _places() -> frozenset[str]:
    return frozenset("".join(words_of(place)) for place in word_set("places"))


def _is_known_place(text: str) -> bool:
    return "".join(words_of(text)) in _places()


def _goes_with_postcodes(table: Table, field: str) -> bool:
    """Rows of one postcode share their town, even in different streets."""
    street = table.cells[table.having({"address"})[0]]
    neighbours = [
        (a, b)
        for code in table.having({"postcode"})[:1]
        for a, b in table.fellows(code)
        if {*words_of(street.get(a, ""))[:2]}.isdisjoint(words_of(street.get(b, "")))
    ]
    agreed = table.agreements(field, neighbours)
    commonest = max(Counter(table.values[field]).values()) / len(table.values[field])
    return len(agreed) >= LEAST_VALUES and sum(agreed) > 0.8 * len(agreed) and commonest < 0.5


def _may_be_town(table: Table, field: str) -> bool:
    """Short and varied, in a table whose rows something else names."""
    named = table.having(NAMES) or any(
        table.mean_words(other) > table.mean_words(field) for other in table.having({"text"})
    )
    varied = table.variety(field) >= min(12, 0.3 * table.size) and table.filled(field) > 0.5
    return bool(named) and varied and table.mean_words(field) < 1.8


def find_coordinates(table: Table) -> None:
    """Just two columns of precise decimals in the range of degrees, which rows have together."""
    degrees = {}
    for field in table.undecided({"number"}):
        if (
            table.share(field, _DEGREES.fullmatch) > 0.95
            and table.share(field, _PRECISE.match) > 0.5
        ):
            values = filter(_DEGREES.fullmatch, table.values[field])
            degrees[field] = [float(text.replace(",", ".")) for text in values]
    fields = [field for field, values in degrees.items() if 1 < max(map(abs, values)) <= 180]
    if len(fields) != 2 or table.having({"latitude", "longitude"}):
        return

    def as_latitude(field: str) -> tuple[bool, float]:
        """Where either could be, it is the larger, since most places are in the north."""
        inside = [_INHABITED[0] <= value <= _INHABITED[1] for value in degrees[field]]
        return sum(inside) > 0.98 * len(inside), median(degrees[field])

    longitude, latitude = sorted(fields, key=as_latitude)
    together = len(table.pairs(*fields)) > 0.95 * max(len(table.cells[field]) for field in fields)
    if together and as_latitude(latitude)[0]:
        table.take_for(latitude, "latitude")
        table.take_for(longitude, "longitude")
