"""The OpenAPI description, made from the routes' signatures."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from stream_er.web import shapes
from stream_er.web.routes import ROUTES, Route

Json = dict[str, Any]

_FAILURES = {
    "400": "The request cannot be used.",
    "401": "The token is missing or wrong.",
    "403": "The request came from another site.",
    "404": "There is no such record or entity.",
    "409": "The state refuses this change.",
    "413": "The body is too large.",
    "503": "A shard or the broker does not answer. Try again.",
}


@cache
def description() -> Json:
    routes = [route for route in ROUTES if route.shape]
    types = [shapes.Error, shapes.Health, shapes.Readiness, *(route.shape for route in routes)]
    types += [parameter.annotation for route in routes for parameter in route.parameters.values()]
    found, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, found, strict=True))
    paths: dict[str, Json] = {
        "/healthz": _probe("Whether the process is alive.", _json(schemas[shapes.Health])),
        "/readyz": _probe("Whether the state is loaded.", _json(schemas[shapes.Readiness])),
        "/metrics": _probe("Prometheus metrics.", {"text/plain": {"schema": {"type": "string"}}}),
    }
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "stream-er", "version": version("stream-er")},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schemas: dict[Any, Json]) -> Json:
    answer, error = _json(schemas[route.shape]), _json(schemas[shapes.Error])
    responses = {"200": {"description": "Done.", "content": answer}}
    if "wait" in route.parameters:
        responses["202"] = {"description": "In Kafka, and not yet applied.", "content": answer}
    for status, meaning in _FAILURES.items():
        responses[status] = {"description": meaning, "content": error}
    operation: Json = {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": [],
        "responses": responses,
    }
    for name, parameter in route.parameters.items():
        schema, required = schemas[parameter.annotation], parameter.default is parameter.empty
        if name == "body":
            operation["requestBody"] = {"required": True, "content": _json(schema)}
            continue
        operation["parameters"].append(
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in route.path else "query",
                "required": required,
                "schema": schema if required else schema | {"default": parameter.default},
            }
        )
    return operation


def _probe(summary: str, content: Json) -> Json:
    meanings = {"200": "Yes.", "503": "No."} if "application/json" in content else {"200": "Done."}
    responses = {code: {"description": text, "content": content} for code, text in meanings.items()}
    return {"get": {"summary": summary, "security": [], "responses": responses}}


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
