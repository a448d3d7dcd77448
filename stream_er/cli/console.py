"""What a command shows on standard error while it works."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from stream_er.ingest.files import InputFile

if TYPE_CHECKING:
    from rich.progress import Progress

MOST_REJECTS_ON_A_TERMINAL = 50

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Console:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet, self._on_terminal = quiet, sys.stderr.isatty()
        self._progress: Progress | None = None
        self.rejected = 0

    def say(self, line: str) -> None:
        if not self._quiet:
            self._write(line)

    def warn(self, line: str) -> None:
        """Also when quiet."""
        self._write(line)

    def reject(self, message: str) -> None:
        self.rejected += 1
        if not self._on_terminal or self.rejected <= MOST_REJECTS_ON_A_TERMINAL:
            self._write(message)
        elif self.rejected == MOST_REJECTS_ON_A_TERMINAL + 1:
            self._write("... and more. Send standard error to a file to see them all.")

    def start(self, files: Sequence[InputFile]) -> None:
        if self._quiet or not self._on_terminal:
            return
        from rich import console, progress

        self._files, self._resolved = files, 0
        sized = all(file.path.is_file() for file in files)
        self._progress = progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}"),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        total = sum(file.path.stat().st_size for file in files) if sized else None
        self._task = self._progress.add_task("reading", total=total)
        self._progress.start()

    def advance(self, resolved: int, read: int) -> None:
        """Reading runs ahead, so the bar shows the resolved share of the bytes read."""
        if self._progress:
            self._resolved += resolved
            done = sum(file.bytes_read for file in self._files) * self._resolved / max(read, 1)
            self._progress.update(
                self._task, completed=done, description=f"{self._resolved:,} records"
            )

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
            self._progress = None

    def _write(self, line: str) -> None:
        # Names and values come from the input, and must not steer the terminal.
        click.echo(_CONTROL.sub(lambda found: repr(found[0])[1:-1], line), file=sys.stderr)
