"""The fullest form that each mention takes within its document."""

import pytest
from document_helpers import document

from stream_er.documents.coreference import fullest_forms


def forms(marked):
    given = document("d", marked)
    return fullest_forms(given["text"], [(m["start"], m["end"]) for m in given["mentions"]])


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Tarrow] won. [Imogen Tarrow] and [I. Tarrow's] team.", ["Imogen Tarrow"] * 3),
        ("[Imogen Tarrow] met [Felix Tarrow]; [Tarrow] left.", [..., ..., "Tarrow"]),
        ("[Bank of Norwick] ([BON]) in [Norwick]", [..., "Bank of Norwick", "Norwick"]),
        ("[West Norwick] is not [Norwick].", ["West Norwick", "Norwick"]),
        ("[Felix Tarrow Jr.] and [Felix Tarrow]", [..., "Felix Tarrow"]),
        ("[Larkfield], formerly [Starglass]. [Starglass] grew.", ["Larkfield"] * 3),
        ("[Imogen Tarrow] said [she] sold [her] lathe.", ["Imogen Tarrow"] * 3),
        ("[Imogen Tarrow], a retired [cellist], [who] plays", ["Imogen Tarrow"] * 3),
        ("[It] rained, and [he] left.", ["it", "he"]),
        ("[POLICE] called: [the police] came [on Monday]", ["the police"] * 2 + ["the monday"]),
        ("She flew [to the U.S.] with [Canadians].", ["United States", "Canada"]),
        ("[Norwick, Ill.] and [Ill.], but [Ill] too", ["Norwick, Ill.", ..., ...]),
        ("[Tarrow, Imogen]; [Larkfield, Inc.]", ["Imogen Tarrow", "Larkfield, Inc."]),
        ("[Norwick] and the [Norwickers]; [Ossia], [Ossian]", ["Norwick"] * 2 + ["Ossia"] * 2),
        ("[Ann Lee] and [Ann Leen]", ["Ann Lee", "Ann Leen"]),
        ("[Ann Welsh] spoke. [Welsh] left.", ["Ann Welsh"] * 2),
        ("[imogen tarrow] wrote to [tarrow]", ["imogen tarrow"] * 2),
        ("[Will Quill] joined the [WHO].", ["Will Quill", "WHO"]),
    ],
)
def test_fullest_forms(marked, expected):
    found = forms(marked)
    assert found == [
        form if want is ... else want for form, want in zip(found, expected, strict=True)
    ]
