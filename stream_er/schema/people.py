"""Which fields hold people's names, where their headers do not say so."""

from collections import Counter

from stream_er.kinds.person import (
    ONE_WORD,
    end_alike,
    has_family_name,
    has_given_name,
    is_ideographic,
    is_known_name,
    is_shaped_as_name,
)
from stream_er.kinds.samples import has_digit
from stream_er.schema.headers import hints_of, is_anonymous, is_called_name
from stream_er.schema.table import CONTACT, LEAST_VALUES, NAMES, PERSONAL, PLAIN, Table
from stream_er.words import word_set

_KNOWN_GIVEN = 0.35  # the share of a column of given names that the word lists know, at least
_KNOWN_FAMILY = 0.08  # and of family names, which are far more varied


def find_names(table: Table) -> None:
    """Whose names they are is for `parties` to say."""
    _find_parts(table)
    for field in table.having(PLAIN):
        if _holds_full_names(table, field):
            table.take_for(field, "person")


def find_aliases(table: Table) -> None:
    if table.having(NAMES):
        for field in table.having(PLAIN | {"set"}):
            if "alias" in hints_of(field) and table.share(field, has_digit) < 0.3:
                table.take_for(field, "person")


def _is_one_word(table: Table, field: str) -> bool:
    return table.share(field, ONE_WORD.fullmatch) > 0.7 and table.mean_words(field) < 2


def _find_parts(table: Table) -> None:
    words = [
        field
        for field in table.undecided()
        if _is_one_word(table, field) and table.share(field, _is_month) < 0.5
    ]
    varied = [
        field for field in words if table.kinds[field] == "text" and table.filled(field) > 0.4
    ]
    if not table.having(NAMES):
        _find_first_part(table, words, varied)
    given, family = table.having({"given"}), table.having({"family"})
    if bool(given) != bool(family):
        _find_other_part(table, (given or family)[0], varied)
    if table.having({"given"}) and table.having({"family"}):
        for field in table.undecided():
            if is_anonymous(field) and _holds_middle_names(table, field):
                table.take_for(field, "middle")


def _is_month(text: str) -> bool:
    return text.lower() in word_set("months")


def _given_lead(table: Table, field: str) -> float:
    return table.share(field, has_given_name) - table.share(field, has_family_name)


def _find_first_part(table: Table, words: list[str], varied: list[str]) -> None:
    reachable = len(table.having(CONTACT | PERSONAL))
    if table.having({"organisation"}) and not any(map(table.is_in_emails, words)):
        return
    enough = _KNOWN_GIVEN / 3 if table.having(PERSONAL) else _KNOWN_GIVEN
    known = [
        field
        for field in words
        if (reachable or is_anonymous(field))
        and table.filled(field) > 0.4
        and table.share(field, has_given_name) > enough
        and not end_alike(table.values[field])
    ]
    mailed = [field for field in varied if table.is_in_emails(field)]
    if known:
        table.take_for(max(known, key=lambda field: _given_lead(table, field)), "given")
    elif len(mailed) > 1:  # given names repeat more than family names do
        table.take_for(min(mailed, key=table.variety), "given")
    elif len(varied) > 1 and (mailed or reachable > 1) and not _has_a_title(table, varied):
        table.take_for(varied[0], "given")  # nothing but their order tells the parts apart


def _has_a_title(table: Table, varied: list[str]) -> bool:
    """Whether longer text names the rows, so that single words are more likely its town."""
    texts = [field for field in table.having({"text"}) if field not in varied]
    most = max(map(table.variety, varied))
    return not table.having(PERSONAL) and any(table.variety(one) >= 0.8 * most for one in texts)


def _find_other_part(table: Table, part: str, varied: list[str]) -> None:
    """As in Vorname and Name, or the single words that stand in the e-mail addresses."""
    wants_family = table.kinds[part] == "given"
    is_known = has_family_name if wants_family else has_given_name
    called = [
        field
        for field in table.having(PLAIN | {"person"})
        if "person" in hints_of(field) and _is_one_word(table, field)
    ]

    def evidence(field: str) -> tuple[float, ...]:
        known = table.share(field, is_known)
        return (
            is_called_name(field),
            field in called,
            table.is_in_emails(field),
            known if known > _KNOWN_FAMILY / 2 else 0,
            table.variety(field) >= 0.5 * table.variety(part),
            -table.distance(field, part),
        )

    # Beside a header that was understood, one that was not needs the support of its values.
    blind = not any(hints_of(part))
    candidates = called + [
        field
        for field in varied
        if field != part
        and (blind or any(evidence(field)[:-2]) or table.distance(field, part) == 1)
    ]
    if candidates:
        table.take_for(max(candidates, key=evidence), "family" if wants_family else "given")


def _holds_middle_names(table: Table, field: str) -> bool:
    if table.share(field, lambda text: len(text.rstrip(".")) == 1 and text[0].isalpha()) > 0.8:
        return table.variety(field) > 12  # initials, where a code has a few letters
    return table.filled(field) < 0.6 and table.share(field, _is_latin_given) > 0.5


def _is_latin_given(text: str) -> bool:
    return has_given_name(text) and not is_ideographic(text)


def _holds_full_names(table: Table, field: str) -> bool:
    hints, values = hints_of(field), table.values[field]
    if end_alike(values):
        return False
    personal = bool(table.having(PERSONAL))
    named = {*hints} <= {"person", "given", "family", "qualifier"} and {*hints} > {"qualifier"}
    if (is_called_name(field) or named) and (personal or table.having({"given", "family"})):
        return True
    if any(hint not in ("", "person", "qualifier") for hint in hints):
        return False
    shaped = table.share(field, is_shaped_as_name)
    if "person" in hints and shaped > 0.7 and table.is_in_emails(field):
        return True
    if len(values) < LEAST_VALUES or shaped < 0.6:
        return False
    known = table.share(field, is_known_name) > _KNOWN_GIVEN
    if known and (is_anonymous(field) or "person" in hints or table.having(CONTACT | PERSONAL)):
        return True
    if shaped < 0.85:
        return False
    if is_called_name(field):
        return _vary_as_names_do(values)
    unnamed = not table.having(NAMES | {"organisation"})
    return table.is_in_emails(field) or (unnamed and personal and table.kinds[field] == "text")


def _vary_as_names_do(values: list[str]) -> bool:
    """In any language: two words alike in case, of which neither says what the thing is."""
    names = [[word for word in text.split() if len(word.rstrip(".")) > 1] for text in set(values)]
    pairs = [name for name in names if len(name) == 2 and name[0].islower() == name[1].islower()]
    if len(pairs) < max(0.8 * len(names), 30):
        return False
    return all(
        len(counts) > 0.25 * len(pairs) and max(counts.values()) < 0.2 * len(pairs)
        for counts in map(Counter, zip(*pairs, strict=True))
    )
