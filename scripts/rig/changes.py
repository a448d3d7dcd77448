"""A seeded stream of inserts, updates and deletes of made-up people, with its truth.

Run as a program, it prints inserts as JSON Lines.
"""

import json
import random
from typing import NamedTuple

# Many values, since a few would not spread evenly over the shards.
COUNTRIES = [first + second for first in "ABCDEFGH" for second in "KLMNOPQR"]
_SYLLABLES = [c + v for c in "bdfghklmnprstvz" for v in "aeiou"]

Record = dict[str, str]


class Changes(NamedTuple):
    messages: list[tuple[str, Record | None]]
    records: dict[str, Record]  # those that exist at the end
    truth: dict[str, str]  # the person behind each of them


def make_changes(count: int, seed: int, churn: float = 0.2) -> Changes:
    """`churn` is the share of updates and deletes. Some updates change the country."""
    rng = random.Random(seed)
    people: list[Record] = []
    changes = Changes([], {}, {})
    ids: list[str] = []
    for number in range(count):
        record_id = f"r{number}"
        if ids and rng.random() < churn:
            record_id = rng.choice(ids)
            if rng.random() < 0.4 and record_id in changes.records:
                changes.messages.append((record_id, None))
                del changes.records[record_id], changes.truth[record_id]
                continue
        else:
            ids.append(record_id)
        if record_id in changes.truth and rng.random() < 0.7:
            person = int(changes.truth[record_id])
        elif people and rng.random() < 0.6:
            person = rng.randrange(len(people))
        else:
            person = len(people)
            people.append(_person(rng))
        changes.records[record_id] = {"id": record_id, **_sighting(people[person], rng)}
        changes.truth[record_id] = str(person)
        changes.messages.append((record_id, changes.records[record_id]))
    return changes


def _person(rng: random.Random) -> Record:
    def word(syllables: int) -> str:
        return "".join(rng.choices(_SYLLABLES, k=syllables)).title()

    given, family = word(2), word(3)
    return {
        "first_name": given,
        "last_name": family,
        "born": f"{rng.randint(1940, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        "street": f"{rng.randint(1, 999)} {word(3)} Street",
        "phone": f"{rng.randint(200, 999)}-{rng.randint(200, 999)}-{rng.randint(0, 9999):04}",
        "email": f"{given}.{family}{rng.randint(1, 99)}@example.com".lower(),
        "country": rng.choice(COUNTRIES),
    }


def _sighting(person: Record, rng: random.Random) -> Record:
    record = {}
    for name, value in person.items():
        luck = 1 if name == "country" else rng.random()
        if luck < 0.05:
            slip = rng.randrange(len(value))
            record[name] = value[:slip] + value[slip + 1 :]
        elif luck > 0.2:
            record[name] = value
    return record


if __name__ == "__main__":
    for _, record in make_changes(200_000, seed=1, churn=0).messages:
        print(json.dumps(record))
