"""A sample of one source, with the kinds that its fields have been given so far."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from stream_er.config import KindName
from stream_er.kinds.samples import mean_words, share_of, words_of
from stream_er.records import Fields
from stream_er.schema.headers import hints_of
from stream_er.schema.kinds import texts

NAMES = frozenset({"person", "given", "middle", "family"})
PERSONAL = frozenset({"birth-date", "gender"})
CONTACT = frozenset({"address", "postcode", "phone", "email"})
PLAIN = frozenset({"text", "category"})
LEAST_VALUES = 5  # a handful of values has any shape by chance


class Table:
    def __init__(
        self, kinds: dict[str, KindName], rows: Sequence[Fields], declared: Collection[str]
    ) -> None:
        self.kinds, self.size, self.declared = dict(kinds), len(rows), declared
        self.other_parties: set[str] = set()
        # For each field, the text of each row that has one.
        self.cells: dict[str, dict[int, str]] = {name: {} for name in kinds}
        self.values: dict[str, list[str]] = {name: [] for name in kinds}
        for place, row in enumerate(rows):
            for name, value in row.items():
                if items := texts([value]):
                    self.cells[name][place] = "; ".join(items)
                    self.values[name] += items
        self.fields = [name for name in kinds if self.values[name]]

    def take_for(self, field: str, kind: KindName) -> None:
        if field not in self.declared:
            self.kinds[field] = kind

    def having(self, kinds: Collection[str]) -> list[str]:
        own = (name for name in self.fields if name not in self.other_parties)
        return [name for name in own if self.kinds[name] in kinds]

    def undecided(self, kinds: Collection[str] = PLAIN) -> list[str]:
        """The fields of these kinds that have enough values, and a name that says nothing."""
        return [
            name
            for name in self.having(kinds)
            if len(self.values[name]) >= LEAST_VALUES
            and not (any(hints_of(name)) or name in self.declared)
        ]

    def share(self, field: str, test: Callable[[str], object]) -> float:
        return share_of(self.values[field], test)

    def mean_words(self, field: str) -> float:
        return mean_words(self.values[field])

    def filled(self, field: str) -> float:
        return len(self.cells[field]) / self.size

    def variety(self, field: str) -> int:
        return len({text.lower() for text in self.cells[field].values()})

    def distance(self, field: str, other: str) -> int:
        """How far apart two columns stand. It only ever breaks a tie."""
        return abs(self.fields.index(field) - self.fields.index(other))

    def pairs(self, field: str, other: str) -> list[tuple[str, str]]:
        """The two fields' texts, in each row that has both."""
        theirs = self.cells[other]
        return [(text, theirs[row]) for row, text in self.cells[field].items() if row in theirs]

    def share_in_email(self, field: str, email: str) -> float:
        """How often a word of the value stands before the @ of the same row's address."""
        pairs = self.pairs(field, email)
        found = sum(
            any(len(word) > 2 and word in mailbox for word in words_of(text))
            for text, mailbox in ((text, address.lower().split("@")[0]) for text, address in pairs)
        )
        return found / len(pairs) if found >= 2 else 0.0

    def is_in_emails(self, field: str) -> bool:
        return any(self.share_in_email(field, email) >= 0.25 for email in self.having({"email"}))

    def fellows(self, field: str) -> list[tuple[int, int]]:
        """Pairs of rows that have one value in the field."""
        holders = defaultdict(list)
        for row, text in self.cells[field].items():
            holders[text.lower()].append(row)
        return [pair for rows in holders.values() for pair in pairwise(rows)]

    def agreements(self, field: str, pairs: Sequence[tuple[int, int]]) -> list[bool]:
        """For each pair of rows that both have the field, whether they have one value."""
        cells = self.cells[field]
        return [cells[a].lower() == cells[b].lower() for a, b in pairs if a in cells and b in cells]
