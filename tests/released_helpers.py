"""What the released version stored, as `released/record.py` recorded it."""

import base64
import gzip
import json
import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parent / "released/format-1"


def unpacked(name, folder):
    """The state folder that `resolve` ("files") or a worker ("worker") left."""
    with tarfile.open(FIXTURES / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / name


def changelog_messages():
    pairs = json.loads(gzip.decompress((FIXTURES / "changelog.json.gz").read_bytes()))
    return [[None if text is None else base64.b64decode(text) for text in pair] for pair in pairs]


def expected(name):
    return json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))


def assert_holds_records_and_judgements(resolver, name):
    """What must hold even after the records have been placed again."""
    was = expected(name)
    for key, record in was["records"].items():
        found = resolver.record(key)
        assert (found["fields"], found["time"]) == (record["fields"], record["time"]), key
    for one in was["judgements"]:
        assert resolver.explain(one["a"], one["b"])["judgement"] is one["same"]
        assert (resolver.entity_of(one["a"]) == resolver.entity_of(one["b"])) is one["same"]


def assert_is_whole(resolver, name):
    was, entities = expected(name), [*resolver.entities()]
    assert_holds_records_and_judgements(resolver, name)
    assert {key: entity["id"] for entity in entities for key in entity["members"]} == {
        key: record["entity"] for key, record in was["records"].items()
    }
    assert {entity["id"]: entity["version"] for entity in entities} == was["versions"]
    assert {old: resolver.entity(old)["id"] for old in was["retired"]} == was["retired"] != {}
