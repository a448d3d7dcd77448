"""Documents from JSON Lines, from tables, and from text files and folders of them."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO

from stream_er.config import Settings
from stream_er.documents.document import (
    MAX_DOCUMENT_BYTES,
    TOO_LARGE,
    Document,
    parse_document,
    read_document,
)
from stream_er.errors import InputError
from stream_er.ingest.chunk import Chunk
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.text import Block, line_blocks
from stream_er.ingest.names import find_field
from stream_er.ingest.objects import parse_json

TEXT_EXTENSIONS = (".txt", ".text", ".md")

Place = int | Path  # a line or a row, or a text file
Read = tuple[Place, Document | InputError]


class DocumentFile(InputFile):
    def documents(self, settings: Settings) -> Iterator[Read]:
        if self.path.is_dir():
            for path in self._text_files():
                yield path, self._text(path, path.relative_to(self.path).as_posix())
        elif _is_text(self.path) and not self.options.format:
            yield self.path, self._text(self.path, self.path.name)
        else:
            for part in self.chunks():
                lines = isinstance(part, Block)
                yield from self._lines(part, settings) if lines else _rows(part, settings)

    def read_as(self, name: str, stream: BinaryIO) -> Iterator[Any]:
        # A chunk's flat columns cannot tell an empty list of mentions from an absent one.
        return line_blocks(self, stream) if name == "jsonl" else super().read_as(name, stream)

    def where(self, place: Place) -> str:
        return self.locate(place) if isinstance(place, int) else str(place)

    def _lines(self, block: Any, settings: Settings) -> Iterator[Read]:
        if block.text is None:
            yield block.first_line, InputError(TOO_LARGE)
            return
        for place, line in enumerate(block.text.split("\n"), block.first_line):
            if line.strip() not in ("", "null"):
                try:
                    yield place, parse_document(line.encode(), settings)
                except UnicodeEncodeError:
                    yield place, InputError(self.wrong_encoding)
                except InputError as error:
                    yield place, error

    def _text_files(self) -> list[Path]:
        visible = [
            path
            for path in sorted(self.path.rglob("*"))
            if not any(part.startswith(".") for part in path.relative_to(self.path).parts)
            and not path.is_dir()
        ]
        # A link could lead out of the folder, to a file that nobody meant to publish.
        texts = [path for path in visible if _is_text(path) and not path.is_symlink()]
        if skipped := len(visible) - len(texts):
            endings = ", ".join(TEXT_EXTENSIONS)
            self.notes.append(f"skipped {skipped:,} of its files: links, or not one of {endings}")
        return texts

    def _text(self, path: Path, document_id: str) -> Document | InputError:
        try:
            if not path.is_file():
                raise InputError("it is not a regular file")
            with path.open("rb") as stream:
                data = stream.read(MAX_DOCUMENT_BYTES + 1)
            if len(data) > MAX_DOCUMENT_BYTES:
                raise InputError(TOO_LARGE)
            text = data.decode(self.encoding).removeprefix("\ufeff")
            if "\0" in text:
                raise InputError(self.wrong_encoding)
            return read_document({"id": document_id, "text": text}, Settings())
        except UnicodeError:
            return InputError(self.wrong_encoding)
        except OSError as error:
            return InputError(error.strerror or str(error))
        except InputError as error:
            return error


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in TEXT_EXTENSIONS


def _rows(chunk: Chunk, settings: Settings) -> Iterator[Read]:
    for place, cause in chunk.problems:
        yield place, InputError(cause)
    columns = {name: chunk.texts(name) for name in chunk.columns}
    listed = find_field("mentions", columns)
    for at, place in enumerate(chunk.places.tolist()):
        row: dict[str, Any] = {name: cells[at] for name, cells in columns.items()}
        try:
            if chunk.deletes is not None and chunk.deletes[at]:
                row["deleted"] = True
            if "mentions.start" in row:
                pairs = zip_longest(
                    row["mentions.start"].split(), row.get("mentions.end", "").split()
                )
                row["mentions"] = [{"start": start, "end": end} for start, end in pairs] or None
            elif listed:
                row[listed] = parse_json(row[listed].encode()) if row[listed] else None
            yield place, read_document(row, settings)
        except InputError as error:
            yield place, error
