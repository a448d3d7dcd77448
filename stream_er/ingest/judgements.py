"""Users' feedback as it arrives: a file of judgements, or one JSON object."""

import uuid
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from stream_er.errors import InputError
from stream_er.ingest.small_tables import read_columns
from stream_er.records import PAIR_ID, Decision, Feedback, Judgement, Key, Undo

ACTIONS = ("join", "split", "apart", "undo")
MAX_NAMED = 10_000  # records in one decision

RecordKey = Annotated[str, Meta(pattern="^[^/]+/.", description="A record, as SOURCE/ID.")]
DecisionId = Annotated[str, Meta(pattern="^[A-Za-z0-9][A-Za-z0-9._:-]*$", max_length=100)]

_ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "yes", "y", "1", "same"), True),
    **dict.fromkeys(("false", "no", "n", "0", "different"), False),
    **dict.fromkeys(("", "null"), None),
}


def read_judgements(path: Path) -> list[Judgement]:
    """An empty answer withdraws any judgement of that pair."""
    judgements = []
    for where, (a, b, same) in read_columns(path, ("a", "b", "same"), may_be_absent=("same",)):
        answer = same.strip().lower()
        if answer not in _ANSWERS:
            raise InputError(f"{where}: 'same' must be true, false or empty, not {same!r}")
        if "/" not in a or "/" not in b:
            raise InputError(f"{where}: 'a' and 'b' must each name a record as SOURCE/ID")
        judgements.append(Judgement(Key.parse(a), Key.parse(b), _ANSWERS[answer]))
    return judgements


class DecisionMessage(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One of `join`, `split`, `apart` and `undo`. Entities are named by records of theirs."""

    join: Annotated[list[RecordKey], Meta(min_length=2, max_length=MAX_NAMED)] | None = None
    split: Annotated[list[RecordKey], Meta(min_length=1, max_length=MAX_NAMED)] | None = None
    apart: Annotated[list[RecordKey], Meta(min_length=2, max_length=2)] | None = None
    undo: DecisionId | None = None
    id: DecisionId | None = None
    overrule: bool = False

    def read(self, default_id: str | None = None) -> Decision | Undo:
        actions: Any = [name for name in ACTIONS if getattr(self, name)]
        if len(actions) != 1:
            raise InputError("a decision has exactly one of 'join', 'split', 'apart' and 'undo'")
        if self.undo:
            return Undo(self.undo)
        keys = tuple(map(Key.parse, dict.fromkeys(getattr(self, actions[0]))))
        if len(keys) < 2 and not self.split:
            raise InputError("the decision names the same record twice")
        if self.id and self.id.startswith(PAIR_ID):
            raise InputError(f"ids that begin with {PAIR_ID!r} are kept for judgements of pairs")
        return Decision(self.id or default_id or uuid.uuid4().hex, actions[0], keys, self.overrule)


def read_decision(message: Any, default_id: str | None = None) -> Decision | Undo:
    try:
        return msgspec.convert(message, DecisionMessage).read(default_id)
    except msgspec.ValidationError as error:
        raise InputError(f"the decision is wrong: {in_plain_words(error)}") from None


def as_json(feedback: Feedback) -> bytes:
    """As the feedback topic has it."""
    message: dict[str, Any]
    match feedback:
        case Judgement(a, b, same):
            message = {"a": str(a), "b": str(b), "same": same}
        case Undo():
            message = {"undo": feedback.id}
        case Decision():
            keys = [*map(str, feedback.records)]
            message = {feedback.action: keys, "id": feedback.id, "overrule": feedback.overrule}
    return msgspec.json.encode(message)


def in_plain_words(error: msgspec.ValidationError) -> str:
    return str(error).replace("`str` matching regex '^[^/]+/.'", "SOURCE/ID")
