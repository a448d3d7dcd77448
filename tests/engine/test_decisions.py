import random
import struct

import numpy as np
import orjson
import pytest
from engine_helpers import apart, groups, resolver_with, together
from file_helpers import made_up_people
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from stream_er.errors import ConflictError, InputError, NotFoundError
from stream_er.ingest.judgements import read_decision
from stream_er.records import Undo


def copies(*sizes):
    """So many records of each person, a little unlike. Ids are PERSON-COPY."""
    people = sorted((p for p in made_up_people(len(sizes)) if p["email"]), key=lambda p: p["id"])
    slips = [{}, {"email": ""}, {"zip": ""}, {"street": ""}, {"zip": "", "street": ""}]
    return [
        person | {"id": f"{k}-{n}"} | slips[n % len(slips)]
        for k, (person, size) in enumerate(zip(people, sizes, strict=True))
        for n in range(size)
    ]


def keys(*ids):
    return [f"default/{one}" for one in ids]


def of_person(person, start, end):
    return [f"{person}-{n}" for n in range(start, end)]


def entities(resolver):
    found = {}
    for block in resolver.assignments():
        for key, entity in zip(
            resolver.engine.records.keys(block.numbers), block.entity.tolist(), strict=True
        ):
            found.setdefault(entity, set()).add(key)
    return found


def shake(resolver):
    """Take every entity apart, and have the model learn and place each record again."""
    numbers = resolver.engine.records.numbers()
    resolver.engine.sampler.part(numbers)
    resolver.engine.place(numbers)
    resolver._reviser.revise(1 << 30)
    resolver.settle()


class Topics:
    """What a consumer of the two output topics would hold."""

    def __init__(self, resolver):
        self.assigned, self.events = {}, {}
        for changes in resolver.snapshot():
            self.follow(resolver, changes)

    def follow(self, resolver, changes):
        assert not changes.refused
        for key, value in resolver.assignment_messages(changes):
            self.assigned[key.decode()] = orjson.loads(value)["entity"]
        for key, value in resolver.entity_messages(changes):
            event, earlier = orjson.loads(value), self.events.get(int(key))
            assert earlier is None or event["version"] == earlier["version"] + 1
            self.events[int(key)] = event

    def agree_with(self, found):
        listed = {k: {*e["members"]} for k, e in self.events.items() if e["change"] != "merged"}
        assigned = {key: str(entity) for entity, members in found.items() for key in members}
        return listed == found and self.assigned == assigned


CROWD = copies(40, 9, 5, 3, 2, 2, 1, 1)


def draw_decision(chance, found):
    """A decision, and the entities that it asks for."""
    parts = sorted(map(sorted, found.values()))
    action = chance.choice(["join", "split", "split", "apart"] if len(parts) > 1 else ["split"])
    if action == "split":
        whole = chance.choice([part for part in parts if len(part) > 1])
        named = chance.sample(whole, chance.randrange(1, len(whole)))
        gone, made = [whole], [named, {*whole} - {*named}]
    else:
        gone = chance.sample(parts, 2)
        named = [chance.choice(part) for part in gone]
        made = [gone[0] + gone[1]] if action == "join" else gone
    expected = {frozenset(part) for part in parts if part not in gone} | {*map(frozenset, made)}
    return read_decision({action: named, "overrule": True}), expected


@settings(max_examples=15, phases=[Phase.generate])
@given(st.integers(0, 1 << 30))
def test_entities_are_as_asked_and_stay_so_and_each_undo_gives_back_members_and_ids(
    tmp_path_factory, seed
):
    chance, state, history = random.Random(seed), tmp_path_factory.mktemp("state"), []
    with resolver_with(CROWD, state) as resolver:
        topics = Topics(resolver)
        for _ in range(10):
            before = entities(resolver)
            if history and chance.random() < 0.3:
                decision, expected = history.pop()
                topics.follow(resolver, resolver.apply([], [Undo(decision.id)]))
                assert entities(resolver) == expected
            else:
                decision, expected = draw_decision(chance, before)
                changes = resolver.apply([], [decision])
                if changes.refused:
                    assert "decided already" in str(changes.refused[0][1])
                    continue
                topics.follow(resolver, changes)
                history.append((decision, before))
                assert {*map(frozenset, entities(resolver).values())} == expected
            assert topics.agree_with(entities(resolver))
        decided = entities(resolver)
    with resolver_with(CROWD, state) as resolver:  # a restart, and the same input again
        assert entities(resolver) == decided
        resolver.add(made_up_people(30, seed=1), "later")
        shake(resolver)
        resolver.remove("later", *(row["id"] for row in made_up_people(30, seed=1)))
        assert entities(resolver) == decided
        for decision, expected in reversed(history):
            resolver.undo(decision.id)
            assert entities(resolver) == expected
        assert not len(resolver.engine.model.constraints.groups)


@settings(max_examples=15, phases=[Phase.generate])
@given(st.integers(0, 1 << 30))
def test_decisions_can_be_undone_in_any_order(tmp_path_factory, seed):
    chance, state, made = random.Random(seed), tmp_path_factory.mktemp("state"), []
    with resolver_with(CROWD, state) as resolver:
        topics = Topics(resolver)
        for _ in range(8):
            decision, _ = draw_decision(chance, entities(resolver))
            if not (changes := resolver.apply([], [decision])).refused:
                topics.follow(resolver, changes)
                made.append(decision)
        *earlier, last = made
        for decision in chance.sample(earlier, len(earlier) // 2):
            topics.follow(resolver, resolver.apply([], [Undo(decision.id)]))
            assert topics.agree_with(entities(resolver))
            assert together(resolver, *map(str, last.records)) == (last.action != "apart")
        found, constraints = entities(resolver), resolver.engine.model.constraints
    with resolver_with(state=state) as resolver:
        assert entities(resolver) == found
        loaded = resolver.engine.model.constraints
        assert all(map(np.array_equal, loaded, constraints))


def test_thousands_of_records_are_split_joined_and_given_back(tmp_path):
    with resolver_with(copies(1300, 1200, 3), tmp_path) as resolver:
        before, chosen = entities(resolver), of_person(0, 100, 120)
        split = resolver.split(*keys(*chosen))
        join = resolver.join(*keys("0-0", "1-7"))
    with resolver_with(state=tmp_path) as resolver:
        shake(resolver)
        assert sorted(map(len, entities(resolver).values())) == [3, 20, 2480]
        assert frozenset(chosen) in groups(resolver)
        resolver.undo(join)
        resolver.undo(split)
        assert entities(resolver) == before


def test_undoing_a_join_keeps_what_was_decided_later_about_each_part():
    with resolver_with(copies(6, 4, 2, 2)) as resolver:
        ids = [resolver.entity_of("default", f"{person}-0") for person in (0, 1)]
        wrong = resolver.join(*keys("0-0", "1-0"))
        resolver.join(*keys("1-1", "2-0"))
        resolver.split(*keys("0-4", "0-5"), overrule=True)
        resolver.undo(wrong)
        expected = [of_person(0, 0, 4), ["0-4", "0-5"], of_person(1, 0, 4) + of_person(2, 0, 2)]
        assert groups(resolver) == {*map(frozenset, [*expected, of_person(3, 0, 2)])}
        assert [resolver.entity_of("default", f"{person}-0") for person in (0, 1)] == ids
        shake(resolver)
        assert groups(resolver) >= {*map(frozenset, expected)}


def test_a_split_across_a_judgement_must_overrule_it_and_the_undo_brings_it_back():
    with resolver_with(copies(3, 3)) as resolver:
        resolver.feedback(*keys("0-0", "1-0"), same=True)
        before = entities(resolver)
        with pytest.raises(ConflictError, match="earlier decision") as refusal:
            resolver.split(*keys("1-0"))
        assert entities(resolver) == before and len(refusal.value.decisions) == 1
        resolver.undo(resolver.split(*keys("1-0"), overrule=True))
        assert entities(resolver) == before
        shake(resolver)
        assert together(resolver, "0-0", "1-0")


def test_a_second_split_of_the_rest_asks_nothing():
    with resolver_with(copies(6)) as resolver:
        resolver.split(*keys("0-0"))
        resolver.split(*keys("0-1", "0-2"))
        assert sorted(map(len, groups(resolver))) == [1, 2, 3]


def test_keeping_two_records_of_one_entity_apart_gives_each_its_like():
    with resolver_with(copies(4, 3)) as resolver:
        resolver.join(*keys("0-0", "1-0"))
        before = entities(resolver)
        decision = resolver.keep_apart(*keys("0-1", "1-2"), overrule=True)
        shake(resolver)
        assert groups(resolver) == {frozenset(of_person(0, 0, 4)), frozenset(of_person(1, 0, 3))}
        resolver.undo(decision)
        assert entities(resolver) == before


def test_an_undo_outlives_deletes_and_leaves_changed_records_to_the_score(tmp_path):
    rows = copies(5, 4)
    with resolver_with(rows, tmp_path) as resolver:
        ids = [resolver.entity_of("default", f"{person}-1") for person in (0, 1)]
        join = resolver.join(*keys("0-0", "1-0"))
        resolver.remove("default", "0-0", "1-0")
    with resolver_with(state=tmp_path) as resolver:  # where the two numbers are free again
        resolver.add([rows[-1] | {"id": "new"}, rows[-1] | {"id": "0-4"}])
        assert len(groups(resolver)) == 1
        resolver.undo(join)
        assert groups(resolver) == {
            frozenset(of_person(0, 1, 4)),
            frozenset([*of_person(1, 1, 4), "new", "0-4"]),
        }
        assert [resolver.entity_of("default", f"{person}-1") for person in (0, 1)] == ids


def test_no_decision_joins_what_a_separating_field_keeps_apart():
    rows = [row | {"tenant": "a"} for row in copies(2, 2)]
    with resolver_with(rows, separate_by="tenant") as resolver:
        resolver.join(*keys("0-0", "1-0"))
        resolver.add(rows[0] | {"tenant": "b"})
        assert apart(resolver, "0-0", "0-1") and together(resolver, "0-1", "1-0", "1-1")
        with pytest.raises(ConflictError, match="tenant"):
            resolver.join(*keys("0-0", "0-1"))


def test_a_judgement_of_a_pair_may_replace_itself_and_tie_any_number_of_records():
    with resolver_with(copies(*[1] * 60)) as resolver:
        for same in (True, False, True):
            resolver.feedback(*keys("0-0", "1-0"), same=same)
            assert together(resolver, "0-0", "1-0") == same
        for person in range(2, 60):
            resolver.feedback(*keys(f"{person - 1}-0", f"{person}-0"), same=True)
        assert len(groups(resolver)) == 1


@pytest.mark.parametrize(
    ("method", "named", "error", "cause"),
    [
        ("split", keys("0-0", "1-0"), ConflictError, "not in one entity"),
        ("split", keys("0-0", "0-1"), ConflictError, "whole entity already"),
        ("split", keys("0-0", "9-9"), NotFoundError, "no record default/9-9"),
        ("split", [], InputError, "length >= 1"),
        ("join", keys("0-0", "0-0"), InputError, "same record twice"),
        ("join", ["0-0", "1-0"], InputError, "SOURCE/ID"),
        ("undo", ["nothing"], NotFoundError, "no decision nothing"),
    ],
)
def test_a_refused_decision_changes_nothing(method, named, error, cause):
    with resolver_with(copies(2, 2)) as resolver:
        before = entities(resolver)
        with pytest.raises(error, match=cause):
            getattr(resolver, method)(*named)
        assert entities(resolver) == before and not resolver.engine.judgements.rulings


def test_judgements_stored_in_format_1_hold_and_can_be_undone(tmp_path):
    with resolver_with(copies(2, 2), tmp_path) as resolver:
        for pair, verdict in (((0, 1), b"different"), ((1, 2), b"same")):
            resolver.store.put(b"judgements/" + struct.pack(">2I", *pair), verdict)
        resolver.commit()
    with resolver_with(state=tmp_path) as resolver:
        assert apart(resolver, "0-0", "0-1") and together(resolver, "0-1", "1-0")
        same, different = resolver.decisions()
        assert (same["action"], same["time"], different["action"]) == ("same", None, "different")
        resolver.undo(same["id"])
    with resolver_with(state=tmp_path) as resolver:
        assert [one["id"] for one in resolver.decisions()] == [different["id"]]
        assert apart(resolver, "0-0", "0-1", "1-0")
