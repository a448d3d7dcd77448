"""Random adds, updates, deletes, judgements and reopenings, against plain dictionaries.

Which records match is the engine's business. All that follows from its answer is checked.
"""

import math
import random
from collections import Counter, defaultdict

import msgspec
import orjson
import pytest
from file_helpers import made_up_people

from stream_er import Resolver, Settings
from stream_er.records import Judgement, Key, Rows

PEOPLE = made_up_people(8)
SOURCES = ["shop", "desk", "web"]
OTHER_NAMES = {"first_name": "given", "last_name": "surname", "email": "mail"}
RULES = [None, "most-frequent", "most-recent", "source-priority", "all-values"]


class Run:
    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(seed)
        self.dated = seed % 2
        self.records, self.judgements = {}, {}  # the model
        self.assignments, self.entities, self.ended = {}, {}, set()  # what a consumer holds
        self.open(RULES[seed % len(RULES)])

    def open(self, rule):
        self.rule = rule
        golden = {"survivorship": rule, "source_priority": ["desk"]}
        self.resolver = Resolver(self.folder, msgspec.convert({"golden": golden}, Settings))
        self.resolver.engine.tallies.largest_untallied = self.chance.choice([0, 2, 200])

    def reopen(self):
        self.resolver.close()
        self.open(self.rule)

    def reopen_with_another_rule(self):
        self.resolver.close()
        self.open(self.chance.choice(RULES))
        self.consume(self.resolver.apply([]))

    def settle(self):
        self.consume(self.resolver.settle())

    def abandon_a_batch(self):
        self.resolver.stage([Rows.of("shop", [("0", None), ("99", {"first_name": "Ada"})])])
        self.resolver.reload()

    def change(self):
        chance, blocks, held = self.chance, [], set(self.records)
        for source in chance.sample(SOURCES, chance.randint(1, 2)):
            changes, times = [], []
            for _ in range(chance.choice([1, 3, 12])):
                record_id = str(chance.randrange(20))
                fields = None if chance.random() < 0.3 else self.made_up_fields(source)
                time = chance.choice([None, *range(10**9, 10**9 + 4)]) if self.dated else None
                changes.append((record_id, fields))
                times.append(time or math.nan)
                self.records.pop(f"{source}/{record_id}", None)
                if fields is not None:
                    self.records[f"{source}/{record_id}"] = fields, time
            blocks.append(Rows.of(source, changes, times))
        gone = held - self.records.keys()
        self.judgements = {pair: v for pair, v in self.judgements.items() if not pair & gone}
        self.consume(self.resolver.apply(blocks))

    def made_up_fields(self, source):
        chance = self.chance
        person = chance.choice(PEOPLE) | {"colour": chance.choice(["red", "tan", "blue", "n/a"])}
        if chance.random() < 0.2:
            person["colour"] = chance.sample(["red", "green", "é\n"], 2)
        share = chance.choice([0, 0.5, 1, 1, 1])  # some have only an id
        names = OTHER_NAMES if source == "web" else {}
        kept = [name for name in person if name != "id" and chance.random() < share]
        return {names.get(name, name): person[name] for name in kept if person[name]}

    def judge(self):
        if len(self.records) < 2:
            return
        pair, same = self.chance.sample(sorted(self.records), 2), self.chance.random() < 0.5
        if self.judgements and self.chance.random() < 0.3:
            pair = self.chance.choice(sorted(map(sorted, self.judgements)))
            same = self.chance.choice([True, False, None])
        after = self.judgements | {frozenset(pair): same}
        after = {pair: verdict for pair, verdict in after.items() if verdict is not None}
        changes = self.resolver.apply([], [Judgement(*map(Key.parse, pair), same)])
        assert bool(changes.refused) == is_contradictory(after)
        if not changes.refused:
            self.judgements = after
        self.consume(changes)

    def consume(self, changes):
        for key, value in self.resolver.assignment_messages(changes):
            self.assignments.pop(key.decode(), None)
            if value:
                self.assignments[key.decode()] = orjson.loads(value)["entity"]
        for key, value in self.resolver.entity_messages(changes):
            entity_id, event = key.decode(), value and orjson.loads(value)
            assert entity_id not in self.ended
            before = self.entities.pop(entity_id, {"version": 0})
            assert not event or event["version"] == before["version"] + 1
            if event and "merged_into" not in event:
                self.entities[entity_id] = event
            else:
                self.ended.add(entity_id)

    def check(self):
        resolver, entities = self.resolver, [*self.resolver.entities()]
        entity_of = {key: entity["id"] for entity in entities for key in entity["members"]}
        assert entity_of.keys() == self.records.keys() and len(resolver) == len(self.records)
        assert entity_of == self.assignments
        for key, (fields, time) in self.records.items():
            found = resolver.record(key)
            assert (found["fields"], found["time"]) == (fields, time)
        for (a, b), same in self.judgements.items():
            assert (entity_of[a] == entity_of[b]) == same
        assert {entity["id"] for entity in entities} == self.entities.keys()
        for entity in entities:
            published = self.entities[entity["id"]]
            assert all(published[n] == entity[n] for n in ("version", "size", "members", "fields"))
            assert entity["fields"] == self.golden(entity["members"])

    def golden(self, members):
        sources = self.resolver.engine.catalog.sources
        fields = {source.name: source.fields for source in sources}
        dated = any(self.records[key][1] for key in members)
        rule, seen = self.rule or ("most-recent" if dated else "most-frequent"), defaultdict(list)
        for key in sorted(members, key=lambda key: self.records[key][1] or 0):
            source, values = Key.parse(key).source, self.records[key][0]
            for field in fields[source]:
                if values.get(field.name, "n/a") != "n/a":
                    seen[field.label].append((source, values[field.name]))
        return {label: survivor(rule, sightings) for label, sightings in seen.items()}


def survivor(rule, sightings):
    values = [value for _, value in sightings]
    lists = [value if isinstance(value, list) else [value] for value in values]
    if rule == "all-values":
        return [*dict.fromkeys(item for items in lists for item in items)]
    if rule == "source-priority":
        return ([value for source, value in sightings if source == "desk"] or values)[-1]
    if rule == "most-recent":
        return values[-1]
    texts = [",".join(items).encode() for items in lists]
    counts = Counter(texts)
    return values[texts.index(max(texts, key=lambda text: (counts[text], len(text))))]


def is_contradictory(judgements):
    group_of = defaultdict(set)
    for pair in (pair for pair, same in judgements.items() if same):
        group = set(pair).union(*(group_of[key] for key in pair))
        group_of.update(dict.fromkeys(group, group))
    return any(b in group_of[a] for (a, b), same in judgements.items() if not same)


@pytest.mark.parametrize("seed", range(10))
def test_the_resolver_agrees_with_a_simple_model(tmp_path, seed):
    run = Run(tmp_path, seed)
    rare = [run.reopen, run.reopen_with_another_rule, run.settle, run.abandon_a_batch]
    try:
        for step in run.chance.choices([run.change] * 9 + [run.judge] * 4 + rare, k=50):
            step()
            run.check()
    finally:
        run.resolver.close()
