"""An input file or standard input: its source name, its format, and its chunks."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from stream_er.errors import InputError, SettingsError
from stream_er.ingest.names import check_source

if TYPE_CHECKING:
    from stream_er.ingest.chunk import Chunk

STDIN = Path("-")
GZIP_MAGIC = b"\x1f\x8b"


class Format(NamedTuple):
    module: str  # in `formats`, with a function `read(file, stream)` that yields chunks
    extensions: tuple[str, ...]
    unit: str  # what its places count


FORMATS = {
    "csv": Format("delimited", (".csv",), "line"),
    "tsv": Format("delimited", (".tsv", ".tab"), "line"),
    "jsonl": Format("json_lines", (".jsonl", ".ndjson"), "line"),
    "json": Format("json_document", (".json",), "record"),
    "parquet": Format("parquet", (".parquet", ".pq"), "row"),
    "excel": Format("excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "row"),
    "xml": Format("xml_records", (".xml",), "record"),
    "ntriples": Format("rdf", (".nt",), "subject"),
    "turtle": Format("rdf", (".ttl", ".turtle"), "subject"),
    "rdfxml": Format("rdf", (".rdf", ".owl"), "subject"),
}
_BY_EXTENSION = {ext: name for name, known in FORMATS.items() for ext in known.extensions}
# A web page, and the binary files that people most often take for a table.
_NOT_READ = (
    rb"(?i:<!doctype html|<html)|%PDF-|\{\\rtf|SQLite format 3|Obj\x01|ARROW1"
    rb"|\x89PNG|\xff\xd8\xff"
)
_BY_START = (
    (rb"\[\s*[{\]]|\{\s*\n", "json"),
    (rb"\{", "jsonl"),
    (rb"@prefix|@base|<\w+://\S+>\s+<", "turtle"),
    (rb"<", "xml"),
    (rb"PAR1", "parquet"),
    (rb"PK\x03\x04", "excel"),
)


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    records: str | None = None  # JSON and XML: the path to the records
    types: tuple[str, ...] = ()  # RDF


@dataclass
class InputFile:
    path: Path
    source: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    format: str = "csv"
    id_field: str | None = None  # set by a format that has ids of its own
    notes: list[str] = field(default_factory=list)  # what the reader skipped or assumed
    bytes_read: int = 0

    def __str__(self) -> str:
        return "standard input" if self.path == STDIN else str(self.path)

    @property
    def unit(self) -> str:
        return FORMATS[self.format].unit

    def locate(self, place: int) -> str:
        return f"{self}, {self.unit} {place}"

    def chunks(self) -> Iterator["Chunk"]:
        with self._open() as raw:
            stream = raw
            try:
                if raw.peek(2).startswith(GZIP_MAGIC):
                    stream = cast(io.BufferedReader, gzip.GzipFile(fileobj=raw))
                self.format = self.options.format or self._format_of(stream)
                for chunk in self.read_as(self.format, stream):
                    self.bytes_read = raw.tell() if raw.seekable() else 0
                    yield chunk
            except (gzip.BadGzipFile, zlib.error, EOFError) as error:
                raise InputError(f"{self}: the gzip data is damaged or cut short") from error
            except UnicodeError as error:
                raise InputError(f"{self}: {self.wrong_encoding}") from error

    def _open(self) -> io.BufferedReader:
        if self.path != STDIN:
            return self.path.open("rb")
        # A reader of our own: Python aborts at exit if a thread is waiting in the one it made.
        try:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        except io.UnsupportedOperation:  # it was replaced by a stream in memory
            return io.BufferedReader(io.BytesIO(sys.stdin.buffer.read()))

    def read_as(self, name: str, stream: BinaryIO) -> Iterator["Chunk"]:
        self.format = name
        return import_module(f"stream_er.ingest.formats.{FORMATS[name].module}").read(self, stream)

    @property
    def encoding(self) -> str:
        name = self.options.encoding or "utf-8"
        try:
            "".encode(name)
        except LookupError:
            raise SettingsError(f"--encoding {name} is not a text encoding") from None
        return codecs.lookup(name).name

    @property
    def wrong_encoding(self) -> str:
        return (
            f"the text is not {self.encoding.upper()}. "
            "Name its encoding with --encoding, as in cp1252 or utf-16"
        )

    @property
    def extension(self) -> str:
        return _without_gz(self.path).suffix.lower()

    def not_a_table(self) -> InputError:
        return InputError(
            f"{self} is not a table, or not in a format that is read: CSV, TSV, JSON, JSON Lines, "
            "Parquet, Excel, XML or RDF. Convert it, or name its format with --format"
        )

    def _format_of(self, stream: io.BufferedReader) -> str:
        start = stream.peek(64).lstrip(codecs.BOM_UTF8 + b" \t\r\n")
        if re.match(_NOT_READ, start) and not _BY_EXTENSION.get(self.extension, "").endswith("xml"):
            raise self.not_a_table()
        by_content = next((name for mark, name in _BY_START if re.match(mark, start)), "csv")
        named = _BY_EXTENSION.get(self.extension, by_content)
        return "json" if (named, by_content) == ("jsonl", "json") else named


def input_files(
    paths: Sequence[Path], options: ReadOptions, source: str | None = None
) -> list[InputFile]:
    """Name each file's source. Two files may not share one, or their records would collide."""
    if source is not None and len(paths) > 1:
        raise SettingsError("--source names the source of one file, and there are several")
    files: dict[str, InputFile] = {}
    for path in paths:
        name = check_source(source_of(path) if source is None else source)
        if name in files:
            raise SettingsError(
                f"{files[name]} and {path} would both be the source {name!r}, and records of one "
                "could replace records of the other. Rename one, or run each with its own --source"
            )
        files[name] = InputFile(path, name, options)
    return list(files.values())


def source_of(path: Path) -> str:
    # A file's name may hold bytes that are not text; a source's may not.
    return "stdin" if path == STDIN else _without_gz(path).stem.encode(errors="replace").decode()


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
