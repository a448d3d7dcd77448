"""Which mentions of one document mean the same, said by giving them one fullest form."""

import re
from collections import defaultdict
from collections.abc import Iterable

from stream_er.documents.document import Span
from stream_er.documents.forms import Name, parse_name, plain_form, shortens
from stream_er.kinds.layout import COMMON_NOUN
from stream_er.words import given_names, word_lines

MOST_RIVALS = 200  # a word that more names than this share leads to none of them
FARTHEST_ANTECEDENT = 12  # in mentions

_HE, _SHE, _THEY, _IT, _RELATIVE = range(5)
_PRONOUNS = {word: kind for kind, line in enumerate(word_lines("pronouns")) for word in line}
_ALIAS = re.compile(
    r"\s*[,(]?\s*(?:(?:(?:also|better|formerly|otherwise|now) )?known as|a\.?k\.?a\.?|alias"
    r"|nicknamed|formerly|née|doing business as|trading as)\s+(?:the )?[\"“‘']?"
)
_AFTER_VOWEL, _AFTER_CONSONANT = ("n", "ns", "an", "ans"), ("i", "is", "er", "ers", "ian", "ians")
_BESIDE = re.compile(r"\s*,?\s*")
_APPOSITION = re.compile(r"\s*,\s*(?:\d\d\s*,\s*)?(?:an?|the)\s+(?:[\w'’-]+\s+){0,4}")


def fullest_forms(text: str, spans: list[Span]) -> list[str]:
    cased = not text.islower()
    forms = [plain_form(text[start:end], cased) for start, end in spans]
    forms = _uncapitalised(_family_names_kept(text, spans, forms))
    longer = _longer_forms(forms) | _homelands(forms)
    forms = [longer.get(form, form) for form in forms]
    same = _stated(text, spans, forms)
    forms = [same.get(form, form) for form in forms]
    for k, form in enumerate(forms):
        if form in _PRONOUNS:
            forms[k] = _antecedent(text, spans, forms, k) or form
    return forms


def _family_names_kept(text: str, spans: list[Span], forms: list[str]) -> list[str]:
    """Beside Ann Welsh, `Welsh` is not Wales."""
    families = {form.rpartition(" ")[2] for form in forms if _is_person(parse_name(form))}
    written = (text[start:end] for start, end in spans)
    return [word if word in families else form for word, form in zip(written, forms, strict=True)]


def _uncapitalised(forms: list[str]) -> list[str]:
    """A headline or the start of a sentence gives capitals to nouns that elsewhere have none."""
    nouns = {form.rpartition(" ")[2]: form for form in forms if form.startswith(COMMON_NOUN)}
    return [nouns.get(form.lower(), form) for form in forms] if nouns else forms


def _fullness(text: str) -> tuple[int, int, bool, bool]:
    words = parse_name(text).words
    return len(words), sum(map(len, words)), "," not in text, not text.isupper()


def _longer_forms(forms: Iterable[str]) -> dict[str, str]:
    """For each form that can be short for just one other, that other."""
    names = {form: name for form in forms if (name := parse_name(form)).words}
    holders: defaultdict[str, list[str]] = defaultdict(list)  # by word and by acronym
    found = {}
    for form in sorted(names, key=_fullness, reverse=True):
        name = names[form]
        rivals = min((holders[word] for word in name.words if len(word) > 1), key=len, default=[])
        if len(rivals) > MOST_RIVALS:
            continue
        longer = [other for other in rivals if _leads_to(name, names[other])]
        if len(longer) == 1:
            found[form] = longer[0]
        elif not longer:
            for key in {*name.words, *name.initials}:
                holders[key].append(form)
    return found


def _homelands(forms: list[str]) -> dict[str, str]:
    """`Londoners` for `London`, where both are mentioned."""
    names = {form for form in forms if len(form) > 4 and form[0].isupper()}
    return {
        name + ending: name
        for name in sorted(names)
        for ending in (_AFTER_VOWEL if name[-1] in "aeo" else _AFTER_CONSONANT)
        if name + ending in names and name.partition(" ")[0].lower() not in given_names()
    }


def _leads_to(short: Name, full: Name) -> bool:
    if short.proper != full.proper or not (short.proper or short.words[-1] == full.words[-1]):
        return False
    return shortens(short, full)


def _stated(text: str, spans: list[Span], forms: list[str]) -> dict[str, str]:
    """What the text itself equates: an alias, or a description that stands beside a name."""
    same: dict[str, str] = {}
    for k in range(1, len(spans)):
        gap, left, right = (spans[k - 1][1], spans[k][0]), forms[k - 1], forms[k]
        if not 0 < gap[1] - gap[0] < 60 or left == right:
            continue
        one, other = parse_name(left), parse_name(right)
        if one.proper and other.proper:
            if _ALIAS.fullmatch(text, *gap):
                same.setdefault(right, same.get(left, left))
        elif one.proper and _is_role(right) and _APPOSITION.fullmatch(text, *gap):
            same.setdefault(right, left)
    return same


def _is_role(form: str) -> bool:
    return form.startswith(COMMON_NOUN) and not form.endswith(("s", "day"))


def _is_person(name: Name) -> bool:
    return name.personal and len(name.words) > 1


def _antecedent(text: str, spans: list[Span], forms: list[str], place: int) -> str | None:
    kind = _PRONOUNS[forms[place]]
    if kind == _RELATIVE:
        beside = place and _BESIDE.fullmatch(text, spans[place - 1][1], spans[place][0])
        return forms[place - 1] if beside else None
    if kind not in (_HE, _SHE):
        return None
    for k in reversed(range(max(place - FARTHEST_ANTECEDENT, 0), place)):
        start, end = spans[k]
        written = text[start:end]
        if _PRONOUNS.get(written.lower()) == kind:
            return forms[k]
        if _is_person(parse_name(forms[k])) and not written[0].islower():
            return forms[k]
    return None
