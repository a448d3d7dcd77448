"""What a column is worth is learned from the rows, whatever the table. Ids are ENTITY-COPY."""

import random
import uuid
from functools import cache

import pytest
from engine_helpers import apart, resolver_with, share_right, together, truth
from file_helpers import GIVEN, made_up_word

from stream_er import Resolver


def digits(chance, count):
    return str(chance.randrange(10 ** (count - 1), 10**count))


def street(chance):
    return f"{chance.randint(1, 400)} {made_up_word(chance)} Road"


def mistyped(chance, text):
    at = chance.randrange(1, len(text))
    return text[:at] + chance.choice("0123456789" if text[at].isdigit() else "aeo") + text[at + 1 :]


def copies(entities, slips=0.06, blanks=0.08, sizes=(1, 1, 2, 3)):
    chance, rows = random.Random(1), []
    for number, entity in enumerate(entities):
        for copy in range(chance.choice(sizes)):
            row = {"id": f"{number}-{copy}"}
            for name, value in entity.items():
                luck = chance.random() if copy else 1
                slipped = luck < slips and len(value) > 3
                blank = slips <= luck < slips + blanks
                row[name] = "" if blank else mistyped(chance, value) if slipped else value
            rows.append(row)
    chance.shuffle(rows)
    return rows


def people(count=400):
    """Few given names, and about three people to a family name."""
    chance = random.Random(0)
    families = [made_up_word(chance) for _ in range(count // 3)]
    towns = [made_up_word(chance) for _ in range(20)]
    spans = (1940, 2000), (1, 12), (1, 28)
    return [
        {
            "first_name": chance.choice(GIVEN.split()),
            "last_name": chance.choice(families),
            "born": "{}-{:02}-{:02}".format(*(chance.randint(*span) for span in spans)),
            "street": street(chance),
            "city": chance.choice(towns),
        }
        for _ in range(count)
    ]


def named_people(count=400):
    """No two have one name."""
    chance = random.Random(0)
    families = [made_up_word(chance) for _ in range(count // 2)]
    names = [{"first_name": g, "last_name": f} for g in GIVEN.split() for f in families]
    return chance.sample(names, count)


def score(rows):
    with resolver_with(rows) as resolver:
        return share_right(resolver)


@cache
def plain_score():
    return score(copies(people()))


def test_a_plain_table_of_people():
    assert plain_score() > 0.95


CLUTTER = {
    "row ids": lambda row, chance: {"ref": digits(chance, 9)},
    "uuids": lambda row, chance: {"guid": str(uuid.UUID(int=chance.getrandbits(128)))},
    "copies": lambda row, chance: {"sort_key": row["last_name"].upper(), "office": row["city"]},
    "noise": lambda row, chance: {
        "status": chance.choice(["open", "closed", "held"]),
        "balance": f"{chance.uniform(0, 900):.2f}",
        "remark": " ".join(made_up_word(chance) for _ in range(3)),
        "touched": f"2021-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
    },
}


@pytest.mark.parametrize("clutter", CLUTTER)
def test_columns_that_say_nothing_new_change_nothing(clutter):
    chance = random.Random(2)
    rows = [row | CLUTTER[clutter](row, chance) for row in copies(people())]
    assert score(rows) == pytest.approx(plain_score(), abs=0.02)


def test_colleagues_who_share_their_employers_id_phone_and_address_stay_apart():
    chance = random.Random(2)
    employers = [
        {
            "company": f"{made_up_word(chance)} Ltd",
            "account_id": f"AC{digits(chance, 7)}",
            "phone": f"+44 20 {digits(chance, 4)} {digits(chance, 4)}",
            "address": street(chance),
        }
        for _ in range(90)
    ]
    assert score(copies([p | chance.choice(employers) for p in named_people()], blanks=0)) > 0.9


def test_a_birth_date_in_three_number_columns():
    parts = ("by", "bm", "bd")
    entities = [
        {"first_name": p["first_name"], "last_name": p["last_name"]}
        | {name: part.lstrip("0") for name, part in zip(parts, p["born"].split("-"), strict=True)}
        for p in people(800)
    ]
    assert score(copies(entities, blanks=0, sizes=(1, 1, 1, 2))) > 0.95


def test_statistics_that_differ_in_every_true_pair_do_not_part_it():
    chance = random.Random(2)
    columns = "games goals assists shots fouls minutes passes tackles saves corners".split()  # noqa: SIM905
    players = [{name: p[name] for name in ("first_name", "last_name", "born")} for p in people()]
    rows = [
        row | {name: chance.randrange(30 * k) for k, name in enumerate(columns, 1)}
        for row in copies(players, blanks=0)
    ]
    assert score(rows) > 0.95


def test_the_places_of_one_county_stay_apart():
    chance, rows = random.Random(2), []
    for county in range(25):
        shared = {"county": f"{made_up_word(chance)} County", "county_code": digits(chance, 5)}
        north, east = chance.uniform(35, 45), chance.uniform(-110, -80)
        rows += [
            {
                "id": f"{county}.{k}-0",
                "name": made_up_word(chance) + chance.choice(["", " Creek", " Hill", " Springs"]),
                "state": ("Ohio", "Iowa", "Utah")[county % 3],
                "latitude": f"{north + chance.uniform(0, 0.3):.4f}",
                "longitude": f"{east + chance.uniform(0, 0.3):.4f}",
            }
            | shared
            for k in range(20)
        ]
    assert score(rows) > 0.98


def test_made_up_words_under_headers_that_say_nothing():
    chance = random.Random(2)
    pools = [[made_up_word(chance) for _ in range(size)] for size in (60, 300, 2000, 12, 2000)]
    entities = [{f"c{k}": chance.choice(pool) for k, pool in enumerate(pools)} for _ in range(400)]
    assert score(copies(entities)) > 0.93


@pytest.mark.parametrize("order", ["shuffled", "reversed", "sorted"])
def test_batch_size_and_row_order_move_the_score_little(order):
    rows = copies(people())
    if order != "shuffled":
        rows = rows[::-1] if order == "reversed" else sorted(rows, key=lambda r: r["last_name"])
    with Resolver() as resolver:
        for start in range(0, len(rows), 50):
            resolver.add(rows[start : start + 50])
        resolver.settle()
        assert share_right(resolver) == pytest.approx(plain_score(), abs=0.02)


def test_a_confidence_of_99_in_100_is_right_as_often():
    with resolver_with(copies(people(1500), slips=0.15, blanks=0.25)) as resolver:
        right = [
            2 * [*map(truth, members)].count(truth(key)) > len(members)
            for members in (entity["members"] for entity in resolver.entities())
            for key in members
            if len(members) > 1 and resolver.record(key)["confidence"] >= 0.99
        ]
    assert len(right) > 1000 and sum(right) / len(right) >= 0.99


def test_firms_of_one_name_with_another_vat_number_and_town_stay_apart_across_sources():
    chance = random.Random(2)
    towns = [made_up_word(chance) for _ in range(20)]
    firms = [
        {"name": f"{made_up_word(chance)} GmbH", "city": chance.choice(towns)}
        | {"vat": f"DE{digits(chance, 9)}"}
        for _ in range(300)
    ]
    others = [
        firm | {"city": towns[towns.index(firm["city"]) - 1], "vat": f"DE{digits(chance, 9)}"}
        for firm in firms[:20]
    ] + firms[20:]
    with resolver_with({"ledger": firms, "register": others}) as resolver:
        joined = [
            resolver.entity_of("ledger", str(k)) == resolver.entity_of("register", str(k))
            for k in range(300)
        ]
    assert sum(joined[:20]) <= 1 and sum(joined[20:]) >= 275


def test_three_sources_that_fill_the_same_fields_with_other_kinds_of_value():
    chance = random.Random(2)
    fillers = [
        lambda: digits(chance, 3),
        lambda: f"{made_up_word(chance)}@example.com",
        lambda: [made_up_word(chance), made_up_word(chance)],
        lambda: f"2021-03-{chance.randint(10, 28)}",
        lambda: chance.random() < 0.5,
    ]
    columns = "code", "contact", "latitude", "phone", "date"
    entities = people(100)
    sources = {
        source: [
            {"id": f"{k}-{source}"}
            | person
            | {name: fillers[(i + shift) % 5]() for i, name in enumerate(columns)}
            for k, person in enumerate(entities)
        ]
        for shift, source in enumerate("abc")
    }
    with resolver_with(sources) as resolver:
        assert share_right(resolver) > 0.9
        assert resolver.explain("a/0-a", "c/0-c")["evidence"]


def test_colleagues_stay_apart_in_a_list_whose_other_source_knows_no_employers():
    chance, persons = random.Random(3), named_people()
    employers = [
        {"account_id": f"AC{digits(chance, 7)}", "account": made_up_word(chance)}
        | {"phone": f"+44 20 {digits(chance, 4)} {digits(chance, 4)}"}
        for _ in range(90)
    ]
    persons = [person | {"email": f"{made_up_word(chance)}@example.org"} for person in persons]
    contacts = [{"id": f"{k}-a"} | p | chance.choice(employers) for k, p in enumerate(persons)]
    orders = [{"id": f"{k}-b"} | person for k, person in enumerate(persons[:200])]
    with resolver_with({"contacts": contacts, "orders": orders}) as resolver:
        assert share_right(resolver) > 0.97


def test_a_column_that_follows_from_another_does_not_make_that_one_the_entity():
    chance = random.Random(4)
    pools = [[made_up_word(chance) for _ in range(size)] for size in (100, 3000, 3, 40)]
    entities = []
    for _ in range(1500):
        word, other, label = (chance.choice(pool) for pool in pools[:3])
        follower = pools[3][pools[0].index(word) % 40]
        day = str(chance.randint(1, 28))
        entities.append({"c1": word, "c2": label, "c3": other, "c4": day, "c5": follower})
    assert score(copies(entities, sizes=(1, 1, 1, 2))) > 0.85


def test_junior_in_first_place_is_a_given_name():
    home = {"last_name": "Guerra", "street": "12 Elm Road", "city": "Dover"}
    planted = {"a": "Junior", "b": "Javy", "c": "Junior"}
    rows = copies(people()) + [{"id": k, "first_name": one} | home for k, one in planted.items()]
    with resolver_with(rows) as resolver:
        assert together(resolver, "a", "c")
        assert apart(resolver, "a", "b")


def test_a_short_watch_list_with_relatives_does_not_hide_the_customers_duplicates():
    persons = people(150)
    relatives = [person | {"first_name": "Quentin", "born": "2004-05-06"} for person in persons[:8]]
    everyone = [*persons, *relatives]
    watched = [{"id": f"{k}-w"} | everyone[k] for k in [*range(15), *range(150, 158)]]
    with resolver_with({"customers": copies(everyone), "watched": watched}) as resolver:
        assert share_right(resolver) > 0.95


@pytest.mark.parametrize("clutter", [lambda row, chance: {}, CLUTTER["uuids"]])
def test_rows_that_stand_several_times_do_not_teach_that_matches_never_differ(clutter):
    chance, rows = random.Random(3), []
    pools = {f"c{k}": [made_up_word(chance) for _ in range(500)] for k in range(6)}

    def observed(name, value):
        if chance.random() < 0.15 and name != "c0":
            return chance.choice(pools[name])
        return mistyped(chance, value) if chance.random() < 0.15 else value

    for entity in range(800):
        values = {name: chance.choice(pool) for name, pool in pools.items()}
        for copy in range(chance.randint(1, 3)):
            row = {name: observed(name, value) for name, value in values.items()}
            times = chance.choice((1, 1, 2, 4))
            rows += [{"id": f"{entity}-{copy}x{k}"} | row for k in range(times)]
    assert score([row | clutter(row, chance) for row in rows]) > 0.985
