"""The routes, on one state folder."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from review_cases import PEOPLE

from stream_er import Resolver, Settings
from stream_er.errors import StateError
from stream_er.resolver import WORKER_KEY
from stream_er.web.server import MAX_BODY_BYTES


def test_a_record_is_added_found_replaced_and_deleted(api):
    added = api.post("/v1/records/web", json={**PEOPLE[0], "id": "7"}).json()
    entity = api.entity_of("crm/q1")
    assert added == {"applied": True, "records": [{"source": "web", "id": "7", "entity": entity}]}
    assert "web/7" in api.get(f"/v1/entities/{entity}").json()["members"]
    matches = api.post("/v1/search", json={"email": PEOPLE[0]["email"]}).json()["matches"]
    assert matches[0]["entity"] == entity

    api.post("/v1/records/web", json={"id": 7, "name": "Kasimir Voss", "price": 12.5})
    record = api.get("/v1/records/web/7").json()
    assert record["fields"] == {"name": "Kasimir Voss", "price": "12.5"}
    assert record["entity"] != entity
    assert [api.delete("/v1/records/web/7").status_code for _ in range(2)] == [200, 404]
    assert api.get("/v1/records/web/7").status_code == 404
    assert 'stream_er_changes_total{change="removed"} 1.0' in api.get("/metrics").text


@pytest.mark.parametrize("record_id", ["a/b", "http://example.org/x#1", "100%2F", "é {1}?\n"])
def test_any_id_can_be_addressed(api, record_id):
    api.post("/v1/records/web", json={"id": record_id, "name": "Kasimir Voss"})
    assert api.get(f"/v1/records/web/{quote(record_id, safe='')}").json()["id"] == record_id
    explanation = api.get("/v1/explain", params={"a": f"web/{record_id}", "b": "crm/q1"}).json()
    assert explanation["a"]["id"] == record_id


def test_a_judgement_merges_at_once_and_the_retired_id_leads_to_the_survivor(api):
    retired, survivor = api.entity_of("crm/z1"), api.entity_of("crm/n1")
    judged = api.post("/v1/feedback", json={"a": "crm/z1", "b": "crm/n1", "same": True}).json()
    assert judged["applied"] and len(set(judged["entities"])) == 1
    found = {api.get(f"/v1/entities/{one}").json()["id"] for one in (retired, survivor)}
    assert found == set(judged["entities"])


def test_a_contradicting_judgement_is_refused(api):
    for a, b in (("q1", "q2"), ("q2", "q3")):
        api.post("/v1/feedback", json={"a": f"crm/{a}", "b": f"crm/{b}", "same": True})
    reply = api.post("/v1/feedback", json={"a": "crm/q1", "b": "crm/q3", "same": False})
    assert reply.status_code == 409 and "withdraw" in reply.json()["error"]


def test_members_come_in_pages(api):
    path = f"/v1/entities/{api.entity_of('crm/q1')}/members"
    pages = [api.get(path, params={"offset": k, "limit": 2}).json() for k in (0, 2, 4)]
    assert [[one["id"] for one in page["records"]] for page in pages] == [["q1", "q2"], ["q3"], []]


def test_an_entity_is_given_as_of_a_date(serve):
    with Resolver(settings=Settings(time="seen")) as resolver:
        moved = {**PEOPLE[0], "id": "later", "street": "9 Mill Lane", "seen": "2020"}
        resolver.add([{**PEOPLE[0], "seen": "2010"}, moved], "crm")
        api = serve(resolver)
        path = f"/v1/entities/{api.entity_of('crm/q1')}"
        streets = [
            api.get(path + query).json()["fields"]["street"] for query in ("?as_of=2015", "")
        ]
    assert streets == ["12 Heron Walk", "9 Mill Lane"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/v1/nothing", None, 404, "no such route"),
        ("PUT", "/v1/search", b"{}", 405, "another method"),
        ("GET", "/v1/entities/99999", None, 404, "no entity 99999"),
        ("GET", "/v1/entities/1?as_of=soon", None, 400, "'soon' is not"),
        ("GET", "/v1/explain?a=crm/q1", None, 400, "'b' is missing"),
        ("GET", "/v1/explain?a=crm/q1&b=q2", None, 400, "SOURCE/ID"),
        ("GET", "/v1/explain?a=crm/q1&b=crm/gone", None, 404, "no record crm/gone"),
        ("GET", "/v1/review?limit=201", None, 400, "<= 200"),
        ("GET", "/v1/model?shard=1", None, 404, "no shard 1"),
        ("POST", "/v1/search", b"{", 400, "not valid JSON"),
        ("POST", "/v1/search", b"{}", 400, "at least one field"),
        ("POST", "/v1/search", b'{"name": "\xff"}', 400, "UTF-8"),
        ("POST", "/v1/search", b"[" * 100_000, 400, "deeper"),
        ("POST", "/v1/feedback", b'{"a": "crm/q1", "b": "crm/q2"}', 400, "same"),
        ("POST", "/v1/feedback", b'{"a": "crm/q1", "b": "x/y", "same": true}', 404, "x/y"),
        ("POST", "/v1/records/web", b'[{"id": "1"}, {"name": "B"}]', 400, "record 1 of the list"),
        ("POST", "/v1/records/a%2Fb", b'{"id": "1"}', 400, "cannot name a source"),
        ("POST", "/v1/records/web", b" " * (MAX_BODY_BYTES + 1), 413, "8 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_is_json_that_names_the_cause(api, method, path, body, status, cause):
    reply = api.request(method, path, data=body)
    assert reply.status_code == status and cause in reply.json()["error"]
    assert api.get("/v1/summary").json()["records"] == len(PEOPLE)


def test_the_limit_holds_for_a_compressed_body(api):
    body = gzip.compress(b" " * (2 * MAX_BODY_BYTES))
    reply = api.post("/v1/search", data=body, headers={"Content-Encoding": "gzip"})
    assert reply.status_code == 413


def test_an_empty_state_answers(serve):
    with Resolver() as resolver:
        api = serve(resolver)
        assert api.post("/v1/search", json={"name": "Ada"}).json() == {"matches": []}
        paths = ["/readyz", "/metrics", "/v1/summary", "/v1/notable", "/v1/model", "/v1/review"]
        assert {api.get(path).status_code for path in paths} == {200}


def test_readers_see_whole_batches(api):
    def write():
        for batch in range(10):
            rows = [{"id": f"{batch}-{k}", "name": f"Visitor {batch} {k}"} for k in range(50)]
            api.post("/v1/records/web", json=rows).raise_for_status()

    reader, seen = type(api)(api.url), set()
    with ThreadPoolExecutor(1) as pool, reader:
        writing = pool.submit(write)
        while not writing.done():
            seen.add(reader.get("/v1/summary").json()["records"])
        writing.result()
    assert {(count - len(PEOPLE)) % 50 for count in seen} == {0}


def test_a_batch_that_cannot_be_stored_is_never_seen(api, resolver, monkeypatch):
    def refuse():
        raise StateError("cannot write: no space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(resolver.store, "commit", refuse)
        reply = api.post("/v1/records/web", json={"id": "1", "name": "Kasimir Voss"})
    assert reply.status_code == 500 and "no space left" in reply.json()["error"]
    assert api.get("/v1/records/web/1").status_code == 404
    assert api.post("/v1/records/web", json={"id": "1", "name": "Kasimir Voss"}).ok


def test_a_workers_folder_is_read_only(serve, resolver):
    resolver.store.put(WORKER_KEY, b"{}")
    api = serve()
    assert api.delete("/v1/records/crm/q1").status_code == 409
    assert api.get("/v1/records/crm/q1").ok


def test_rows_are_matched_and_quality_and_relations_are_read(api):
    housemate = {
        "id": "h",
        "name": "Kasimir Voss",
        "born": "1990-01-01",
        "street": "7 Tanner Close",
    }
    api.post("/v1/records/web", json=housemate)
    results = api.post("/v1/match", json=[PEOPLE[3], housemate], params={"within": "crm"}).json()
    found = [[match["entity"] for match in row["matches"]] for row in results["results"]]
    assert found == [[api.entity_of("crm/m1")], []]
    (related,) = api.get(f"/v1/entities/{api.entity_of('web/h')}/related").json()["related"]
    assert related["shared"] == {"street": "7 Tanner Close"}
    precision = api.get("/v1/quality").json()["precision"]
    assert f'stream_er_estimated_precision{{shard="0"}} {precision}' in api.get("/metrics").text
