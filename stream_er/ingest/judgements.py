"""A file of judgements, with the columns a, b and same."""

from pathlib import Path

from stream_er.errors import InputError
from stream_er.ingest.small_tables import read_columns
from stream_er.records import Judgement, Key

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
