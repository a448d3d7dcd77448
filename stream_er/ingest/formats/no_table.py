"""Text that is no table. CSV is what is left when no other format fits, and would take anything."""

import re
from collections.abc import Sequence

from stream_er.ingest.formats.header import ROWS_EXAMINED, Row, used_width, usual_length

_OF_TABLES = ("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat")
_MOST_WORDS_IN_A_NAME = 15
_SIGNATURE = re.compile(r"BEGIN:V[A-Z]+\n|@\w+ *\{|(CREATE TABLE|INSERT INTO) ")
_COMMENT = ("#", "%", "--", "//")
# A line that names its one value, as in vCard, BibTeX, RIS, MEDLINE, LDIF, YAML and INI.
_TAGGED = re.compile(r"\s*(?:- )?([A-Za-z][\w.;-]*) *[:=](?!//)|([A-Z][A-Z0-9]{1,3}) *- ")


def is_no_table(text: str, rows: Sequence[Row], extension: str) -> bool:
    """`rows` are the first of the text, cut at its likeliest delimiter."""
    lines = [line for line in text.split("\n", 10 * ROWS_EXAMINED)[:-1] if line.strip()]
    lines = [line for line in lines if not line.startswith(_COMMENT)][:ROWS_EXAMINED]
    if not lines or not rows:
        return False
    if _SIGNATURE.match(f"{lines[0]}\n"):
        return True
    length = usual_length(rows)
    regular = [row for row in rows if len(row) == length and used_width(row) > 1]
    if len(regular) >= 0.8 * len(rows):
        return False
    if extension not in _OF_TABLES and 2 * len(regular) < len(rows):
        return True
    tags = [_TAGGED.match(line) for line in lines]
    if tags[0] and 2 * tags.count(None) < len(tags):
        return len({tag[0].strip() for tag in tags if tag}) > 2
    is_prose = length == 1 and len(lines[0].split()) > _MOST_WORDS_IN_A_NAME
    return is_prose and extension not in (".csv", ".tsv")
