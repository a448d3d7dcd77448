"""`python -m stream_er` is the `stream-er` program."""

from stream_er.cli.main import main
from stream_er.runtime.interpreter import run_and_exit


def run() -> None:
    run_and_exit(lambda: main(prog_name="stream-er"))


if __name__ == "__main__":
    run()
