"""What the reader and the comparator of every kind must do."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from engine_helpers import resolver_with
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.kinds.layout import DIFFERENT, EQUAL, LEVEL, PARTIAL, SHARED
from stream_er.kinds.table import KINDS
from stream_er.model.pairs import describe


class Values(NamedTuple):
    value: str
    slip: str
    unrelated: str


VALUES = {
    "person": Values("Rosalind Quillfeather", "Rosalind Quilfeather", "Boris Oakenshaw"),
    "given": Values("Rosalind", "Rosalimd", "Hugo"),
    "family": Values("Quillfeather", "Quilfeather", "Oakenshaw"),
    "middle": Values("Rosalind", "Rosalimd", "Hugo"),
    "address": Values("124 Longmeadow Road", "142 Longmeadow Road", "870 Kiln Street"),
    "locality": Values("Wolverhampton", "Wolverhanpton", "Leeds"),
    "postcode": Values("48213", "48218", "90675"),
    "latitude": Values("53.8012", "53.8112", "-33.9249"),
    "longitude": Values("10.5491", "10.5591", "-118.2437"),
    "phone": Values("+1 202 555 0142", "+1 203 555 0142", "+44 7700 900877"),
    "email": Values("rosalind@example.com", "rosalimd@example.com", "hugo@post.example"),
    "identifier": Values("KX4821937", "KX4821637", "BT7750264"),
    "date": Values("1970-03-14", "1970-03-15", "1944-07-29"),
    "birth-date": Values("1970-03-14", "1970-03-15", "1944-07-29"),
    "gender": Values("female", "femsle", "man"),
    "category": Values("wholesale", "wholesake", "retail"),
    "number": Values("2046", "2048", "17"),
    "set": Values("oak; birch; rowan", "oak; birch; rowen", "granite; slate"),
    "organisation": Values("Larkfield Optical Works", "Larkfeld Optical Works", "Zumbo Dyes"),
    "text": Values("Folding garden bench", "Folding gardem bench", "Copper kettle"),
    "long-text": Values(
        "Seasoned larch planks joined with brass screws and finished in linseed oil",
        "Seasoned larch plamks joined with brass screws and finished in linseed oil",
        "Whistles loudly when water boils over any gas flame",
    ),
}
# A coordinate is compared only with the other beside it.
BESIDE = {"latitude": {"longitude": "10.5491"}, "longitude": {"latitude": "53.8012"}}
TOP = {"locality": PARTIAL, "postcode": PARTIAL}  # an address with no street is never EQUAL
ODD = [
    *("x" * 20_000, "9" * 5000, "ab 12, " * 3000, "a@b.c;" * 500),
    *("?!.,;:-()", "@", "+", "-.", "\t\n", "a\0b", "\u0301\u200b"),
    *("Иван Петров", "東京都 千代田区", "محمد ١٢٣", "🙂🙂", "\ufdfa" * 400),
]


def row_of(kind, value):
    return {"value": value.split("; ") if kind == "set" and "; " in value else value} | BESIDE.get(
        kind, {}
    )


def holding(kind, values):
    fields = {"value": {"kind": kind}} | {name: {"kind": name} for name in BESIDE.get(kind, ())}
    return resolver_with([row_of(kind, value) for value in values], fields=fields)


def compared(resolver, a, b):
    """The level and the shared information of each attribute that the two records compare in."""
    engine = resolver.engine
    numbers = (np.array([resolver._number("default", str(k))[0]]) for k in (a, b))
    pair = describe(engine.held.corpus, engine.model, *numbers)
    assert np.isfinite(pair.odds).all()
    return {
        int(attribute): tuple(pair.features[0, attribute, [LEVEL, SHARED]].tolist())
        for attribute in np.flatnonzero(~np.isnan(pair.evidence[0]))
    }


def level(resolver, a, b):
    """A whole name has two attributes, and gets their mean."""
    levels = [level for level, _ in compared(resolver, a, b).values()]
    return sum(levels) / len(levels)


def assert_sound_and_symmetric(resolver, a, b):
    there, back = compared(resolver, a, b), compared(resolver, b, a)
    assert there.keys() == back.keys()
    for attribute, (level, shared) in there.items():
        assert DIFFERENT <= level <= EQUAL and math.isfinite(shared)
        assert back[attribute] == pytest.approx((level, shared), abs=0.01)


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def resolver(kind):
    value, slip, unrelated = VALUES[kind]
    with holding(kind, [value, value, slip, unrelated, "", " ", *ODD]) as resolver:
        yield resolver


VALUE, COPY, SLIP, UNRELATED, EMPTY, SPACE, FIRST_ODD = range(7)


def test_equal_values_are_at_the_top(resolver, kind):
    assert level(resolver, VALUE, COPY) == pytest.approx(TOP.get(kind, EQUAL))


def test_unrelated_values_are_at_the_bottom(resolver):
    assert level(resolver, VALUE, UNRELATED) == DIFFERENT


def test_a_slip_lies_between(resolver):
    """A slip in the long name of a town keeps the level, and only shares less information."""
    equal, slip = (compared(resolver, VALUE, other) for other in (COPY, SLIP))
    assert all(slip[name][0] > DIFFERENT and slip[name] <= equal[name] for name in equal)
    assert slip != equal


def test_a_blank_is_not_compared(resolver):
    for pair in (VALUE, EMPTY), (SPACE, VALUE), (EMPTY, SPACE):
        assert not compared(resolver, *pair)


def test_any_two_values_compare_alike_both_ways(resolver):
    for a in range(FIRST_ODD + len(ODD)):
        for b in range(a):
            assert_sound_and_symmetric(resolver, a, b)


def test_odd_values_are_kept_whole_and_join_no_real_one(resolver, kind):
    for k, value in enumerate(ODD, FIRST_ODD):
        if value.strip():
            assert resolver.fields_of("default", str(k))["value"] == row_of(kind, value)["value"]
        assert resolver.entity_of("default", str(k)) != resolver.entity_of("default", str(VALUE))


@settings(max_examples=8)
@given(data=st.data())
def test_any_edits_of_a_value_compare_alike_both_ways(resolver, kind, data):
    value = VALUES[kind].value
    places = st.integers(0, len(value))
    edits = st.builds(lambda i, new, j: value[:i] + new + value[j:], places, st.text(), places)
    values = data.draw(st.lists(edits, min_size=3, max_size=3))
    resolver.add([{"id": f"edit{k}"} | row_of(kind, text) for k, text in enumerate(values)])
    for a, b in ("edit0", "edit1"), ("edit1", "edit2"), *((VALUE, f"edit{k}") for k in range(3)):
        assert_sound_and_symmetric(resolver, a, b)
