"""Fictional records for the tests of explanations, the API and the page."""

from file_helpers import made_up_people

MARKUP = "<img src=x onerror=\"document.title='ran'\"></script><b>bold</b>"

_QUILL = {
    "name": "Olivia Quill",
    "born": "1971-03-14",
    "street": "12 Heron Walk",
    "phone": "202 555 0101",
    "email": "olivia.quill@example.com",
}
_MARSH = {
    "name": "Bernard Marsh",
    "born": "1958-10-02",
    "street": "7 Tanner Close",
    "phone": "303 555 0144",
    "email": "bmarsh@example.org",
}
PEOPLE = [
    {"id": "q1", **_QUILL},
    {"id": "q2", **_QUILL, "street": "12 Heron Wk", "phone": "", "note": MARKUP},
    {"id": "q3", **_QUILL, "name": "Olivia Quil"},
    {"id": "m1", **_MARSH},
    {"id": "m2", **_MARSH, "phone": ""},
    {"id": "n1", "name": "Irene Marsh", "born": "1990-06-21", "email": "irene@example.net"},
    {"id": "z1", "name": "Xavier Dunmore", "born": "2001-12-09", "phone": "415 555 0177"},
    {"id": "d1", "name": "Patricia Lindgren", "street": "88 Foundry Row"},
    {"id": "d2", "name": "P Lindgren", "street": "3 Foundry Row"},
]


def people_with_gaps():
    """200 people, each twice: 40 born on 1900-01-01, 30 with two zips and 3 with e-mail twice."""
    rows = {row["id"]: row for row in made_up_people(200)}
    for k in range(200):
        first, second = rows[f"{k}-a"], rows[f"{k}-b"]
        second["street"] = second["street"].upper()
        if k < 40:
            first["born"] = second["born"] = "1900-01-01"
        elif k < 70:
            second["zip"] = f"1{second['zip'][1:]}"
        elif k < 78:
            second["email"] = first["email"] if k < 73 else "N/A"
    return [*rows.values()]
