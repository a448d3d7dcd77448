"""Some values of each field of a file, for schema matching."""

from stream_er.errors import InputError
from stream_er.ingest.files import InputFile
from stream_er.records import ITEM

RECORDS_READ = 5000
VALUES_KEPT = 500


def sample_fields(file: InputFile) -> tuple[dict[str, list[str]], list[str]]:
    """The values by field, in the file's order of fields, and the rows that could not be read."""
    fields: dict[str, list[str]] = {}
    problems, count = [], 0
    for chunk in file.chunks():
        problems += [f"{file.locate(place)}: {cause}" for place, cause in chunk.problems]
        for name, column in chunk.columns.items():
            items = (item for cell in column.to_pylist() for item in cell.split(ITEM))
            fields.setdefault(name, []).extend(i.decode().strip() for i in items if i.strip())
        count += len(chunk)
        if count >= RECORDS_READ:
            break
    fields.pop(file.id_field or "", None)
    if not fields:
        raise InputError(problems[0] if problems else f"{file} has no records to map")
    return {name: seen[:: len(seen) // VALUES_KEPT + 1] for name, seen in fields.items()}, problems
