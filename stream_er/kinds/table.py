"""The kinds. A new one is a file beside this, a line here, and a name in `config.KindName`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stream_er.config import KindName
from stream_er.kinds import (
    address,
    category,
    date,
    email,
    identifier,
    items,
    number,
    person,
    phone,
    place,
    text,
)
from stream_er.kinds.layout import (
    ADDRESS,
    ANCHOR,
    DATED,
    EMAIL,
    FAMILY,
    FEW_VALUED,
    GIVEN,
    KEY,
    MIDDLE,
    PHONE,
    PLACE,
    PROSE,
    SHORT,
    WORDS,
)
from stream_er.kinds.values import Comparator
from stream_er.runtime.kernels import switch

Step = Callable[..., int]


class Kind(NamedTuple):
    read: Step
    compare: Comparator
    traits: int = 0
    pooled: int | None = None  # the fixed attribute that all fields of the kind feed
    recognises: Callable[[Sequence[str]], bool] | None = None  # a column, by its values alone


_SHORT_TEXT = Kind(text.read, text.compare, WORDS | SHORT | PROSE | ANCHOR)

# Of the kinds that recognise a column, the first here gets it.
KINDS: dict[KindName, Kind] = {
    "person": Kind(person.read_whole, person.compare, ANCHOR, GIVEN),
    "given": Kind(person.read_part, person.compare, ANCHOR, GIVEN),
    "family": Kind(person.read_part, person.compare, ANCHOR, FAMILY),
    "middle": Kind(person.read_part, person.compare, 0, MIDDLE),
    "address": Kind(
        address.read_street, address.compare, 0, ADDRESS, recognises=address.recognises_street
    ),
    "locality": Kind(address.read_locality, address.compare, 0, ADDRESS),
    "postcode": Kind(
        address.read_postcode, address.compare, 0, ADDRESS, recognises=address.recognises_postcode
    ),
    "latitude": Kind(number.read, place.compare, 0, PLACE),
    "longitude": Kind(place.read_longitude, place.compare, 0, PLACE),
    "phone": Kind(phone.read, phone.compare, KEY, PHONE, recognises=phone.recognises),
    "email": Kind(email.read, email.compare, KEY, EMAIL, recognises=email.recognises),
    "identifier": Kind(
        identifier.read, identifier.compare, KEY | WORDS | SHORT, recognises=identifier.recognises
    ),
    "date": Kind(date.read, date.compare, ANCHOR | DATED, recognises=date.recognises),
    "birth-date": Kind(date.read, date.compare, ANCHOR | DATED),
    "gender": Kind(
        category.read, category.compare, FEW_VALUED, recognises=category.recognises_gender
    ),
    "category": Kind(category.read, category.compare, FEW_VALUED),
    "number": Kind(number.read, number.compare, FEW_VALUED | ANCHOR, recognises=number.recognises),
    "set": Kind(items.read, items.compare, recognises=items.recognises),
    "organisation": _SHORT_TEXT,
    "text": _SHORT_TEXT,
    "long-text": Kind(text.read, text.compare, WORDS | PROSE),
}
READERS = [*dict.fromkeys(kind.read for kind in KINDS.values())]
COMPARATORS: list[Step] = [*dict.fromkeys(kind.compare for kind in KINDS.values())]


read_as, compare_as = switch(READERS), switch(COMPARATORS)
