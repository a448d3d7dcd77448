"""The watch list: citations, their withdrawal, and slots."""

import json

import pytest
from document_helpers import Newsroom, save_documents
from file_helpers import run, write
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.documents.passages import passage_of
from stream_er.documents.watching import Watcher
from stream_er.documents.watchlist import parse_watch_list
from stream_er.errors import InputError

WATCH = """
slots = ["employer", "title", "birthplace"]
patterns.age = ["{name}, [aged] {value:number},"]

[[target]]
id = "maker"
name = "Imogen Tarrow"
aliases = ["Lens Lady"]
description = "Grinds telescope mirrors"

[[target]]
id = "keeper"
name = "John Smith"
description = "A goalkeeper who saves penalties"
"""


def watch(room, text=WATCH):
    watcher = Watcher(room, parse_watch_list(text))
    room.apply(watcher.blocks(), watcher.judgements())
    return watcher


def cited(watcher):
    return [f"{citation['target']}:{citation['document']}" for citation in watcher.citations()]


def test_the_command_writes_citations_with_passages_and_slots(tmp_path):
    news = save_documents(
        tmp_path / "news.jsonl",
        a="It rained. Imogen Tarrow works at Larkfield Instruments. Tarrow is 50.",
        b="Prices fell. Lens Lady, as they call her, was not surprised.",
        c="The cellist John Smith plays tonight.",
        d="The goalkeeper John Smith saved two penalties.",
    )
    out, listed = tmp_path / "cited.jsonl", write(tmp_path / "watch.toml", WATCH)
    run("resolve", "--documents", news, "--watch", listed, "--citations", out)
    first, *others = map(json.loads, out.read_text().splitlines())
    passage = "Imogen Tarrow works at Larkfield Instruments."
    assert 0.8 < first.pop("confidence") <= 1
    assert first == {
        "target": "maker",
        "source": "news",
        "document": "a",
        "time": None,
        "passage": passage,
        "mentions": [{"start": 11, "end": 24}, {"start": 57, "end": 63}],
        "slots": [{"slot": "employer", "value": "Larkfield Instruments", "passage": passage}],
    }
    assert [(one["target"], one["document"]) for one in others] == [("maker", "b"), ("keeper", "d")]
    assert "go together" in run("resolve", "--documents", news, "--watch", listed, status=2).stderr


def test_a_later_list_finds_earlier_documents_and_replaces_the_last(room):
    room.send(a="We met Imogen Tarrow.", b="We met Felix Quill.")
    assert cited(watch(room)) == ["maker:a"]
    assert cited(watch(room, '[[target]]\nname = "Felix Quill"')) == ["Felix Quill:b"]
    assert len(room) == 3


def test_two_targets_of_one_name_stay_apart(room):
    other = '[[target]]\nid = "cellist"\nname = "Imogen Tarrow"\ndescription = "Plays cello suites"'
    watcher = watch(room, WATCH + other)
    room.send(a="Mirrors for a telescope, by Imogen Tarrow.", b="Cello suites by Imogen Tarrow.")
    assert cited(watcher) == ["maker:a", "cellist:b"]


_TEXTS = st.sampled_from(
    [
        None,
        "[Imogen Tarrow] works at Larkfield.",
        "[Imogen Tarrow] works at Starglass.",
        "The goalkeeper [John Smith] saves penalties for [Imogen Tarrow].",
        "The cellist [John Smith].",
    ]
)
_BATCHES = st.dictionaries(st.sampled_from("abc"), _TEXTS, min_size=1)


@settings(max_examples=25)
@given(st.lists(st.tuples(_BATCHES, st.sampled_from(["commit", "abort", "restart"])), max_size=6))
def test_the_messages_add_up_to_the_citations_and_none_is_repeated(steps):
    topic = {}
    with Newsroom() as room:
        watcher = watch(room)
        for batch, ending in steps:
            messages = watcher.messages(room.stage(room.blocks(**batch)))
            if ending == "abort":
                room.reload()
                continue
            room.commit()
            assert all(topic.get(key) != value for key, value in messages)
            topic |= messages
            sent = [json.loads(value) for value in topic.values() if value]
            assert sorted(sent, key=str) == sorted(watcher.citations(), key=str)
            if ending == "restart":
                room.reload()
                watcher = Watcher(room, parse_watch_list(WATCH))


def filled(sentence, confidence=1.0):
    before, _, after = sentence.partition("@")
    passage = passage_of({"before": before, "mention": "Imogen Tarrow", "after": after})
    return dict(parse_watch_list(WATCH).slots.fill(passage, confidence))


@pytest.mark.parametrize(
    ("sentence", "values"),
    [
        ("@, who works for the Bank of Norwick, left.", {"employer": "Bank of Norwick"}),
        (
            "@ is a senior engineer at Larkfield.",
            {"employer": "Larkfield", "title": "senior engineer"},
        ),
        ("So said Larkfield Vice President @.", {"title": "Vice President"}),
        ("@ was born on 3 May 1970 in St. Ives and left.", {"birthplace": "St. Ives"}),
        ("Born in Halifax, @ grinds mirrors.", {"birthplace": "Halifax"}),
        ("@, 54, grinds mirrors.", {"age": "54"}),
        ("It is not so. @ works at Larkfield. Or is it?", {"employer": "Larkfield"}),
        ("It is not true that @ works at Larkfield.", {}),
        ("If @ works at Larkfield, we will know.", {}),
        ("@ works at Larkfield?", {}),
        ("@ works for Larkfield's rival.", {}),
        ("@ works at night.", {}),
        ("@ was born in March.", {}),
        ("@ works for Tarrow.", {}),
        ("The brother of @ works at Larkfield.", {}),
        ("They spoke of the president. @ left.", {}),
        ("We met the former mayor @.", {}),
        ("@, " + "very " * 35 + "works at Larkfield Instr", {}),
    ],
)
def test_slots(sentence, values):
    assert filled(sentence) == values


def test_a_doubtful_mention_fills_no_slot():
    assert filled("@ works at Larkfield.", 0.6) == {}


TARGET = '\n[[target]]\nname = "Ann Lee"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: Ann Lee", "A watch list is TOML"),
        ("", "missing required field target"),
        (TARGET + 'alias = ["Ann"]', "unknown field alias"),
        (TARGET + 'aliases = [" "]', "A name or an alias is empty"),
        (TARGET * 2, "2 targets have the id 'Ann Lee'"),
        (TARGET + 'id = "a/b"', "without a slash"),
        ('slots = ["spouse"]' + TARGET, "the slot 'spouse' has no patterns"),
        ('patterns.x = ["{name} wed"]' + TARGET, "needs {name} and {value}"),
        ('patterns.x = ["{name} (wed {value}"]' + TARGET, "brackets"),
        ('patterns.x = ["{name} {verb} {value}"]' + TARGET, "{verb} is not one of"),
    ],
)
def test_a_bad_list_is_refused_with_the_reason(text, message):
    with pytest.raises(InputError) as raised:
        parse_watch_list(text)
    assert message in str(raised.value)


def test_a_watched_entity_gets_more_effort_when_it_gains_a_mention():
    def placed(watching):
        with Newsroom() as room:
            watch(room)
            room.watched = room.watched if watching else ()
            room.send(**{f"d{k}": f"[Visitor {k}] came by." for k in range(40)})
            room.send(a="[Imogen Tarrow] grinds telescope mirrors.")
            news = (
                room.blocks(b="[Imogen Tarrow] sold telescope mirrors."),
                room.blocks(c="[Edith Vale] sang."),
            )
            return [room.apply(blocks).work["placed"] for blocks in news]

    (near, far), (usual_near, usual_far) = placed(True), placed(False)
    assert near > usual_near and far == usual_far


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Imogen Tarrow Wins Prize For Telescope Mirrors", "Imogen Tarrow"),
        ("IMOGEN TARROW LOSES APPEAL OVER MIRRORS IN THE HIGH COURT OF APPEAL", "IMOGEN TARROW"),
        ("Why Mirror Maker Imogen Tarrow Left\nShe was not happy.", "Imogen Tarrow"),
        ("Larkfield Shares Slump After Profit Warning", "Larkfield"),
        ("They met Astronomer Royal Emerita Imogen Tarrow at noon.", "Imogen Tarrow"),
        ("They met Imogen Tarrow, Chief Executive, at noon.", "Imogen Tarrow"),
    ],
)
def test_a_watched_name_is_found_in_a_headline_and_after_titles(text, name):
    with Newsroom() as room:
        watcher = watch(room, WATCH + '[[target]]\nname = "Larkfield"')
        room.send(a=text)
        assert name in [written for _, written, _ in room.mentions()]
        assert cited(watcher) == ["Larkfield:a" if name == "Larkfield" else "maker:a"]


def test_a_longer_name_in_a_sentence_is_not_the_watched_one():
    with Newsroom() as room:
        watcher = watch(room)
        room.send(a="It was built by the Imogen Tarrow Institute last year.")
        assert [written for _, written, _ in room.mentions()] == ["Imogen Tarrow Institute"]
        assert cited(watcher) == []
