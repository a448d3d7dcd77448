"""The page as one file, with the API's answers for the overview and some entities inside it."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import orjson

from stream_er.resolver import Resolver
from stream_er.web import routes
from stream_er.web.assets import assets
from stream_er.web.local import LocalBackend


def report_html(resolver: Resolver) -> str:
    files = assets()
    # A module that comes from a data URL has no folder, so its imports go through a map.
    modules = {
        name: _data_url("text/javascript", re.sub(r'from "\./', 'from "', text))
        for name, text in files.items()
        if name.endswith(".js")
    }
    import_map = orjson.dumps({"imports": modules}).decode()
    digest = b64encode(sha256(import_map.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src data: 'sha256-{digest}'; style-src data:; img-src data:"
    )
    saved = orjson.dumps(asyncio.run(_answers(resolver)), option=orjson.OPT_SERIALIZE_NUMPY)
    inert = saved.decode().replace("<", "\\u003c")  # so that no value can end the element
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<script type="importmap">{import_map}</script>\n'
        f'<script type="application/json" id="saved">{inert}</script>\n'
    )
    return (
        files["index.html"]
        .replace("app.js", modules["app.js"])
        .replace("style.css", _data_url("text/css", files["style.css"]))
        .replace("icon.svg", _data_url("image/svg+xml", files["icon.svg"]))
        .replace("<title>", f"{head}<title>")
    )


async def _answers(resolver: Resolver) -> dict[str, Any]:
    """Keyed as `api.js` asks: a path, and then the values of its parameters."""
    backend = LocalBackend(resolver)
    try:
        saved = {
            "summary": await routes.get_summary(backend),
            "notable": await routes.list_notable(backend),
            "model": await routes.get_model(backend),
        }
        quality = await routes.get_quality(backend)
        for entity in {brief["id"]: None for some in saved["notable"].values() for brief in some}:
            formation = await routes.explain_entity(backend, entity)
            saved |= {
                f"entities/{entity}": await routes.get_entity(backend, entity),
                f"entities/{entity}/members": await routes.list_members(backend, entity),
                f"entities/{entity}/timeline": await routes.get_timeline(backend, entity),
                f"entities/{entity}/explain": formation,
                f"entities/{entity}/related": await routes.list_related(backend, entity),
            }
            for a, b in _listed_pairs(formation):
                saved[f"explain {a} {b}"] = await routes.explain_pair(backend, a, b)
        return saved | {"quality": quality}
    finally:
        await backend.close()


def _listed_pairs(formation: dict[str, Any]) -> Iterable[tuple[str, str]]:
    links = formation["steps"] + [neighbour["link"] for neighbour in formation["neighbours"]]
    return ((link["a"], link["b"]) for link in links)


def _data_url(content_type: str, text: str) -> str:
    return f"data:{content_type};charset=utf-8;base64,{b64encode(text.encode()).decode()}"
