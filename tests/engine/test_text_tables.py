"""Tables of things that are named in free text, and of namesakes. Ids are ENTITY-COPY."""

import random

import pytest
from engine_helpers import pair_f1, resolver_with, share_right
from file_helpers import GIVEN, made_up_word


def phrase(chance, count):
    return " ".join(made_up_word(chance) for _ in range(count))


def catalogue(families=120):
    """Each family of products comes in three finishes, with one description and price."""
    chance = random.Random(3)
    brands, finishes = ([made_up_word(chance) for _ in range(count)] for count in (12, 8))
    products = []
    for _ in range(families):
        line = f"{chance.choice(brands)} {phrase(chance, 3)}"
        shared = {"description": phrase(chance, 25), "price": f"{chance.uniform(9, 900):.2f}"}
        products += [{"name": f"{line} {one}"} | shared for one in chance.sample(finishes, 3)]
    return [{"id": f"{k}-a"} | product for k, product in enumerate(products)]


def test_two_shops_lists_link_one_to_one_without_being_declared_free_of_duplicates():
    chance, ours = random.Random(4), catalogue()
    theirs = [
        {"id": f"{k}-b", "name": f"{row['name']} {chance.choice(['new', 'boxed', 'sale'])}"}
        | {"description": phrase(chance, 20)}
        for k, row in enumerate(ours)
    ]
    with resolver_with({"ours": ours, "theirs": theirs}) as resolver:
        assert share_right(resolver) > 0.95


def test_two_sources_with_many_duplicates_each_keep_them_together():
    chance, sources = random.Random(5), {"a": [], "b": []}
    for entity in range(60):
        words, author = phrase(chance, 6).split(), phrase(chance, 2)
        spellings = [" ".join(words[:k] + words[k + 1 :]) for k in range(3, 7)]
        for copy in range(10):
            row = {"id": f"{entity}-{copy}", "title": chance.choice(spellings), "by": author}
            sources[chance.choice("ab")].append(row)
    with resolver_with(sources) as resolver:
        assert share_right(resolver) > 0.95


def test_models_with_other_codes_stay_apart_though_all_else_is_equal():
    chance, rows = random.Random(6), catalogue()
    for row in rows:
        row["name"] += f" {chance.choice('KLM')}X{chance.randrange(1000, 9999)}"
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.95


def test_a_list_of_names_from_which_equal_rows_were_removed():
    chance = random.Random(7)
    places = [phrase(chance, 2) for _ in range(15)]
    rows = []
    for entity in range(150):
        name, place = phrase(chance, 2), chance.choice(places)
        forms = f"{name} institute", f"{name} institute {place}", f"{name} {place}"
        rows += [{"id": f"{entity}-{k}", "name": form} for k, form in enumerate(forms)]
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.9


def test_a_coarse_text_before_the_title_changes_nothing():
    chance = random.Random(8)
    venues = [phrase(chance, 3) for _ in range(45)]
    papers = [{"title": phrase(chance, 5), "venue": chance.choice(venues)} for _ in range(400)]
    rows = [{"id": f"{k}-{c}"} | paper for k, paper in enumerate(papers) for c in range(1 + k % 2)]
    weights = []
    for order in (("id", "title", "venue"), ("id", "venue", "title")):
        with resolver_with([{name: row[name] for name in order} for row in rows]) as resolver:
            assert share_right(resolver) > 0.98
            weights.append(resolver.explain("default/1-0", "default/1-1")["score"])
    assert weights[0] == pytest.approx(weights[1], abs=0.01)


def test_authors_of_one_name_are_told_apart_by_all_else():
    chance, rows = random.Random(9), []
    names = [f"{chance.choice(GIVEN.split())} {made_up_word(chance)}" for _ in range(25)]
    for author in range(100):
        colleagues = [phrase(chance, 2) for _ in range(4)]
        employer, venues = phrase(chance, 2), [phrase(chance, 2) for _ in range(2)]
        rows += [
            {
                "id": f"{author}-{paper}",
                "name": names[author % 25],
                "coauthors": chance.sample(colleagues, 2),
                "affiliation": employer if chance.random() < 0.6 else "",
                "venue": chance.choice(venues),
            }
            for paper in range(8)
        ]
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.85


def test_a_firms_other_branches_stay_apart_and_its_duplicates_join():
    chance, rows = random.Random(10), []
    towns = [made_up_word(chance) for _ in range(60)]
    for firm in range(150):
        name, phone = f"{phrase(chance, 2)} Bakery", f"+44 20 {chance.randrange(10**7, 10**8)}"
        for site, town in enumerate(chance.sample(towns, 1 + (firm % 15 == 0))):
            address = f"{chance.randint(1, 400)} {made_up_word(chance)} Road"
            row = {"company": name, "phone": phone, "address": address, "city": town}
            rows += [{"id": f"{firm}.{site}-{copy}"} | row for copy in range(chance.randint(1, 3))]
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.95


def test_names_that_never_equal_the_lists_own_still_find_it():
    chance = random.Random(11)
    kinds = [made_up_word(chance) for _ in range(6)]
    names = [f"{phrase(chance, 2)} {chance.choice(kinds)}" for _ in range(800)]
    listed = [{"id": f"{k}-a", "name": name} for k, name in enumerate(names)]
    asked = [
        {"id": f"{k}-b", "name": f"{name.rpartition(' ')[0]} {chance.choice(['hall', 'house'])}"}
        for k, name in enumerate(names[:200])
    ]
    with resolver_with({"list": listed, "asked": asked}) as resolver:
        assert share_right(resolver) > 0.95


def chains_of_shops(tax_numbers):
    """Four names have 30 sites each, and 200 have one. No row is there twice."""
    chance, rows = random.Random(12), []
    for firm in range(204):
        row = {"name": phrase(chance, 2)}
        row |= {"vat": f"DE{chance.randrange(10**8, 10**9)}"} if tax_numbers else {}
        for site in range(30 if firm < 4 else 1):
            where = {"zip": str(chance.randrange(10**4, 10**5)), "city": made_up_word(chance)}
            rows.append({"id": f"{firm}{'-' if tax_numbers else '.'}{site}"} | row | where)
    return rows


@pytest.mark.parametrize("tax_numbers", [False, True])
def test_a_chains_shops_stay_apart_unless_a_tax_number_makes_them_one_firm(tax_numbers):
    with resolver_with(chains_of_shops(tax_numbers)) as resolver:
        assert share_right(resolver) == 1


def test_a_few_titles_find_their_own_in_a_long_catalogue_of_variants():
    chance = random.Random(13)
    listed = [{"id": row["id"], "title": row["name"]} for row in catalogue(300)]
    asked = [
        {"id": f"{k}-b", "title": f"{row['title']} {chance.choice(['new', 'boxed', 'on sale'])}"}
        for k, row in enumerate(listed)
        if chance.random() < 0.2
    ]
    with resolver_with({"catalogue": listed, "asked": asked}) as resolver:
        assert pair_f1(resolver) > 0.9


def test_a_venue_that_is_spelt_many_ways_is_not_taken_for_the_name():
    chance, rows = random.Random(14), []
    venues = [phrase(chance, 4).split() for _ in range(8)]
    for paper in range(150):
        title, authors, venue = phrase(chance, 5), phrase(chance, 3), chance.choice(venues)
        for copy in range(chance.randint(1, 6)):
            spelling = " ".join(word[: chance.choice([4, 9, 9])] for word in venue)
            rows.append({"id": f"{paper}-{copy}", "c1": spelling, "c2": title, "c3": authors})
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.97


@pytest.mark.parametrize(
    "columns", [["title", "author", "year", "pages"], ["c1", "c2", "c3", "c4"]]
)
def test_an_authors_books_stay_apart(columns):
    chance = random.Random(11)
    authors = [f"{chance.choice(GIVEN.split())} {made_up_word(chance)}" for _ in range(700)]
    words, rows = phrase(chance, 1500).split(), []
    for book in range(900):
        title, author = " ".join(chance.sample(words, 4)), chance.choice(authors[: book + 1])
        values = title, author, chance.randrange(1990, 2020), chance.randrange(90, 900)
        rows.append({"id": f"{book}-a"} | dict(zip(columns, map(str, values), strict=True)))
    with resolver_with(rows) as resolver:
        assert share_right(resolver) > 0.99


def test_a_description_that_a_series_shares_does_not_join_its_models():
    """Two shops' offers in one file. Each shop has one text for a whole series."""
    chance, rows = random.Random(12), []
    words = phrase(chance, 600).split()
    for series in range(120):
        line, stem = chance.sample(words, 7), f"{made_up_word(chance)[:4]}{series}"
        features = chance.sample(words, 15)
        texts = [" ".join(features + chance.sample(words, 15)) for _ in "ab"]
        for model in chance.sample(range(100, 999), chance.randint(1, 4)):
            for shop, text, title in zip("ab", texts, (line[:5], line[2:]), strict=True):
                name = " ".join([*title, f"{stem}x{model}"])
                rows.append({"id": f"{series}x{model}-{shop}", "name": name, "description": text})
    with resolver_with(rows) as resolver:
        assert pair_f1(resolver) > 0.97
        told = resolver.explain(*(f"default/{row['id']}" for row in rows[:2]))
    (term,) = (term for term in told["evidence"] if term["name"] == "model numbers")
    assert term["values"] == [[rows[0]["name"].split()[-1].lower()]] * 2
    assert sum(one["weight"] for one in told["evidence"]) == pytest.approx(told["score"], abs=0.05)


def test_a_source_of_many_copies_keeps_them_beside_a_list_of_siblings():
    chance, listed, copies = random.Random(13), [], []
    words = phrase(chance, 900).split()
    for series in range(150):
        stem, author = chance.sample(words, 3), phrase(chance, 2)
        for part in range(chance.randint(1, 3)):
            title, entity = stem + chance.sample(words, 4), f"{series}x{part}"
            listed.append({"id": f"{entity}-a", "title": " ".join(title), "by": author})
            for copy in range(chance.choice((1, 1, 2, 6))):
                kept = " ".join(word for word in title if chance.random() < 0.93)
                copies.append({"id": f"{entity}-{copy}", "title": kept, "by": author})
    with resolver_with({"listed": listed, "copies": copies}) as resolver:
        assert pair_f1(resolver) > 0.93
