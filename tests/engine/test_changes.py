import orjson
import pytest
from engine_helpers import apart, groups, resolver_with, together
from file_helpers import made_up_people, true_groups
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er import StreamErError

BY_MAIL = {"id": "mail", "name": "Ada Quillfeather", "email": "adaq@example.com"}
BY_PHONE = {"id": "phone", "name": "Ada Brightwater", "phone": "+1 202 555 0142"}
BRIDGE = BY_MAIL | {"id": "both", "phone": BY_PHONE["phone"]}
PEOPLE = made_up_people(6)


def test_a_bridge_joins_two_entities_and_deleting_it_parts_them():
    with resolver_with([BY_MAIL, BY_PHONE]) as resolver:
        assert apart(resolver, "mail", "phone")
        assert resolver.add(BRIDGE).counts["merged"] == 1
        assert together(resolver, "mail", "phone", "both")
        assert resolver.remove("default", "both").counts["split"] == 1
        assert apart(resolver, "mail", "phone")


def test_a_second_run_keeps_the_ids_of_untouched_entities(tmp_path):
    first, later = made_up_people(80), made_up_people(80, seed=1)
    with resolver_with(first, tmp_path) as resolver:
        ids = {row["id"]: resolver.entity_of("default", row["id"]) for row in first}
        weights = resolver.engine.model.rivals
    with resolver_with(state=tmp_path) as resolver:
        assert (resolver.engine.model.rivals == weights).all()
        resolver.add(later, "later")
        resolver.settle()
        assert ids == {row["id"]: resolver.entity_of("default", row["id"]) for row in first}


def test_one_record_at_a_time_gives_the_entities_of_one_batch():
    people = made_up_people(60)
    with resolver_with() as resolver:
        for person in people:
            resolver.add(person)
        assert groups(resolver) == {*map(frozenset, true_groups(people))}


@settings(max_examples=20)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 24), st.integers(-3, 11)), max_size=25), max_size=5)
)
def test_the_messages_and_the_disk_agree_with_memory(tmp_path_factory, batches):
    state, assigned, versions = tmp_path_factory.mktemp("state"), {}, {}
    with resolver_with(state=state) as resolver:
        for batch in batches:
            rows = [PEOPLE[v] | {"id": str(k)} for k, v in batch if v >= 0]
            gone = [str(k) for k, v in batch if v < 0]
            for removing in (False, True):
                changes = resolver.remove("default", *gone) if removing else resolver.add(rows)
                assigned.update(resolver.assignment_messages(changes))
                for key, event in resolver.entity_messages(changes):
                    versions[key] = versions.get(key, 0) + 1
                    assert event is None or orjson.loads(event)["version"] == versions[key]
        entities = [*resolver.entities()]
    published = {k.decode(): orjson.loads(v)["entity"] for k, v in assigned.items() if v}
    assert published == {key: entity["id"] for entity in entities for key in entity["members"]}
    with resolver_with(state=state) as resolver:
        assert {key: resolver.entity_of(key) for key in published} == published
        assert len(resolver) == len(published)


def test_a_judgement_holds_against_the_score_until_it_is_withdrawn(tmp_path):
    with resolver_with(PEOPLE, tmp_path) as resolver:
        resolver.feedback("default/0-a", "default/0-b", same=False)
        resolver.feedback("default/1-a", "default/2-a", same=True)
        with pytest.raises(StreamErError, match="same record twice"):
            resolver.feedback("default/1-a", "default/1-a", same=True)
    with resolver_with(state=tmp_path) as resolver:
        resolver.add(made_up_people(20, seed=1), "later")
        assert apart(resolver, "0-a", "0-b")
        assert together(resolver, "1-a", "2-a")
        resolver.feedback("default/0-a", "default/0-b", same=None)
        resolver.feedback("default/1-a", "default/2-a", same=None)
        assert together(resolver, "0-a", "0-b")
        assert apart(resolver, "1-a", "2-a")


def test_a_judgement_trains_the_model_at_once():
    with resolver_with([BY_MAIL, BY_PHONE]) as resolver:
        before = resolver.engine.learner.correction.weights.copy()
        resolver.feedback("default/mail", "default/phone", same=True)
        assert (resolver.engine.learner.correction.weights > before).any()


def test_a_duplicate_free_source_has_one_record_in_each_entity():
    person = PEOPLE[0] | {"email": "someone@example.com"}
    sources = {
        "a": [person | {"id": "1"}, person | {"id": "2", "email": ""}],
        "b": [person | {"id": "1"}],
    }
    with resolver_with(sources, duplicate_free=["all"]) as resolver:
        assert groups(resolver) == {frozenset({"a/1", "b/1"}), frozenset({"a/2"})}


def test_sources_without_duplicates_are_noticed():
    people = made_up_people(150)
    sources = {side: [p for p in people if p["id"].endswith(side)] for side in "ab"}
    with resolver_with(sources) as resolver:
        assert max(resolver.engine.model.same_source[:2]) < -3
    with resolver_with({"a": people[:150], "b": people[150:]}) as resolver:
        assert min(resolver.engine.model.same_source[:2]) > -1


def test_focus_samples_an_entity_without_changing_a_settled_one():
    with resolver_with(PEOPLE) as resolver:
        changes = resolver.focus(["default/0-a"])
        assert (changes.work["placed"], changes.counts["split"]) == (2, 0)


def test_a_higher_threshold_joins_fewer():
    people = [
        {"first_name": p["first_name"], "last_name": p["last_name"]} for p in made_up_people(100)
    ]
    people = [p | {"first_name": p["first_name"][: 1 + k % 2 * 9]} for k, p in enumerate(people)]
    counts = []
    for threshold in (0.1, 0.5, 1 - 1e-9):
        with resolver_with(people, match={"threshold": threshold}) as resolver:
            counts.append(len(groups(resolver)))
    assert counts[0] <= counts[1] < counts[2]
