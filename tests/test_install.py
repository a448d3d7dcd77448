"""Installed outside the checkout, it resolves a file. The dependencies are this environment's."""

import os
import shutil
import subprocess
import sys

from file_helpers import EXAMPLES, ROOT, groups

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def installed(requirement, target):
    """The package's files, by path."""
    call(*PIP, "install", "--no-deps", "--no-compile", "--target", target, requirement)
    return files_in(target / "stream_er")


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_wheel_and_a_git_url_install_a_copy_that_resolves_a_file(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "stream_er", source / "stream_er", ignore=ignored)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *step)
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)

    # The two are the same files, so one run, which has to compile, speaks for both.
    expected = files_in(source / "stream_er")
    assert installed(next(tmp_path.glob("*.whl")), tmp_path / "from-wheel") == expected
    assert installed(f"git+{source.as_uri()}", target) == expected

    environment = os.environ | {"PYTHONPATH": str(target), "STREAM_ER_CACHE": str(tmp_path / "c")}
    outside = {"cwd": tmp_path, "env": environment}
    home = call(sys.executable, "-c", "import stream_er; print(stream_er.__file__)", **outside)
    assert home.stdout.startswith(str(target))
    result = call(target / "bin/stream-er", "resolve", *EXAMPLES, **outside)
    assert groups(result.stdout) == groups((ROOT / "examples/truth.csv").read_text())
    assert "The first run compiles" in result.stderr
