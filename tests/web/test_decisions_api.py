"""Joins, splits and undos over HTTP."""

import time

from review_cases import PEOPLE


def decide(api, **body):
    return api.post("/v1/decisions", json=body)


def sizes(reply):
    return [entity["size"] for entity in reply.json()["entities"]]


def test_decisions_are_listed_with_their_times_and_any_can_be_undone(api):
    ids, began = [api.entity_of(key) for key in ("crm/q1", "crm/m1")], time.time()
    join = decide(api, join=["crm/q2", "crm/m2"])
    assert sizes(join) == [5]
    assert sizes(decide(api, apart=["crm/z1", "crm/n1"])) == [1, 1]
    api.post("/v1/feedback", json={"a": "crm/d1", "b": "crm/z1", "same": False})
    api.delete("/v1/records/crm/q2")

    listed = api.get("/v1/decisions").json()["decisions"]
    assert [one["action"] for one in listed] == ["different", "apart", "join"]
    assert all(began <= one["time"] <= time.time() for one in listed)
    assert [side["records"] for side in listed[2]["sides"]] == [
        ["crm/q1", "crm/q3"],
        ["crm/m2", "crm/m1"],
    ]
    assert api.get("/v1/decisions?offset=1&limit=1").json() == {"size": 3, "decisions": listed[1:2]}
    assert api.get(f"/v1/decisions?entity={ids[0]}").json()["decisions"] == listed[2:]

    undone = decide(api, undo=join.json()["id"]).json()
    assert [(e["id"], e["size"]) for e in undone["entities"]] == [(ids[0], 2), (ids[1], 2)]
    assert api.get(f"/v1/entities/{ids[1]}").json()["id"] == ids[1]
    assert decide(api, undo=join.json()["id"]).status_code == 404
    assert decide(api, undo=listed[0]["id"]).json()["applied"]
    assert api.get("/v1/decisions").json()["decisions"] == listed[1:2]


def test_a_conflict_names_the_earlier_decision_which_can_be_overruled(api):
    pair = ["crm/n1", "crm/m1"]
    first = decide(api, apart=pair).json()["id"]
    for again in (decide(api, join=["crm/n1", "crm/m2"]), decide(api, apart=pair)):
        assert (again.status_code, again.json()["decisions"]) == (409, [first])
    second = decide(api, join=pair, overrule=True)
    assert sizes(second) == [3] and api.get(f"/v1/decisions/{first}").json()["overruled"]
    decide(api, undo=second.json()["id"])
    assert not api.get(f"/v1/decisions/{first}").json()["overruled"]


def test_a_retry_under_the_same_id_is_harmless_and_another_use_of_the_id_is_refused(api):
    replies = [decide(api, split=["crm/q1"], id="mine") for _ in range(2)]
    assert [*map(sizes, replies)] == [[1, 2]] * 2
    assert decide(api, split=["crm/m1"], id="mine").status_code == 409
    assert api.get("/v1/decisions").json()["size"] == 1


def test_a_wrong_decision_is_refused_whole(api):
    for body, status in [
        ({"split": ["crm/q1", "crm/gone"]}, 404),
        ({"split": ["crm/q1", "crm/m1"]}, 409),
        ({"split": ["crm/q1"], "join": ["crm/q1", "crm/m1"]}, 400),
        ({"split": ["crm/q1"], "id": "pair-0-1-2"}, 400),
        ({}, 400),
    ]:
        assert decide(api, **body).status_code == status, body
    assert api.entity_of("crm/q1") == api.entity_of("crm/q2")
    assert api.get("/v1/decisions").json()["size"] == 0


def test_members_are_filtered_and_found_by_key(api):
    copies = [PEOPLE[0] | {"id": f"c{k}", "note": "Ünique" * (k % 10 == 9)} for k in range(50)]
    api.post("/v1/records/crm", json=copies)
    members = f"/v1/entities/{api.entity_of('crm/q1')}/members"
    found = api.get(members, params={"filter": "üNIQUE olivia", "limit": 2, "offset": 2}).json()
    assert (found["size"], found["matching"], len(found["keys"])) == (53, 5, 5)
    assert [(one["id"], one["place"]) for one in found["records"]] == [("c29", 33), ("c39", 43)]
    found = api.get(members, params={"record": "crm/c45"}).json()
    assert found["offset"] == 40 and "c45" in [one["id"] for one in found["records"]]
