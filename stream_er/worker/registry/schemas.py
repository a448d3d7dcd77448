"""The schemas of a Schema Registry, each fetched once and compiled into a decoder."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from stream_er.errors import InputError, SettingsError
from stream_er.worker.errors import UnavailableError

# The worker tries again by itself, and must hear of a stop or an election in between.
_DEFAULTS = {"timeout": 5, "max.retries": 0}
_NUMBERS = ("timeout", "max.retries", "retries.wait.ms", "retries.max.wait.ms", "cache.capacity")
_NOT_FOUND = (40401, 40402, 40403)  # a bare 404 is a wrong URL, and no fault of the message
_MODULES = {"AVRO": "avro", "PROTOBUF": "protobuf", "JSON": "json_schema"}


class Decoder(NamedTuple):
    decode: Callable[[bytes], Any]  # takes what follows the schema's id
    connect_name: str = ""  # what Kafka Connect called the schema, if it made it


class Schemas:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        try:
            numbers = {name: int(settings[name]) for name in _NUMBERS if name in settings}
            self._client = SchemaRegistryClient({**_DEFAULTS, **settings, **numbers})
        except (OSError, TypeError, ValueError) as error:
            raise SettingsError(f"a schema_registry setting is wrong: {error}") from None

    def decoder(self, schema_id: int) -> Decoder:
        """Raises `InputError` if the registry has no usable schema, and else `UnavailableError`."""
        schema = self._ask(self._client.get_schema, schema_id)
        references = self._references(schema, {})
        try:
            module = import_module(f"{__package__}.{_MODULES[schema.schema_type or 'AVRO']}")
            return module.decoder(schema.schema_str, references)
        except Exception as error:  # each library has errors of its own
            raise InputError(f"it cannot be used: {error!r}") from None

    def _references(self, schema: Schema, found: dict[str, str]) -> dict[str, str]:
        """The text of each schema that this one needs, by name. Each follows those it needs."""
        for one in schema.references or ():
            if one.name not in found:
                inner = self._ask(self._client.get_version, one.subject, one.version, True).schema
                self._references(inner, found)
                found[str(one.name)] = inner.schema_str
        return found

    def _ask(self, request: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return request(*arguments)
        except SchemaRegistryError as error:
            if error.error_code in _NOT_FOUND:
                raise InputError("the registry does not have it") from None
            cause = f"answers with HTTP status {error.http_status_code}"
        except Exception as error:  # of the HTTP client, the login, or an answer that is no JSON
            cause = f"does not answer: {error!r}"
        raise UnavailableError(f"the Schema Registry {cause}")
