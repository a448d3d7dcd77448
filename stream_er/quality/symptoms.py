"""What looks wrong in a result, each with examples and the setting that would mend it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, TypedDict

import numpy as np

from stream_er.engine.parts import Engine
from stream_er.inspection.unused import unused_settings
from stream_er.quality.contradictions import PERSONAL_NAMES, Agreement, JoinedPairs
from stream_er.quality.sampling import Sample
from stream_er.runtime.kernels import Array

Code = Literal[
    "group-as-entity",
    "two-values",
    "equal-rows-apart",
    "mixed-kinds",
    "unlinked-source",
    "rule-filler",
    "unused-setting",
]

_EXAMPLES = 3
_LEAST_CASES = 5
_MIXED_NAMES, _TWO_VALUES, _EQUAL_APART = 0.2, 0.15, 0.05  # shares from which each is a symptom
_SHARED_BY_GROUP = 0.7
_LEAST_SOURCE = 20  # records
_SOURCES_NAMED = 5
# The kinds whose values can never equal each other's. Codes and categories may be anything.
_FAMILIES = {
    **dict.fromkeys(("date", "birth-date"), "dates"),
    **dict.fromkeys(("number", "latitude", "longitude"), "numbers"),
    **dict.fromkeys((*PERSONAL_NAMES, "organisation", "address", "locality", "long-text"), "words"),
    "phone": "phone numbers",
    "email": "e-mail addresses",
}


class Example(TypedDict):
    records: list[str]
    values: list[str]


class Symptom(TypedDict):
    code: Code
    message: str
    fix: str
    examples: list[Example]


def symptoms(engine: Engine, sample: Sample) -> tuple[list[Symptom], float]:
    """And the share of joined pairs that their names show to be wrong, if that is a symptom."""
    pairs = JoinedPairs(engine, sample)
    label, seen = _likest_name(pairs)
    mixed = _share(seen) if _share(seen) >= _MIXED_NAMES else 0.0
    found = [
        *([_group_as_entity(engine, pairs, label, seen)] if mixed else []),
        *_two_values(engine, pairs),
        *_equal_rows_apart(engine, sample.records),
        *_mixed_kinds(pairs),
        *_unlinked_sources(engine),
        *_filler_in_rules(engine),
        *_unused_settings(engine),
    ]
    return found, mixed


def _unused_settings(engine: Engine) -> Iterator[Symptom]:
    for unused in unused_settings(engine.catalog, engine.settings):
        message, fix = unused.message[0].upper() + unused.message[1:], f"Correct {unused.setting}."
        yield Symptom(code="unused-setting", message=message, fix=fix, examples=[])


def _share(seen: Agreement) -> float:
    return len(seen.unlike) / len(seen.compared) if len(seen.unlike) >= _LEAST_CASES else 0.0


def _examples(engine: Engine, pairs: JoinedPairs, label: str, places: list[int]) -> list[Example]:
    return [
        Example(
            records=engine.records.keys(np.array([pairs.a[k], pairs.b[k]])),
            values=pairs.values(k, label),
        )
        for k in places[:_EXAMPLES]
    ]


def _likest_name(pairs: JoinedPairs) -> tuple[str, Agreement]:
    """Of the fields that name an entity, the one that differs least. Another may be a contact's."""
    for kinds in (("person", "given"), ("family",), ("organisation",)):  # family names change
        names = {name: pairs.agreement(name) for name, kind in pairs.kinds.items() if kind in kinds}
        if usual := [name for name in names if 3 * len(names[name].compared) > len(pairs.a)]:
            label = min(usual, key=lambda name: _share(names[name]))
            return label, names[label]
    return "", Agreement([], set(), [])


def _group_as_entity(engine: Engine, pairs: JoinedPairs, label: str, seen: Agreement) -> Symptom:
    places = seen.unlike
    shared = [
        other
        for other, kind in reversed(pairs.kinds.items())
        if kind not in ("ignore", "category", "gender")
        and len(pairs.agreement(other).alike.intersection(places)) >= _SHARED_BY_GROUP * len(places)
    ]
    message = f"{_share(seen):.0%} of the joined pairs have two different names in {label}."
    if shared:
        message += f" They share {', '.join(shared)}, so a group is taken for one entity."
    doubted = {
        field.name: f"fields.{field.name}.kind is {field.kind}, but its values look like {kind}"
        for source, field in pairs.fields
        if engine.catalog.settings_of(source, field.name).kind
        and (kind := pairs.apparent_kind(source, field)) != field.kind
    }
    if doubted:
        fix = f"{'; '.join(doubted.values())}. Leave that out, or correct it."
    elif engine.settings.only or engine.settings.rules.same:
        fix = f"Add {label} to `only`." if engine.settings.only else "Check `rules.same`."
    elif shared:
        fix = f"Set fields.{shared[0]}.kind=ignore, or raise match.threshold."
    else:
        fix = "Raise match.threshold, or answer `stream-er questions`."
    return Symptom(
        code="group-as-entity",
        message=message,
        fix=fix,
        examples=_examples(engine, pairs, label, places),
    )


def _two_values(engine: Engine, pairs: JoinedPairs) -> Iterator[Symptom]:
    for label in (n for n, kind in pairs.kinds.items() if kind in ("identifier", "birth-date")):
        seen = pairs.agreement(label)
        # A code that seldom agrees numbers the rows, and not the entities.
        lasts = pairs.kinds[label] == "birth-date" or 3 * len(seen.alike) > len(seen.compared)
        if lasts and (share := _share(seen)) >= _TWO_VALUES:
            yield Symptom(
                code="two-values",
                message=f"{share:.0%} of the joined pairs have two values of {label}.",
                fix=f"If an entity has only one, set rules.different={label}.",
                examples=_examples(engine, pairs, label, seen.unlike),
            )


def _equal_rows_apart(engine: Engine, sampled: Array) -> Iterator[Symptom]:
    records, numbers = engine.held.corpus.records, engine.records.numbers()
    sampled = sampled[(records["count"][sampled] > 0) & (records["mention"][sampled] == 0)]
    if not len(sampled):
        return
    # Any one record that has the same tokens will do, so a table that keeps the last is enough.
    twins = np.zeros(1 << (4 * len(numbers)).bit_length(), np.int32)
    twins[records["digest"][numbers] & len(twins) - 1] = numbers
    others = twins[records["digest"][sampled] & len(twins) - 1]
    ours, theirs = records[sampled], records[others]
    free = np.array([*map(engine.settings.is_duplicate_free, engine.catalog.numbers)])
    apart = (ours["digest"] == theirs["digest"]) & (ours["realm"] == theirs["realm"])
    apart &= engine.entity_ids(sampled) != engine.entity_ids(others)
    apart &= ~(free[ours["source"]] | free[theirs["source"]])
    cases = [
        (a, b)
        for a, b in zip(sampled[apart].tolist(), others[apart].tolist(), strict=True)
        if engine.judgements.of(a, b) is None and engine.rules.between(a, b) is None
    ]
    if len(cases) >= max(_LEAST_CASES, _EQUAL_APART * len(sampled)):
        yield Symptom(
            code="equal-rows-apart",
            message=f"{len(cases) / len(sampled):.0%} of the records are apart from an equal one.",
            fix="If those are duplicates, lower match.threshold, or name their key in rules.same.",
            examples=[
                Example(records=engine.records.keys(np.array(case)), values=[])
                for case in cases[:_EXAMPLES]
            ],
        )


def _mixed_kinds(pairs: JoinedPairs) -> Iterator[Symptom]:
    labelled = defaultdict(list)
    for source, field in pairs.fields:
        if field.kind != "ignore" and not field.of_mention:
            labelled[field.label].append((source, field))
    for label, fields in labelled.items():
        named = {field.name: (source, field) for source, field in fields}
        held = {
            _FAMILIES.get(pairs.apparent_kind(source, field)): f"{source}/{field.name}"
            for source, field in (named.values() if len(named) > 1 else ())
        }
        if len(said := [f"{name} holds {family}" for family, name in held.items() if family]) > 1:
            odd = [name for family, name in held.items() if family][-1]
            yield Symptom(
                code="mixed-kinds",
                message=f"Fields are compared as {label}, but {' and '.join(said)}.",
                fix=f"Give fields.{odd}.label a name of its own.",
                examples=[],
            )


def _unlinked_sources(engine: Engine) -> Iterator[Symptom]:
    sources, state = engine.catalog.sources, engine.sampler.state
    if len(sources) < 2:
        return
    numbers = engine.records.numbers()
    own = engine.records.directory.sources(numbers)
    heads = engine.records.directory.sources(
        state.clusters["head"][state.nodes["cluster"][numbers]]
    )
    unlinked = np.bincount(own, minlength=len(sources)) >= _LEAST_SOURCE
    if unlinked.sum() < 2:
        return
    unlinked[own[own != heads]] = unlinked[heads[own != heads]] = False
    if names := [sources[k].name for k in np.flatnonzero(unlinked).tolist()]:
        listed = ", ".join(names[:_SOURCES_NAMED]) + ", ..." * (len(names) > _SOURCES_NAMED)
        yield Symptom(
            code="unlinked-source",
            message=f"No record of {listed} is joined to one of another source.",
            fix="If some should be, check the labels in `stream-er settings`, or give a --mapping.",
            examples=[],
        )


def _filler_in_rules(engine: Engine) -> Iterator[Symptom]:
    for rule in (rule for rule in engine.rules.rules if rule.filler):
        holders = [rule.holders_of([key])[1] for key in sorted(rule.filler)[:_EXAMPLES]]
        yield Symptom(
            code="rule-filler",
            message=f"The rule on {rule.name} ignores {len(rule.filler):,} of its values, "
            "which many strangers share.",
            fix="Blank those values in the source or, if their holders are one entity, join them.",
            examples=[
                Example(records=engine.records.keys(some[:2]), values=[]) for some in holders
            ],
        )
