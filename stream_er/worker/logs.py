"""Logs as JSON Lines on standard error. What is passed as `extra` becomes fields."""

import logging
from datetime import UTC, datetime

import orjson

_STANDARD_ATTRIBUTES = {*logging.makeLogRecord({}).__dict__, "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            **{k: v for k, v in record.__dict__.items() if k not in _STANDARD_ATTRIBUTES},
        }
        if record.exc_info:
            line["error"] = repr(record.exc_info[1])
        return orjson.dumps(line, default=str).decode()


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Only our own: the libraries' debug lines can hold settings and records.
    logging.getLogger("stream_er").setLevel(level.upper())
