"""From the catalog's kinds and labels to the attributes, and to how each cell is read."""

from typing import NamedTuple

import numpy as np

from stream_er.config import Settings
from stream_er.ingest.names import find_field
from stream_er.kinds import layout as at
from stream_er.kinds.mention.reading import MENTION_CELLS
from stream_er.kinds.table import COMPARATORS, KINDS, READERS, Kind
from stream_er.match import encode as e
from stream_er.runtime.kernels import Array
from stream_er.schema.catalog import Source


class Attribute(NamedTuple):
    name: str
    kind: str  # a kind; for a fixed attribute, its name


class Plan:
    """Attributes keep their numbers for as long as the plan lives."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.attributes = [Attribute(name, name) for name in at.FIXED_ATTRIBUTES]
        self.layout = np.zeros(at.MAX_ATTRIBUTES, at.ATTRIBUTE)
        self._describe(at.MAX_ATTRIBUTES - 1, KINDS["long-text"])
        self._describe(at.SUFFIX, KINDS["category"])
        for kind in KINDS.values():
            if kind.pooled is not None:
                self._describe(kind.pooled, kind)
        self.steps: list[Array] = []  # for each source
        self.feeds: dict[tuple[str, str], int] = {}  # the attribute of each (source, field)
        self.custom_keys = np.zeros((0, 1), np.int64)

    def update(self, sources: list[Source], unchanged: int = 0) -> None:
        """The first so many sources are as they were at the last update."""
        self.steps[unchanged:] = [self.steps_for(source) for source in sources[unchanged:]]
        keys = self._settings.index.keys
        labels = {
            name: self.feeds[source.name, field.name]
            for source in (sources if keys else ())
            for field in source.fields
            for name in (field.name, field.label)
            if field.kind != "ignore"
        }
        self.custom_keys = np.full((len(keys), max(map(len, keys), default=1)), -1, np.int64)
        for row, key in enumerate(keys):
            self.custom_keys[row, : len(key)] = [labels.get(label, -1) for label in key]

    def steps_for(self, source: Source) -> Array:
        steps, realm = [], self._settings.separate_by
        if realm and not find_field(realm, source.names):  # then it may be a label
            realm = next((f.name for f in source.fields if find_field(realm, [f.label])), None)
        # The first text is taken for a record's name, so the title is numbered before the others.
        cells = sorted(enumerate(source.fields), key=lambda cell: cell[1].name != source.title)
        for cell, field in cells:
            if realm and field.name == find_field(realm, source.names):
                steps.append((cell, 0, e.READ_REALM, 0))
            if field.kind != "ignore" and field.of_mention:
                fed, part = MENTION_CELLS[field.name]
                self.feeds[source.name, field.name] = fed
                steps.append((cell, fed, e.READ_MENTION, part))
            elif field.kind != "ignore":
                kind, attribute = KINDS[field.kind], KINDS[field.kind].pooled
                if attribute is None:
                    attribute = self._number(Attribute(field.label, field.kind), kind)
                if attribute == at.MAX_ATTRIBUTES - 1:
                    kind = KINDS["long-text"]
                self.feeds[source.name, field.name] = attribute
                steps.append((cell, attribute, READERS.index(kind.read), field.european))
        # Long text goes last, so that it is what a record with too many tokens loses.
        is_long = self.layout["traits"] & (at.PROSE | at.SHORT) == at.PROSE
        steps.sort(key=lambda step: (is_long[step[1]], step[1]))
        return np.array(steps, e.STEP)

    def draws_on(self, attribute: int, source: str, field: str) -> bool:
        """Whether an attribute's values may come from a field. Name parts share their fields."""
        fed = self.feeds.get((source, field))
        return fed is not None and (fed == attribute or max(fed, attribute) <= at.SUFFIX)

    def _describe(self, attribute: int, kind: Kind) -> None:
        self.layout[attribute] = COMPARATORS.index(kind.compare), kind.traits

    def _number(self, attribute: Attribute, kind: Kind) -> int:
        if attribute not in self.attributes:
            if len(self.attributes) >= at.MAX_ATTRIBUTES - 1:
                self.attributes[at.MAX_ATTRIBUTES - 1 :] = [Attribute("other fields", "long-text")]
                return at.MAX_ATTRIBUTES - 1
            self._describe(len(self.attributes), kind)
            self.attributes.append(attribute)
        return self.attributes.index(attribute)
