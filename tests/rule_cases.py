"""Small worlds in which rules collide, and what must hold in them."""

from itertools import combinations

from hypothesis import strategies as st

RULES = {"same": ["ssn", "card"], "different": ["vat"]}
NAMES = ["Anna Lindqvist", "Ana Lindqvist", "Boris Petrov", "Clara Okonedo"]
SPELLINGS = {
    "ssn": {
        "": None,
        "N/A": None,
        "000-00-0000": None,
        "412-55-0917": 1,
        "412550917": 1,
        "733-10-4482": 2,
    },
    "card": {"": None, "-": None, "K-77120": 1, "k77120": 1, "M-30551": 2},
    "vat": {"": None, "unknown": None, "GB 4471 902": 1, "gb4471902": 1, "GB9910034": 2},
}

rows = st.fixed_dictionaries(
    {"name": st.sampled_from(NAMES), "phone": st.sampled_from(["", "202-555-0143"])}
    | {field: st.sampled_from([*values]) for field, values in SPELLINGS.items()}
)
batches = st.lists(
    st.dictionaries(st.sampled_from("abcdefgh"), st.none() | rows | rows, min_size=1, max_size=5),
    min_size=1,
    max_size=6,
)


def check_rules(records, entity_of):
    """No entity has two VAT numbers, and only two VAT numbers part the holders of one value."""
    value = {key: {f: SPELLINGS[f][row[f]] for f in SPELLINGS} for key, row in records.items()}
    vats = {entity_of[key]: set() for key in records}
    for key in records:
        vats[entity_of[key]] |= {value[key]["vat"]} - {None}
    assert all(len(held) <= 1 for held in vats.values())
    for a, b in combinations(records, 2):
        tied = any(value[a][f] and value[a][f] == value[b][f] for f in RULES["same"])
        if tied and entity_of[a] != entity_of[b]:
            assert len(vats[entity_of[a]] | vats[entity_of[b]]) == 2, (a, b)
