"""`python -m stream_er` is the `stream-er` program."""

from stream_er.cli.main import main

main(prog_name="stream-er")
