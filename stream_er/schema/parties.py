"""A row often describes several parties, such as a buyer and a recipient. One is its own.

The names, addresses, phones and e-mail addresses of the others become plain fields, so that they
are never pooled or aligned with those of the row's own party.
"""

from collections import defaultdict
from typing import NamedTuple

from stream_er.kinds.person import name_words
from stream_er.schema.headers import hints_of, is_anonymous, may_be_title, role_of
from stream_er.schema.kinds import plain_kind
from stream_er.schema.table import CONTACT, LEAST_VALUES, NAMES, PERSONAL, Table
from stream_er.words import word_set

_DETAILS = CONTACT | PERSONAL | {"locality", "latitude", "longitude"}
_STAFF_SHARE = 0.15  # so few distinct names in a long column are those who handle the rows
_LONG_COLUMN = 60
_FAR_FEWER = 0.4  # a party with fewer distinct names than this share of another's serves that one
_SLIPS = 0.04  # the share of rows in which two columns of one person's name may disagree


class _Party(NamedTuple):
    fields: list[str]  # of its name
    role: frozenset[str]
    names: dict[int, frozenset[str]]  # the words of its name in each row

    @property
    def variety(self) -> int:
        return len(set(self.names.values()))


def set_other_parties_aside(table: Table) -> None:
    parties = _parties(table)
    candidates = [party for party in parties if _may_be_own(table, party)]
    most = max((party.variety for party in candidates), default=0)
    own = max(candidates, key=lambda party: _claim(table, party, most), default=None)
    others = [party for party in parties if party is not own and _is_another(table, party, own)]
    roles = word_set("parties").union(*(party.role for party in others))
    roles -= own.role if own else _roles_of_titles(table)
    aside = [field for party in others for field in party.fields]
    aside += [
        field
        for field in table.having(_DETAILS)
        if role_of(field) & roles or (own and _serves_others(table, field, own, others))
    ]
    for field in aside:
        if field not in table.declared:
            table.kinds[field] = plain_kind(table.values[field])
            table.other_parties.add(field)


def _parties(table: Table) -> list[_Party]:
    """The parts of a name that have one role are one party's. A full name stands alone."""
    groups = defaultdict(list)
    for field in table.having(NAMES):
        if table.kinds[field] == "person":
            groups[field, role_of(field)].append(field)
        else:  # parts that were told by their values have headers that say nothing of a role
            groups["", role_of(field) if any(hints_of(field)) else frozenset()].append(field)
    parties = []
    for (_, role), fields in groups.items():
        names: dict[int, frozenset[str]] = defaultdict(frozenset)
        for field in fields:
            for row, text in table.cells[field].items():
                names[row] |= {word for word in name_words(text) if len(word) > 1}
        parties.append(_Party(fields, role, dict(names)))
    return parties


def _is_plainly_called(party: _Party) -> bool:
    return not party.role and not any(map(is_anonymous, party.fields))


def _may_be_own(table: Table, party: _Party) -> bool:
    if _is_plainly_called(party) or any(field in table.declared for field in party.fields):
        return True
    rows = len(party.names)
    most = max(map(table.variety, table.having(NAMES | {"text", "organisation"})))
    if rows >= _LONG_COLUMN and party.variety <= min(_STAFF_SHARE * rows, _FAR_FEWER * most):
        return False
    titles = [
        field
        for field in table.having({"text", "organisation"})
        if not role_of(field) & party.role and table.variety(field) >= 0.8 * party.variety
    ]
    if titles and rows < 0.5 * table.size:
        return False
    if not party.role:
        return not any(_made_the_things(table, party, title) for title in titles)
    its_own = [field for field in table.having(CONTACT | PERSONAL) if role_of(field) & party.role]
    claimed = party.role.union(*map(role_of, table.having(NAMES)))
    rest = [field for field in table.having(CONTACT | PERSONAL) if not role_of(field) & claimed]
    emails = [field for field in rest if table.kinds[field] == "email"]
    if _share_in_emails(table, party, emails) >= 0.25 or {table.kinds[f] for f in rest} & PERSONAL:
        return True
    if not any(hints_of(party.fields[0])):  # such as `director`, where only the values are names
        return not titles
    is_linked = "." in party.fields[0]
    named = [f for f in titles if may_be_title(f) and not (is_linked and "." in f)]
    return not named or (len(its_own) > len(rest) and not is_linked)


def _made_the_things(table: Table, party: _Party, title: str) -> bool:
    """Whether the rows are things with these titles, and the party only their author or artist.

    Nothing else describes a person, most have one row, and the others have a new title in each.
    """
    again, alike = table.fellows(party.fields[-1]), table.fellows(title)
    same_title = table.agreements(title, again)
    return (
        len(party.fields) == 1
        and not table.having(CONTACT | PERSONAL)
        and table.mean_words(title) > 2
        and len(same_title) >= LEAST_VALUES
        and party.variety > len(party.names) / 2
        and max(sum(same_title), len(alike)) < _FAR_FEWER * len(same_title)
    )


def _share_in_emails(table: Table, party: _Party, emails: list[str]) -> float:
    shares = (table.share_in_email(field, email) for field in party.fields for email in emails)
    return max(shares, default=0.0)


def _claim(table: Table, party: _Party, most: int) -> tuple[float, ...]:
    """The evidence that a party is the row's own, the strongest first."""
    return (
        any(field in table.declared for field in party.fields),
        _is_plainly_called(party),
        party.variety >= _FAR_FEWER * most,
        not party.role & word_set("parties"),
        _share_in_emails(table, party, table.having({"email"})),
        len(party.fields),
        round(len(party.names) / table.size, 1),
    )


def _is_another(table: Table, party: _Party, own: _Party | None) -> bool:
    if own is None or party.role & word_set("parties") - own.role:
        return True
    kinds = {table.kinds[field] for field in party.fields}
    if _is_plainly_called(party) or not ("person" in kinds or {"given", "family"} <= kinds):
        return False  # a name in another script, say, or a family name at birth
    shared = party.names.keys() & own.names.keys()
    return len(_rows_that_differ(party, own)) > _SLIPS * len(shared)


def _rows_that_differ(party: _Party, own: _Party) -> set[int]:
    """Where each name has a word that the other lacks, so that neither is a short form."""
    return {
        row
        for row, words in party.names.items()
        if row in own.names and words - own.names[row] and own.names[row] - words
    }


def _roles_of_titles(table: Table) -> frozenset[str]:
    """In a list of employers, the employer's address is the row's own."""
    titles = table.having({"text", "organisation"})
    most = max(map(table.variety, titles), default=0)
    leading = [f for f in titles if may_be_title(f) and table.variety(f) >= 0.9 * most]
    return frozenset().union(*map(role_of, leading))


def _serves_others(table: Table, field: str, own: _Party, others: list[_Party]) -> bool:
    """What the values show of a detail whose header names no other party."""
    kind = table.kinds[field]
    if kind == "email":
        theirs = max((_share_in_emails(table, party, [field]) for party in others), default=0)
        if theirs > _share_in_emails(table, own, [field]) + 0.25:
            return True
    rows, variety = len(table.cells[field]), table.variety(field)
    is_second = kind in ("email", "phone") and len(table.having({kind})) > 1
    if is_second and rows >= _LONG_COLUMN and variety <= _STAFF_SHARE * min(rows, own.variety):
        return True
    twins = [one for one in table.having({kind}) if one != field and is_anonymous(field)]
    return any(_follows(table, field, twin, own, other) for twin in twins for other in others)


def _follows(table: Table, field: str, twin: str, own: _Party, other: _Party) -> bool:
    """Two fields that part just where two names do are the two parties'. Is this the other's?"""
    differing, ours, theirs = _rows_that_differ(other, own), table.cells[field], table.cells[twin]
    both = ours.keys() & theirs.keys()
    parted = {row for row in both if ours[row] != theirs[row]}
    if not 0 < len(parted) < 0.8 * len(both):
        return False
    if len(parted & differing) < 0.7 * len(parted | (differing & both)):
        return False
    again = table.fellows(own.fields[-1])
    changes = {
        one: (table.agreements(one, again).count(False), table.fields.index(one))
        for one in (field, twin)
    }
    return changes[field] > changes[twin]
