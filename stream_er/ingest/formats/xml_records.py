"""XML: the elements that repeat nearest the root are the records."""

import codecs
import io
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import BinaryIO

from stream_er.errors import InputError
from stream_er.ingest import limits
from stream_er.ingest.chunk import Chunk, Parsed, chunks_of
from stream_er.ingest.files import InputFile
from stream_er.ingest.formats.safe_xml import create_parser, feed
from stream_er.ingest.objects import flatten

BLOCK_BYTES = 2 * limits.MAX_RECORD_BYTES  # so the first block shows a record repeating
RDF_ROOT = "http://www.w3.org/1999/02/22-rdf-syntax-ns# RDF"
SCHEMA_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance "

Path = tuple[str, ...]


def read(file: InputFile, stream: BinaryIO) -> Iterator[Chunk]:
    first = stream.read(BLOCK_BYTES)
    if not first.strip():
        return
    outline = _Outline(file, next(_in_utf8(file, iter([first]))))
    if outline.root == RDF_ROOT:
        yield from file.read_as("rdfxml", io.BytesIO(first + stream.read()))
        return
    blocks = chain([first], iter(lambda: stream.read(BLOCK_BYTES), b""))
    yield from chunks_of(_Records(file, outline).parse(_in_utf8(file, blocks)))


def _in_utf8(file: InputFile, blocks: Iterator[bytes]) -> Iterator[bytes]:
    if not file.options.encoding:
        return blocks
    return map(str.encode, codecs.iterdecode(blocks, file.encoding))


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    return name.rpartition(" ")[2]


def _too_deep(file: InputFile, line: int) -> InputError:
    return InputError(f"{file}, line {line}: {limits.TOO_DEEP}")


class _Outline:
    """How often each path occurs in the first block, and so where the records are."""

    def __init__(self, file: InputFile, data: bytes) -> None:
        self.root = ""
        self._file = file
        self._counts: Counter[Path] = Counter()
        self._structured: set[Path] = set()  # with attributes or children
        self._identified: set[Path] = set()
        self._path: Path = ()
        self._parser = create_parser(file)
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        feed(file, self._parser, data.lstrip(), False)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.root = self.root or name
        if len(self._path) > 2 * limits.MAX_DEPTH:
            raise _too_deep(self._file, self._parser.CurrentLineNumber)
        self._structured.add(self._path)
        if _local(name).lower() == "id":
            self._identified.add(self._path)
        self._path += (_local(name),)
        self._counts[self._path] += 1
        if attributes:
            self._structured.add(self._path)
            if "id" in map(str.lower, attributes):
                self._identified.add(self._path)

    def _end(self, _name: str) -> None:
        self._path = self._path[:-1]

    def records(self) -> tuple[Path, set[str]]:
        """The path of the records' parent, and the names of its children that are not records."""
        paths = sorted(self._counts, key=lambda path: (len(path), -self._counts[path]))
        if wanted := self._file.options.records:
            steps = tuple(wanted.split("."))
            chosen = [path for path in paths if path[-len(steps) :] == steps]
            if not chosen:
                raise InputError(f"{self._file} has no element {wanted!r} near its start")
        else:
            inner = [path for path in paths[1:] if path in self._structured]
            repeated = [path for path in inner or paths if self._counts[path] > 1]
            lone = [path for path in inner if path in self._identified]
            # A lone element with an id is the one record, unless what repeats in it has ids too.
            if lone and not self._identified.intersection(repeated[:1]):
                repeated = [path for path in repeated if len(path) <= len(lone[0])]
            chosen = repeated or lone or inner or paths
        if not chosen:
            return (), set()
        parent = chosen[0][:-1]
        siblings = [path for path in paths if path[:-1] == parent and path != chosen[0]]
        return parent, {
            path[-1]
            for path in siblings
            if wanted or path not in self._structured or not self._is_like(path, chosen[0])
        }

    def _is_like(self, path: Path, record: Path) -> bool:
        return self._counts[path] > 1 or {path, record} <= self._identified


class _Records:
    def __init__(self, file: InputFile, outline: _Outline) -> None:
        self._file = file
        self._parent, self._not_records = outline.records()
        self._skipped: dict[str, None] = {}
        self._outer: Path = ()  # the open elements around the records
        self._open: list[tuple[str, list[str]]] = []  # a record's open elements: path and text
        self._values: dict[str, list[str]] = {}
        self._size = self._count = 0
        self._problem = ""
        self._done: list[Parsed] = []
        self._parser = create_parser(file)
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.CharacterDataHandler = self._text

    def parse(self, blocks: Iterator[bytes]) -> Iterator[Parsed]:
        for block in chain([next(blocks).lstrip()], blocks, [None]):
            feed(self._file, self._parser, block or b"", block is None)
            yield from self._done
            self._done = []
        if self._skipped:
            self._file.notes.append(
                f"skipped the elements {', '.join(self._skipped)}; --records chooses others"
            )

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = _local(name)
        if len(self._open) + len(self._outer) > 2 * limits.MAX_DEPTH:
            raise _too_deep(self._file, self._parser.CurrentLineNumber)
        if self._open:
            above = self._open[-1][0]
            path = f"{above}.{name}" if above else name
            if len(self._open) > limits.MAX_DEPTH:
                self._problem = limits.TOO_DEEP
        elif self._outer == self._parent and name not in self._not_records:
            path, self._values, self._size, self._problem = "", {}, 0, ""
        else:
            on_the_way = self._outer == self._parent[: len(self._outer)]
            self._outer += (name,)
            if on_the_way and self._outer != self._parent[: len(self._outer)]:
                self._skipped[name] = None
            return
        self._open.append((path, []))
        for attribute, value in attributes.items():
            if not attribute.startswith(SCHEMA_INSTANCE) and self._has_room(value):
                self._add(f"{path}.@{_local(attribute)}".removeprefix("."), value)

    def _text(self, text: str) -> None:
        if self._open and self._has_room(text):
            self._open[-1][1].append(text)

    def _end(self, name: str) -> None:
        if not self._open:
            self._outer = self._outer[:-1]
            return
        path, parts = self._open.pop()
        if text := "".join(parts).strip():
            self._add(path or _local(name), text)
        if not self._open:
            self._count += 1
            try:
                if self._problem:
                    raise InputError(self._problem)
                fields = {k: v[0] if len(v) == 1 else v for k, v in self._values.items()}
                self._done.append(Parsed(self._count, flatten(fields)))
            except InputError as error:
                self._done.append(Parsed(self._count, error))

    def _has_room(self, text: str) -> bool:
        self._size += len(text)
        if self._size > limits.MAX_RECORD_BYTES:
            self._problem = limits.TOO_LARGE
        return not self._problem

    def _add(self, path: str, value: str) -> None:
        self._values.setdefault(path, []).append(value)
