"""Finding mentions: by capitals, by known names, and with spaCy."""

import sys
from itertools import pairwise

import pytest
from document_helpers import save_documents
from file_helpers import ROOT, run, table
from hypothesis import given
from hypothesis import strategies as st

from stream_er.documents import spacy_finder
from stream_er.documents.capitals import capitalised_spans
from stream_er.documents.known_names import KnownNames


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Yesterday we met Imogen Tarrow in Leeds.", ["Imogen Tarrow", "Leeds"]),
        ("The Bank of Norwick's vault shut on Monday.", ["Bank of Norwick"]),
        ("Ask Dr. I. K. Tarrow. She knows.", ["I. K. Tarrow"]),
        ("Tarrow left. We miss Tarrow.", ["Tarrow", "Tarrow"]),
        ("From Norwick, Ill., to Ely, Wales.", ["Norwick", "Ill.", "Ely", "Wales"]),
        ("Prices rose. Nobody minded.", []),
        ("So said Larkfield Chief Executive Ann Lee.", ["Larkfield", "Ann Lee"]),
        ("We saw Ann Judge, Judge Lee and the Mayor.", ["Ann Judge", "Lee"]),
        ("It sold the U.S. arm to Ludwig van Åker and eBay.", ["U.S.", "Ludwig van Åker", "eBay"]),
        ("Dear Imogen\n\nFelix Tarrow wrote.", ["Dear Imogen", "Felix Tarrow"]),
    ],
)
def test_capitals(text, names):
    assert [text[start:end] for start, end in capitalised_spans(text)] == names


def found(room, text):
    room.send(z=text)
    return [written for name, written, _ in room.mentions() if name == "z"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Larkfield rose. Prices fell.", ["Larkfield"]),
        ("Tarrow resigned.", ["Tarrow"]),
        ("we met felix tarrow", ["felix tarrow"]),
        ("He left Friends for Clear Skies.", ["Friends for Clear Skies"]),
        ("It is the Felix Tarrow Institute.", ["Felix Tarrow Institute"]),
        ("It was Felix. Tarrow came later.", ["Felix", "Tarrow"]),
        ("Apple pie needs an apple.", []),
    ],
)
def test_known_names(room, text, names):
    room.send(a="[Larkfield], [Apple], [Felix Tarrow] and [Friends for Clear Skies]")
    assert found(room, text) == names


def test_names_are_known_for_as_long_as_a_record_has_them(room):
    room.add({"id": "1", "company": "Larkfield"})
    assert found(room, "Larkfield rose. Starglass fell.") == ["Larkfield"]
    room.send(z=None)
    room.add({"id": "1", "company": "Starglass"})
    assert found(room, "Larkfield rose. Starglass fell.") == ["Starglass"]
    room.send(z=None)
    room.remove("default", "1")
    assert found(room, "Larkfield rose. Starglass fell.") == []


_WORDS = st.sampled_from(
    ["Ann", "Lee", "ann", "of", "for", "Mayor", "A.", "The", "Å", ",", ".", "\n", "'s", "&", "7"]
)


@given(
    st.lists(_WORDS, max_size=25), st.lists(st.lists(_WORDS, min_size=1, max_size=3), max_size=5)
)
def test_found_spans_are_in_order_and_never_overlap(shared_room, words, names):
    text, known = " ".join(words), KnownNames()
    known.follow(shared_room.engine, map(" ".join, names))
    spans = known.improve(text, capitalised_spans(text))
    assert all(text[start:end].strip() == text[start:end] != "" for start, end in spans)
    assert all(left[1] <= right[0] for left, right in pairwise(spans))


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("spacy")
    for found in sorted((ROOT / ".cache/spacy-model").rglob("config.cfg")):
        return str(found.parent)
    return pytest.importorskip("en_core_web_sm", reason=".ci/run fetches the model").__name__


def test_spacy_finds_names_and_no_amounts(model, tmp_path):
    path = save_documents(
        tmp_path / "news.jsonl",
        a="Microsoft paid $5 million on Tuesday to open an office in Paris.",
        b="Shares of Microsoft rose.",
    )
    rows = table(run("resolve", "--documents", path, "--spacy-model", model).stdout)
    assert [row["id"] for row in rows] == ["a#0-9", "a#58-63", "b#10-19"]
    assert rows[0]["entity"] == rows[2]["entity"] != rows[1]["entity"]


def test_spacy_keeps_the_offsets_of_a_text_that_it_reads_in_pieces(model, monkeypatch):
    monkeypatch.setattr(spacy_finder, "_PIECE_LENGTH", 50)
    text = "They opened an office in Paris last year.\n" * 3
    assert [text[a:b] for a, b in spacy_finder.spacy_finder(model)(text)] == ["Paris"] * 3


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("name", "message"), [("no_such_model", "cannot load"), ("blank:en", "does not recognise")]
)
def test_a_useless_model_is_refused(tmp_path, name, message):
    path = save_documents(tmp_path / "news.jsonl", a="Ann Lee")
    assert message in run("resolve", "--documents", path, "--spacy-model", name, status=1).stderr


def test_without_spacy_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    path = save_documents(tmp_path / "news.jsonl", a="Ann Lee")
    result = run("resolve", "--documents", path, "--spacy-model", "any", status=1)
    assert "pip install 'spacy" in result.stderr
