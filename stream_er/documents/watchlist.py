"""A watch list: the entities whose citations are wanted, and the slots to fill for them."""

from collections import Counter
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import msgspec.toml

from stream_er.documents.document import MAX_ID_LENGTH, MAX_MENTION_LENGTH
from stream_er.documents.slots import Slots, standard_patterns
from stream_er.errors import InputError

WATCH_SOURCE = "watch-list"  # holds a record for each name of a target

Name = Annotated[str, msgspec.Meta(max_length=MAX_MENTION_LENGTH)]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    name: Name
    id: Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)] = ""  # default: the name
    aliases: list[Name] = []
    description: str = ""

    def __post_init__(self) -> None:
        if not all(self.names):
            raise ValueError("A name or an alias is empty")
        self.id = self.id or self.name

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys(name.strip() for name in (self.name, *self.aliases))]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    target: Annotated[list[Target], msgspec.Meta(min_length=1)]
    slots: list[str] = []
    patterns: dict[str, list[str]] = {}


class WatchList(NamedTuple):
    targets: list[Target]
    slots: Slots


def read_watch_list(path: Path) -> WatchList:
    try:
        return parse_watch_list(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputError(f"{path}: the watch list is not UTF-8") from None
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None


def parse_watch_list(text: str) -> WatchList:
    try:
        given = msgspec.toml.decode(text, type=_File)
    except msgspec.MsgspecError as error:
        raise InputError(
            f"{str(error).replace('`', '')}. A watch list is TOML, with a [[target]] that has "
            "a name for each entity"
        ) from None
    for target_id, count in Counter(target.id for target in given.target).items():
        if count > 1:
            raise InputError(f"{count} targets have the id {target_id!r}. Give each its own id")
        if "/" in target_id:
            raise InputError(f"the target {target_id!r} needs an id without a slash")
    standard = standard_patterns()
    patterns = {slot: standard.get(slot, []) for slot in given.slots}
    for slot, texts in given.patterns.items():
        patterns[slot] = patterns.get(slot, []) + texts
    for slot, texts in patterns.items():
        if not texts:
            raise InputError(
                f"the slot {slot!r} has no patterns. Give it some under [patterns], or choose "
                f"from {', '.join(standard)}"
            )
    return WatchList(given.target, Slots(patterns))
