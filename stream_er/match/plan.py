"""From the catalog's kinds and labels to the attributes, and to how each cell is read."""

from typing import NamedTuple

import numpy as np

from stream_er.config import KindName, Settings
from stream_er.ingest.names import find_field
from stream_er.match import encode as e
from stream_er.match import layout as at
from stream_er.match.encode_mentions import MENTION_CELLS
from stream_er.runtime.kernels import Array
from stream_er.schema.catalog import Source

# For each kind: how it is read, how it is compared, and its attribute if it is pooled.
_HANDLING: dict[KindName, tuple[int, int, int | None]] = {
    "person": (e.READ_PERSON, at.AS_NAME, at.GIVEN),
    "given": (e.READ_GIVEN, at.AS_NAME, at.GIVEN),
    "family": (e.READ_FAMILY, at.AS_NAME, at.FAMILY),
    "middle": (e.READ_MIDDLE, at.AS_NAME, at.MIDDLE),
    "address": (e.READ_STREET, at.AS_ADDRESS, at.ADDRESS),
    "locality": (e.READ_LOCALITY, at.AS_ADDRESS, at.ADDRESS),
    "postcode": (e.READ_POSTCODE, at.AS_ADDRESS, at.ADDRESS),
    "phone": (e.READ_PHONE, at.AS_PHONE, at.PHONE),
    "email": (e.READ_EMAIL, at.AS_CODE, at.EMAIL),
    "latitude": (e.READ_NUMBER, at.AS_PLACE, at.PLACE),
    "longitude": (e.READ_LONGITUDE, at.AS_PLACE, at.PLACE),
    "date": (e.READ_DATE, at.AS_DATE, None),
    "birth-date": (e.READ_DATE, at.AS_DATE, None),
    "gender": (e.READ_CODE, at.AS_CATEGORY, None),
    "category": (e.READ_CODE, at.AS_CATEGORY, None),
    "identifier": (e.READ_CODE, at.AS_IDENTIFIER, None),
    "number": (e.READ_NUMBER, at.AS_NUMBER, None),
    "set": (e.READ_CODE, at.AS_SET, None),
    "organisation": (e.READ_TEXT, at.AS_TEXT, None),
    "text": (e.READ_TEXT, at.AS_TEXT, None),
    "long-text": (e.READ_TEXT, at.AS_LONG_TEXT, None),
}


class Attribute(NamedTuple):
    name: str
    kind: str  # a kind; for a fixed attribute, its name


class Plan:
    """Attributes keep their numbers for as long as the plan lives."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.attributes = [Attribute(name, name) for name in at.FIXED_ATTRIBUTES]
        self.comparators = np.full(at.MAX_ATTRIBUTES, at.AS_LONG_TEXT, np.uint8)
        self.comparators[[at.SUFFIX, at.SHORT_TEXT, at.ALL_TEXT]] = at.AS_WHOLE
        self.comparators[at.MENTION_ATTRIBUTES] = at.AS_WHOLE
        for _, comparator, attribute in _HANDLING.values():
            if attribute is not None:
                self.comparators[attribute] = comparator
        self.steps: list[Array] = []  # for each source
        self.feeds: dict[tuple[str, str], int] = {}  # the attribute of each (source, field)
        self.custom_keys = np.zeros((0, 1), np.int64)

    def update(self, sources: list[Source]) -> None:
        self.steps = [self.steps_for(source) for source in sources]
        labels = {
            name: self.feeds[source.name, field.name]
            for source in sources
            for field in source.fields
            for name in (field.name, field.label)
            if field.kind != "ignore"
        }
        keys = self._settings.index.keys
        self.custom_keys = np.full((len(keys), max(map(len, keys), default=1)), -1, np.int64)
        for row, key in enumerate(keys):
            self.custom_keys[row, : len(key)] = [labels.get(label, -1) for label in key]

    def steps_for(self, source: Source) -> Array:
        steps, realm = [], self._settings.separate_by
        for cell, field in enumerate(source.fields):
            if realm and field.name == find_field(realm, source.names):
                steps.append((cell, 0, e.READ_REALM, 0))
            if field.kind != "ignore" and field.of_mention:
                fed, part = MENTION_CELLS[field.name]
                self.feeds[source.name, field.name] = fed
                steps.append((cell, fed, e.READ_MENTION, part))
            elif field.kind != "ignore":
                reading, comparator, attribute = _HANDLING[field.kind]
                if attribute is None:
                    attribute = self._number(Attribute(field.label, field.kind), comparator)
                if attribute == at.MAX_ATTRIBUTES - 1:
                    reading = e.READ_TEXT
                self.feeds[source.name, field.name] = attribute
                steps.append((cell, attribute, reading, field.european))
        # Long text goes last, so that it is what a record with too many tokens loses.
        steps.sort(key=lambda step: (self.comparators[step[1]] == at.AS_LONG_TEXT, step[1]))
        return np.array(steps, e.STEP)

    def draws_on(self, attribute: int, source: str, field: str) -> bool:
        """Whether an attribute's values may come from a field. Name parts share their fields."""
        fed = self.feeds.get((source, field))
        return fed is not None and (fed == attribute or max(fed, attribute) <= at.SUFFIX)

    def _number(self, attribute: Attribute, comparator: int) -> int:
        if attribute not in self.attributes:
            if len(self.attributes) >= at.MAX_ATTRIBUTES - 1:
                self.attributes[at.MAX_ATTRIBUTES - 1 :] = [Attribute("other fields", "long-text")]
                return at.MAX_ATTRIBUTES - 1
            self.comparators[len(self.attributes)] = comparator
            self.attributes.append(attribute)
        return self.attributes.index(attribute)
