"""Made-up records, the same records in each format, and two ways to read them back."""

import csv
import io
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet
from click.testing import CliRunner

from stream_er.cli.main import main
from stream_er.config import Settings
from stream_er.ingest.feed import Feed
from stream_er.ingest.files import ReadOptions, input_files
from stream_er.records import ROW, unpack

ROOT = Path(__file__).parents[1]
EXAMPLES = [ROOT / "examples/customers.csv", ROOT / "examples/signups.jsonl"]
GIVEN = "Anna Boris Clara David Elena Felix Greta Hugo Irene Jonas Karin Louis Marta Oscar"


def made_up_word(chance):
    syllables = (chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))
    return "".join(syllables).title()


def made_up_people(count, seed=0):
    """Each person twice, the second time with no e-mail. Ids are NUMBER-a and NUMBER-b."""
    chance, rows = random.Random(seed), []
    for number in range(count):
        given, family = chance.choice(GIVEN.split()), made_up_word(chance)
        year, month, day = (chance.randint(*span) for span in ((1940, 2000), (1, 12), (1, 28)))
        person = {
            "first_name": given,
            "last_name": family,
            "born": f"{year}-{month:02}-{day:02}",
            "street": f"{chance.randint(1, 400)} {made_up_word(chance)} Road",
            "zip": f"0{chance.randint(1000, 9999)}",
            "email": f"{given}.{family}@example.com".lower(),
        }
        rows += [{"id": f"{number}-a"} | person, {"id": f"{number}-b"} | person | {"email": ""}]
    chance.shuffle(rows)
    return rows


def true_groups(rows):
    return _groups((row["id"].partition("-")[0], row["id"]) for row in rows)


def save(path, rows):
    """Write flat records in the format of the path's extension."""
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="," if path.suffix == ".csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        save_sheets(path, People=[list(rows[0]), *(list(row.values()) for row in rows)])
    else:
        elements = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in row.items()) for row in rows)
        path.write_bytes(f"<all>{''.join(f'<one>{e}</one>' for e in elements)}</all>".encode())
    return path


def save_sheets(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class Read(NamedTuple):
    records: dict
    times: list
    rejects: list
    notes: list


def read(path, settings=None, **options):
    """What the resolver would be given. A delete has no fields at all."""
    (file,) = input_files([path], ReadOptions(**options))
    found = Read({}, [], [], file.notes)

    def reject(message):
        found.rejects.append(message.removeprefix(f"{path}, "))

    for blocks in Feed([file], settings or Settings(), reject).batches():
        for rows in blocks:
            found.records.update(unpack(row, rows.fields) for row in rows.data.split(ROW)[:-1])
            found.times.extend([] if rows.times is None else rows.times.tolist())
    return found


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(main, [str(a) for a in arguments], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    assert "a fault in stream-er" not in result.stderr
    return result


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def groups(text):
    """The ids of each entity of a result."""
    return _groups((row["entity"], row["id"]) for row in table(text))


def _groups(pairs):
    members = defaultdict(list)
    for entity, record_id in pairs:
        members[entity].append(record_id)
    return sorted(map(sorted, members.values()))
