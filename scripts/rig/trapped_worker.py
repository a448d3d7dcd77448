"""`stream-er`, with a trap before each step of a commit.

When the file STATE.trap names a step and a signal, the process sends itself that signal there.
"""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

STEPS = (
    "_send_changelog",
    "_send_output",
    "_send_checkpoint",
    "_commit_in_kafka",
    "_write_to_disk",
)
AFTER_ALL = "after_all"
PROGRAM = (sys.executable, __file__)


def trap_file(state: Path) -> Path:
    return state.with_suffix(".trap")


def main() -> None:
    from stream_er.cli.main import main as stream_er
    from stream_er.worker.transactions import Transactions

    state = next(word for word in sys.argv if word.startswith("--state="))
    trap = trap_file(Path(state.removeprefix("--state=")))

    def spring(step: str, transactions: Any) -> None:
        try:
            wanted, _, signal_name = trap.read_text().partition(" ")
            if wanted != step:
                return
            transactions._producer.flush(5)  # so that the broker holds the unfinished transaction
            trap.unlink()
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.Signals[signal_name])

    def trapped(step: str, real: Callable[..., Any]) -> Callable[..., Any]:
        def method(self: Any, *arguments: Any) -> Any:
            spring(step, self)
            result = real(self, *arguments)
            if step == STEPS[-1]:
                spring(AFTER_ALL, self)
            return result

        return method

    for step in STEPS:
        setattr(Transactions, step, trapped(step, getattr(Transactions, step)))
    stream_er(prog_name="stream-er")


if __name__ == "__main__":
    main()
