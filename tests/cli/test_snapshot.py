"""Next week's export."""

import pytest
from file_helpers import made_up_people, run, save, table, write

PEOPLE = made_up_people(100)


@pytest.fixture
def resolve(tmp_path):
    """Resolves a file into a state that holds last week's, and another source."""

    def resolve(path, *options, status=0):
        result = run("resolve", path, "--state", tmp_path / "state", *options, status=status)
        rows = table(result.stdout)
        assert sum(row["source"] == "other" for row in rows) == 1
        return {r["id"]: r["entity"] for r in rows if r["source"] == "people"}, result.stderr

    resolve(write(tmp_path / "other.csv", "id,colour\n1,red\n"))
    resolve.first = resolve(save(tmp_path / "people.csv", PEOPLE), "--snapshot")[0]
    return resolve


def test_what_the_file_lacks_is_deleted_and_the_rest_keep_their_entities(resolve, tmp_path):
    kept = [row for row in PEOPLE if not row["id"].startswith("1")]
    added = [{**row, "id": f"new{row['id']}"} for row in made_up_people(5, seed=1)]
    path = save(tmp_path / "people.csv", [*reversed(kept), *added])
    found, summary = resolve(path)
    assert len(found) == len(PEOPLE) + len(added)
    assert "lacks 22 of the stored records" in summary

    found, summary = resolve(path, "--snapshot")
    assert found.keys() == {row["id"] for row in kept + added}
    assert "22 removed" in summary
    assert all(found[row["id"]] == resolve.first[row["id"]] for row in kept)
    assert "lacks" not in resolve(path)[1]


@pytest.mark.parametrize(
    ("rows", "damage", "cause"),
    [
        (1, lambda text: "", "it has no records"),
        (1, lambda text: text.partition("\n")[0], "it has no records"),
        (190, lambda text: text + "cut,short", "rows were rejected"),
        (99, lambda text: text, "most of the 200"),
    ],
)
def test_a_doubtful_file_deletes_nothing_unless_forced(resolve, tmp_path, rows, damage, cause):
    path = save(tmp_path / "people.csv", PEOPLE[:rows])
    write(path, damage(path.read_text()))
    found, message = resolve(path, "--snapshot", status=1)
    assert (len(found), cause in message, "--force" in message) == (200, True, True)
    found, _ = resolve(path, "--snapshot", "--force", status=int("rejected" in cause))
    assert len(found) == (0 if "no records" in cause else rows)
