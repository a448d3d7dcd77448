"""Which words of a name count is learned from the rows. Ids are ENTITY-COPY."""

import random
import string

import pytest
from engine_helpers import apart, pair_f1, resolver_with, share_right, together
from file_helpers import made_up_word


def phrase(chance, count):
    return " ".join(made_up_word(chance) for _ in range(count))


def test_sales_talk_that_the_next_offer_drops_does_not_part_the_two():
    chance, rows = random.Random(1), []
    talk, words = ([made_up_word(chance) for _ in range(count)] for count in (30, 120))
    lines = [" ".join(chance.sample(words, 2)) for _ in range(25)]
    products = [(line, size) for line in lines for size in ("16gb", "32gb", "64gb")]
    for product, (line, size) in enumerate(products):
        for offer in range(12):
            name = " ".join([line, size, *chance.sample(talk, chance.choice([0, 1, 2, 3]))])
            rows.append({"id": f"{product}-{offer}", "name": name})
    with resolver_with(rows) as resolver:
        assert pair_f1(resolver) > 0.97


def test_a_model_code_joins_titles_that_are_worded_differently():
    chance, rows = random.Random(2), []
    words, makers = ([made_up_word(chance) for _ in range(count)] for count in (40, 15))
    for product in range(200):
        maker, code = chance.choice(makers), f"{chance.choice('KLM')}X{1000 + 37 * product}"
        for copy in range(chance.randint(1, 4)):
            title = f"{maker} {' '.join(chance.sample(words, 3))} {code}"
            rows.append({"id": f"{product}-{copy}", "title": title})
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.9


@pytest.mark.parametrize(("towns", "spellings"), [(5, 80), (30, 30), (400, 3)])
def test_one_column_of_misspelt_towns(towns, spellings):
    chance, rows = random.Random(3), []
    for town in range(towns):
        name = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(8, 12)))
        places = [chance.randrange(len(name)) for _ in range(spellings)]
        slips = {name[:at] + chance.choice(["", *"aeioust"]) + name[at + 1 :] for at in places}
        rows += [{"id": f"{town}-{k}", "name": one} for k, one in enumerate(sorted({name, *slips}))]
    with resolver_with(rows) as resolver:
        assert pair_f1(resolver) > 0.85


def test_a_word_with_letters_left_out_is_the_word_and_another_word_is_not():
    chance = random.Random(4)
    firms = [phrase(chance, 2) for _ in range(150)]
    rows = [{"company": firm} for firm in firms + firms[:50]]
    planted = {
        "whole": "Hartwell Manufacturing",
        "short": "Hartwell Mfg",
        "north": "Northwest Airlines",
        "south": "Southwest Airlines",
    }
    rows += [{"id": key, "company": name} for key, name in planted.items()]
    with resolver_with(rows) as resolver:
        assert together(resolver, "whole", "short")
        assert apart(resolver, "north", "south")
