"""The page's files, which ship in the package."""

from functools import cache
from importlib.resources import files

CONTENT_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


@cache
def assets() -> dict[str, str]:
    folder = files("stream_er.web") / "static"
    return {
        file.name: file.read_text(encoding="utf-8")
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.rpartition(".")[2] in CONTENT_TYPES
    }
