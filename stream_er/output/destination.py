"""Where a result goes. A file appears whole or not at all."""

import gzip
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from stream_er.errors import SettingsError
from stream_er.state.folders import sync_folder

TABLE_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
LINK_FORMATS = {".nt": "same-as", ".ttl": "same-as", ".rdf": "alignment", ".xml": "alignment"}


class Destination(NamedTuple):
    path: Path | None  # None for standard output
    format: str

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            out = stack.enter_context(_replacing(self.path)) if self.path else sys.stdout.buffer
            if self.path and self.path.suffix.lower() == ".gz":
                # No name and no time, so that the same result gives the same bytes.
                out = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 4, out, mtime=0)))
            yield out
            out.flush()


def destination(
    path: Path | None,
    formats: dict[str, str] = TABLE_FORMATS,
    inputs: Iterable[Path | None] = (),
    option: str = "--out",
) -> Destination:
    """Check the path before any work is done. The first of `formats` is the default."""
    default = next(iter(formats.values()))
    if path is None or str(path) == "-":
        return Destination(None, default)
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension and extension not in formats:
        raise SettingsError(f"{option} {path} must end in one of {', '.join(formats)}")
    _check_place(path, [given for given in inputs if given], option)
    return Destination(path, formats.get(extension, default))


def _check_place(path: Path, inputs: Collection[Path], option: str) -> None:
    if not path.parent.is_dir():
        raise SettingsError(f"{option} {path}: there is no folder {path.parent}")
    if path.is_file() and any(given.exists() and path.samefile(given) for given in inputs):
        raise SettingsError(f"{option} {path} is also an input, and would be overwritten")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SettingsError(f"{option} {path} cannot be written: permission denied")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd")):
        with path.open("ab") as device:  # a pipe or a device is not ours to replace
            yield device
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as out:
            if path.exists():
                shutil.copymode(path, partial)
            yield out
            out.flush()
            os.fsync(out.fileno())
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)
