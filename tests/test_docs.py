"""The examples in the docs run, and the references leave nothing out."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from file_helpers import ROOT
from msgspec import inspect

from stream_er.cli.main import main
from stream_er.config import KindName, Settings
from stream_er.ingest.times import parse_time
from stream_er.inspection.explain import REASONS
from stream_er.web.routes import ROUTES

PAGES = ["commands", "input", "settings", "schema-matching", "http", "review", "documents"]
PAGES += ["python", "optimizer", "time", "quality", "from-an-export", "../README"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def shell(script):
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script.replace("8765", str(free.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "no_proxy": "localhost", "COLUMNS": "100"}
    # The trap stops a server that a failed example would leave running.
    command = ["bash", "-eo", "pipefail", "-c", f"trap 'jobs -p | xargs -r kill' EXIT\n{script}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_run_in_order(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall(page(name))
    assert blocks
    for language, text in blocks:
        if language == "sh":
            shell(text)
        elif language == "console":
            command, _, shown = text.removeprefix("$ ").partition("\n")
            assert shell(command) == shown
        elif language == "python":
            exec(text, {})


def setting_keys(kind, prefix=""):
    if isinstance(kind, inspect.DictType) and isinstance(kind.value_type, inspect.StructType):
        return setting_keys(kind.value_type, f"{prefix}NAME.")
    if not isinstance(kind, inspect.StructType):
        return [prefix.removesuffix(".")]
    return [key for f in kind.fields for key in setting_keys(f.type, f"{prefix}{f.name}.")]


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("commands", main.list_commands(None)),
        ("settings", [*setting_keys(inspect.type_info(Settings)), *get_args(KindName)]),
        ("http", [f"{route.method} {route.path}" for route in ROUTES if route.shape]),
        ("review", REASONS),
    ],
)
def test_a_reference_leaves_nothing_out(name, terms):
    assert [term for term in terms if f"`{term}`" not in page(name)] == []


def test_every_listed_spelling_of_a_time_is_read():
    section = page("input").partition("## Times")[2].partition("\n## ")[0]
    spellings = re.findall(r"`(.+?)`", "".join(re.findall(r"^\|.*", section, re.MULTILINE)))
    assert len(spellings) > 10
    assert all(parse_time("2024") <= parse_time(text) < parse_time("2025") for text in spellings)
