"""Fictional records for the tests of explanations, the API and the page."""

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
