"""Both ambiguities: one name for different entities, and different names for one."""

import random

import pytest
from document_helpers import Newsroom
from file_helpers import made_up_word
from hypothesis import given, settings
from hypothesis import strategies as st

GLASS = "{} grinds telescope mirrors for the observatory at Kettle Ridge."
LENSES = "The observatory ordered new telescope mirrors from {} last spring."
FOOTBALL = "Goalkeeper {} saved two penalties in the cup final."
CONTRACT = "After the cup final, the club gave its goalkeeper {} a contract."


def marked(template, name):
    return template.format(f"[{name}]")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Imogen Tarrow", "Tarrow"),
        ("Imogen Tarrow", "I. Tarrow"),
        ("Imogen Tarrow", "Tarrow, Imogen"),
        ("Imogen Tarrow", "TARROW Imogen"),
        ("Imogen Tarrow", "Dr. Imogen K. Tarrow"),
        ("Imogen Tarrow", "Imogen Tarow"),
        ("Imogen Still", "Still"),
        ("Robert Quill", "Bob Quill"),
        ("Zoë Åkerman", "Zoe Akerman"),
        ("Larkfield Optical Works", "LOW"),
        ("Larkfield Optical Works", "L.O.W."),
        ("Larkfield Instruments Ltd", "Larkfield Instruments"),
        ("University of Norwick", "Norwick Univ."),
        ("Иван Тарров", "Ivan Tarrov"),
    ],
)
def test_the_forms_of_a_name_are_one_entity(room, one, other):
    room.send(a=marked(GLASS, one), b=marked(LENSES, other))
    assert room.groups() == ["ab"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Imogen Tarrow", "Felix Tarrow"),
        ("Imogen Tarrow", "F. Tarrow"),
        ("Felix Tarrow Jr.", "Felix Tarrow Sr."),
        ("Larkfield Optical Works", "LOX"),
        ("Larkfield Bank", "Larkfield Airlines"),
        ("he", "he"),
    ],
)
def test_a_like_context_does_not_join_names_that_differ(room, one, other):
    room.send(a=marked(GLASS, one), b=marked(LENSES, other))
    assert room.groups() == ["a", "b"]


@pytest.mark.parametrize("name", ["John Smith", "Smith", "the firm"])
def test_context_tells_the_bearers_of_a_common_name_apart(room, name):
    texts = zip("abcd", (GLASS, FOOTBALL, LENSES, CONTRACT), strict=True)
    room.send(**{key: marked(text, name) for key, text in texts})
    assert room.groups() == ["ac", "bd"]


def test_a_rare_name_needs_no_context(room):
    room.send(a=marked(GLASS, "Imogen Tarrow"), b=marked(FOOTBALL, "Imogen Tarrow"))
    assert room.groups() == ["ab"]


def test_a_short_form_goes_to_the_bearer_that_fits_and_bridges_none(room):
    room.send(a=marked(GLASS, "Imogen Tarrow"), b=marked(FOOTBALL, "Felix Tarrow"))
    room.send(c=marked(CONTRACT, "Tarrow"), d=marked(LENSES, "Tarrow"))
    assert room.groups() == ["ad", "bc"]


def test_an_alias_that_one_document_states_holds_in_others(room):
    many = {key: f"Note {key}{key}: [Larkfield Instruments] makes mirrors." for key in "abcdefgh"}
    room.send(**many, x=marked(LENSES, "Starglass"))
    assert room.groups() == ["abcdefgh", "x"]
    room.send(y="[Larkfield Instruments], known as [Starglass], makes telescope mirrors.")
    room.settle()
    assert room.groups() == ["abcdefghxy"]


def test_mentions_join_records_whichever_come_first(room):
    people = [
        {"id": "1", "name": "John Smith", "occupation": "goalkeeper", "born": "1990-04-02"},
        {"id": "2", "name": "John Smith", "occupation": "telescope maker", "born": "1951-11-23"},
        {"id": "3", "name": "Imogen Tarrow", "occupation": "cellist", "born": "1970-05-03"},
    ]
    room.send(a=marked(FOOTBALL, "Imogen Tarrow"))
    room.add(people, "people")
    room.add([{"id": "1", "company": "Larkfield Instruments Ltd"}], "firms")
    room.send(b=marked(FOOTBALL, "John Smith"), c=marked(GLASS, "Larkfield Instruments"))
    room.settle()
    records = ("people/3", "people/1", "firms/1")
    assert [entity for _, _, entity in room.mentions()] == [*map(room.entity_of, records)]
    assert room.entity_of("people/1") != room.entity_of("people/2")


def test_a_file_without_duplicates_does_not_keep_mentions_apart(room):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghij", k=9)).title() for _ in range(1200)]
    room.add([{"id": k, "name": f"{words[k]} {words[-k - 1]}"} for k in range(600)], "people")
    room.send(a=marked(GLASS, "Imogen Tarrow"), b=marked(FOOTBALL, "Imogen Tarrow"))
    room.settle()
    assert room.groups() == ["ab"]


def test_search_and_explain_know_mentions(room):
    room.send(a=marked(GLASS, "Imogen Tarrow"), b=marked(LENSES, "Tarrow"))
    for query in ({"mention": "imogen tarrow"}, {"name": "Imogen Tarrow"}):
        assert room.search(query)[0]["entity"] == room.entity_of("news/a#0-13")
    evidence = room.explain("news/a#0-13", "news/b#51-57")["evidence"]
    terms = {term["name"]: term for term in evidence}
    assert terms["mention name"]["values"] == [["Imogen Tarrow"], ["Tarrow"]]
    assert terms["mention context"]["weight"] > 0


def test_a_reopened_state_matches_as_before(tmp_path):
    with Newsroom(tmp_path) as room:
        room.send(a=marked(GLASS, "John Smith"), b=marked(FOOTBALL, "John Smith"))
    with Newsroom(tmp_path) as room:
        room.send(c=marked(CONTRACT, "J. Smith"))
        assert room.groups() == ["a", "bc"]


_PIECES = st.text(st.characters(codec="utf-8", exclude_characters="[]"), max_size=300)


@settings(max_examples=25)
@given(st.lists(st.tuples(_PIECES, _PIECES.filter(str.strip)), min_size=1, max_size=6))
def test_any_text_becomes_one_record_for_each_span(parts):
    with Newsroom() as room:
        room.send(a="".join(f"{between}[{name}]" for between, name in parts))
        assert [written for _, written, _ in room.mentions()] == [name for _, name in parts]


def test_someone_famous_with_a_common_name_is_one_entity(room):
    chance = random.Random(0)
    words = [made_up_word(chance).lower() for _ in range(5000)]
    topic, others = words[:30], words[30:]

    def about(name, own):
        return marked("{} " + " ".join(chance.sample(own, 8) + chance.sample(others, 12)), name)

    famous = {f"f{k}": about("Carolyn Jackson", topic) for k in range(800)}
    names = (f"{made_up_word(chance)} {made_up_word(chance)}" for _ in range(2500))
    room.send(**famous, **{f"o{k}": about(name, others) for k, name in enumerate(names)})
    assert len(room.groups("Carolyn Jackson")) == 1


@pytest.mark.parametrize("bearers", [1, 4])
def test_how_many_people_a_rare_name_stands_for_is_learned(room, bearers):
    chance = random.Random(0)
    words = [made_up_word(chance).lower() for _ in range(5000)]
    documents, people = {}, []
    for _ in range(12):
        name = f"{made_up_word(chance)} {made_up_word(chance)}"
        for _ in range(bearers):
            topic = chance.sample(words, 25)
            texts = [chance.sample(topic, 12) + chance.sample(words, 12) for _ in range(5)]
            texts += [chance.sample(words, 24)] * (bearers == 1)  # only the name joins this one
            keys = [chr(0x4E00 + len(documents) + k) for k in range(len(texts))]
            documents |= {k: f"[{name}] {' '.join(t)}" for k, t in zip(keys, texts, strict=True)}
            people.append("".join(keys))
    room.send(**documents)
    assert room.groups() == people


def test_mentions_do_not_make_duplicates_inside_a_table_look_rare(room):
    chance = random.Random(0)
    names = [f"{made_up_word(chance)} {made_up_word(chance)}" for _ in range(300)]
    people = [{"name": name, "email": f"{made_up_word(chance)}@example.com"} for name in names]
    again = [person | {"name": person["name"] + "e"} for person in people[:30]]
    room.send(**{f"d{k}": marked(GLASS, name) for k, name in enumerate(names[100:200])})
    room.add([{"id": k} | row for k, row in enumerate(people + again)], "people")
    room.settle()
    assert all(room.entity_of("people", k) == room.entity_of("people", 300 + k) for k in range(30))
    terms = room.explain("people/0", "people/300")["evidence"]
    assert "same source" not in [term["name"] for term in terms]
