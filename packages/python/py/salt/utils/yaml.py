"""Brine's YAML, which reads and writes as Salt's does. PyYAML is not needed."""

from __future__ import annotations

from typing import IO, Any

from brine_bridge.job import ask
from salt.exceptions import CommandExecutionError
from salt.utils.stringutils import to_str


class YAMLError(Exception): ...


def safe_load(stream: Any) -> Any:
    try:
        return _plain(ask("load_yaml", to_str(stream.read() if hasattr(stream, "read") else stream)))
    except CommandExecutionError as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: Any, stream: IO[str] | None = None, **kwargs: Any) -> str | None:
    text: str = ask("dump_yaml", data, kwargs)
    if stream is None:
        return text
    stream.write(text)
    return None


load = safe_load
dump = safe_dump


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
