"""The HTTP API of two workers that share the shards."""

import requests
from review_cases import PEOPLE
from rig.processes import until

from stream_er.web.access import TOKEN_VARIABLE
from stream_er.worker.router import shard_for

TOKEN = "a-token-for-the-tests"
TENANTS = [next(t for t in "abcdefgh" if shard_for(t, 2) == shard) for shard in range(2)]


def test_either_worker_answers_for_every_shard(stream, people, spawn, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    workers = [spawn(name, "--shards=2", "--shard-key=tenant") for name in "ab"]
    until(lambda: [len(worker.shards()) for worker in workers] == [1, 1], "a shard each")
    for worker in workers:
        worker.wait_until_ready()
    session = requests.Session()
    session.trust_env, session.headers["Authorization"] = False, f"Bearer {TOKEN}"

    def ask(worker, method, path, body=None):
        return session.request(method, f"http://127.0.0.1:{worker.port}/v1/{path}", json=body)

    def judge(a, b, same):
        return ask(workers[1], "POST", "feedback?wait=30", {"a": a, "b": b, "same": same})

    rows = [{**one, "id": t + one["id"], "tenant": t} for t in TENANTS for one in PEOPLE]
    added = ask(workers[0], "POST", "records/crm?wait=30", rows).json()
    entity_of = {f"crm/{record['id']}": record["entity"] for record in added["records"]}
    assert added["applied"] and entity_of == stream.assignments()
    quills = [f"crm/{tenant}q1" for tenant in TENANTS]

    for worker in workers:
        for key in quills:
            assert ask(worker, "GET", f"records/{key}").json()["entity"] == entity_of[key]
            assert key in ask(worker, "GET", f"entities/{entity_of[key]}").json()["members"]
        matches = ask(worker, "POST", "search", {"name": "Olivia Quill"}).json()["matches"]
        assert {match["entity"] for match in matches[:2]} == {entity_of[key] for key in quills}
        assert sum(match["probability"] for match in matches) <= 1.0001
        assert ask(worker, "GET", "summary").json()["records"] == len(rows)
        assert ask(worker, "GET", "records/crm/gone").status_code == 404
        paths = ["notable", "review", "model?shard=0", "model?shard=1"]
        assert {ask(worker, "GET", path).status_code for path in paths} == {200}
        across = ask(worker, "GET", "explain?a={}&b={}".format(*quills)).json()
        assert across["reason"] == "different-shards"

    assert judge(*quills, True).status_code == 409
    pair = [f"crm/{TENANTS[0]}m{k}" for k in (1, 2)]
    judged = judge(*pair, False).json()
    assert judged["applied"] and len(set(judged["entities"])) == 2
    assert [stream.assignments()[key] for key in pair] == judged["entities"]
    assert ask(workers[0], "DELETE", f"records/{pair[0]}?wait=30").status_code == 200
    assert ask(workers[1], "GET", f"records/{pair[0]}").status_code == 404
    assert ask(workers[0], "DELETE", f"records/{pair[1]}?wait=0").status_code == 202
    too_large = {"id": "1", "note": "x" * 950_000}
    assert ask(workers[0], "POST", "records/crm", too_large).status_code == 400

    # While a shard has no owner, its records are unavailable. They are never said to be missing.
    workers[0].kill()
    statuses = set()

    def both_answer():
        now = {ask(workers[1], "GET", f"records/{key}").status_code for key in quills}
        statuses.update(now)
        return now == {200}

    until(both_answer, "the other worker to take over")
    assert statuses == {200, 503}
    assert stream.dead_letters() == []


def test_a_source_has_its_own_id_and_time_through_the_api(stream, people, spawn):
    own = ["--set=sources.crm.id=tenant,id", "--set=sources.crm.time=seen"]
    worker = spawn("a", "--id=number", *own).wait_until_ready()
    session, url = requests.Session(), f"http://127.0.0.1:{worker.port}/v1/records"
    session.trust_env = False
    rows = [{"tenant": tenant, "id": 1, "seen": "2020"} for tenant in ("a", "b:c")]
    assert session.post(f"{url}/crm?wait=30", json=rows).json()["applied"]
    assert session.post(f"{url}/web?wait=30", json={"number": 7, "name": "Ada"}).json()["applied"]
    assert stream.assignments().keys() == {"crm/a:1", "crm/b\\:c:1", "web/7"}
    assert session.get(f"{url}/crm/a:1").json()["time"] == 1577836800
