import random

import numpy as np
import pytest
from file_helpers import EXAMPLES, run, save, table, write

from stream_er.schema.lsd.constraints import assign
from stream_er.schema.lsd.learner import Examples, FieldSample, samples_of
from stream_er.schema.lsd.matcher import SchemaMatcher, default_learners
from stream_er.schema.lsd.name_matcher import NameMatcher
from stream_er.schema.lsd.recognizers import DictionaryRecognizer
from stream_er.schema.lsd.stacking import Stack

LABELS = ["address", "phone", "price", "description"]
PRAISE = "fantastic great quiet sunny house garden view close to the beach with a new roof"


def listings(names, seed):
    """A made-up estate agent's fields, in the order of LABELS."""
    chance = random.Random(seed)
    makers = [
        lambda: f"{chance.choice(['Wexbury', 'Tolliver', 'Dunmarrow', 'Port Ansel'])}, WA",
        lambda: f"({chance.randint(200, 999)}) 555 {chance.randint(100, 199):04}",
        lambda: f"${chance.randint(100, 900)},000",
        lambda: " ".join(chance.sample(PRAISE.split(), 8)),
    ]
    return {name: [make() for _ in range(30)] for name, make in zip(names, makers, strict=True)}


SOURCES = {
    "a": listings(["location", "agent-phone", "listed-price", "comments"], 1),
    "b": listings(["house.location", "contact.tel", "cost", "details"], 2),
    "c": listings(["area", "phoneNumber", "price", "remarks"], 3),
}
FIELDS = [field for name, values in SOURCES.items() for field in samples_of(name, values)]
KNOWN = {(f.source, f.field): label for f, label in zip(FIELDS, LABELS * 3, strict=True)}
EXAMPLE_SET = Examples(FIELDS, np.tile(np.arange(4), 3), [*LABELS, "unseen"])


@pytest.mark.parametrize("learner", default_learners(), ids=lambda learner: learner.name)
def test_every_learner_keeps_the_contract_and_finds_the_phone(learner):
    new = samples_of("d", listings(["location", "telephone", "price", "notes"], 4))
    learner.fit(EXAMPLE_SET)
    scores = learner.predict([*new, FieldSample("d", "", ())])
    assert scores.shape == (5, 5) and scores.min() >= 0 and scores.max() <= 1 + 1e-9
    assert scores[1].argmax() == LABELS.index("phone")
    assert not scores[4].any()
    assert learner.predict([]).shape == (0, 5)


def test_a_users_synonyms_and_dictionary():
    field = FieldSample("d", "xyz", ("King County", "pierce county", "Elsewhere", "King  County"))
    names = NameMatcher([["cost", "xyz"]])
    counties = DictionaryRecognizer({"unseen": ["king county", "Pierce County"]})
    for learner in (names, counties):
        learner.fit(EXAMPLE_SET)
    assert names.predict([field]).argmax() == LABELS.index("price")
    assert counties.predict([field]).tolist() == [[0, 0, 0, 0, 0.75]]


def test_the_stack_trusts_each_learner_on_the_labels_that_it_knows():
    chance = np.random.default_rng(0)
    targets = np.arange(400) % 4
    scores = chance.random((400, 4, 2))
    for label in range(4):  # the first learner knows the even labels, the second the odd
        scores[:, label, label % 2] = targets == label
    stack = Stack(4, 2)
    stack.fit(scores, targets, np.ones((400, 4), bool))
    assert stack.weights.argmax(axis=1).tolist() == [0, 1, 0, 1]
    assert (stack.predict(scores).argmax(axis=1) == targets).all()


def test_constraints():
    scores = np.array([[0.8, 0.2], [0.9, 0.1], [0.7, 0.0]])
    assert assign(scores) == [1, 0, None]
    assert assign(scores, reuse=1.0) == [0, 0, 0]
    assert assign(scores, reuse=0.1) == [1, 0, 0]


@pytest.mark.parametrize("sources", ["a", "abc"])
def test_meaningless_names_are_labelled_and_a_stranger_is_not(sources):
    matcher = SchemaMatcher()
    matcher.fit(FIELDS, {key: label for key, label in KNOWN.items() if key[0] in sources})
    values = listings(["c1", "c2", "c3", "c4"], 5) | {"sku": [f"QZ{n}XJ" for n in range(30)]}
    assert [p.label for p in matcher.propose(samples_of("d", values))] == [*LABELS, ""]


def test_a_user_can_add_a_learner():
    class Oracle:
        name = "oracle"

        def fit(self, examples):
            self.labels = examples.labels

        def predict(self, fields):
            return np.array([[label == "price" for label in self.labels]] * len(fields), float)

    matcher = SchemaMatcher([*default_learners(), Oracle()])
    matcher.fit(FIELDS, KNOWN)
    (proposal,) = matcher.propose(samples_of("d", listings("wxyz", 6))[:1])
    assert (proposal.label, proposal.learners["oracle"].label) == ("address", "price")


def test_the_map_command(tmp_path):
    new = listings(["@where", "call", "ask", "text"], 7)
    new |= {"call2": new["call"][::-1], "county": ["King", "Pierce"] * 15}
    paths = [
        save(
            tmp_path / f"{name}.csv",
            [dict(zip(v, row, strict=True)) for row in zip(*v.values(), strict=True)],
        )
        for name, v in (SOURCES | {"d": new}).items()
    ]
    rows = [{"source": s, "field": f, "label": label} for (s, f), label in KNOWN.items()]
    options = ["--known", save(tmp_path / "known.csv", rows), "--unique", "phone"]
    options += ["--dictionary", "county", write(tmp_path / "counties.txt", "King\nPierce\n")]
    found = table(run("map", *paths, *options).stdout)
    assert [dict(list(row.items())[:3]) for row in found[:12]] == rows
    labels = {row["field"]: row["label"] for row in found[12:]}
    assert [labels[name] for name in ("@where", "ask", "text")] == [
        "address",
        "price",
        "description",
    ]
    assert [labels["call"], labels["call2"]].count("phone") == 1
    assert labels["county"] == "county"
    assert float(found[12]["confidence"]) > 0.5 and found[12]["runners_up"]
    assert found[12]["naive_bayes"].startswith("address")


def test_a_corrected_mapping_reaches_resolve(tmp_path):
    proposed = run("map", *EXAMPLES).stdout
    assert "signups,born,date_of_birth," in proposed
    corrected = write(tmp_path / "m.csv", proposed.replace(",date_of_birth,,", ",birthday,,"))
    summary = run("resolve", *EXAMPLES, "--mapping", corrected).stderr
    assert any("birthday" in line and "signups/born" in line for line in summary.splitlines())
    assert "Note" not in summary
