"""The program leaves early, and must still do all that a process does at its end."""

import subprocess
import sys

import pytest

PROGRAM = """
import atexit, sys, threading, time
from stream_er.runtime.interpreter import run_and_exit

def program():
    sys.stdout.reconfigure(write_through=False)
    atexit.register(print, "handler", end="")
    threading.Thread(target=lambda: (time.sleep(0.05), print("thread", end=" "))).start()
    {end}

run_and_exit(program)
"""


@pytest.mark.parametrize(
    ("end", "status"),
    [("sys.exit(0)", 0), ("sys.exit(2)", 2), ("sys.exit('why')", 1), ("1 / 0", 1), ("pass", 0)],
)
def test_threads_handlers_output_and_status_survive(end, status):
    command = [sys.executable, "-c", PROGRAM.format(end=end)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("thread handler", status)
