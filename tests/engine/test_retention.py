from engine_helpers import resolver_with
from file_helpers import made_up_people

DAY = 86_400


def test_small_runs_delete_what_has_expired(tmp_path):
    people, settings = made_up_people(300), {"time": "at", "retention": 10.0 * DAY}
    resolver_with([p | {"at": 1e9} for p in people[:550]], tmp_path, **settings).close()
    for start in range(550, 570, 4):  # each run changes under 1% of the state
        late = [p | {"at": 1e9 + 30 * DAY} for p in people[start : start + 4]]
        with resolver_with(late, tmp_path, **settings) as resolver:
            size = len(resolver)
    assert size == 20
