"""Hands what extensions log and print to Brine."""

from __future__ import annotations

import io
import logging
import sys
from typing import Any

from .channel import channel

_EXTRA_LEVELS = {"garbage": 1, "trace": 5, "profile": 15}


class _Forwarder(logging.Handler):
    def handle(self, record: logging.LogRecord) -> bool:
        # The handler's own lock is not taken: the channel has one, and two could deadlock.
        try:
            channel.tell("log", record.levelno, record.name, self.format(record))
        except Exception:
            self.handleError(record)
        return True


class _Printed(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        text = bytes(data).decode(errors="replace")
        channel.tell("print", text[:-1] if text.endswith("\n") else text)
        return len(data)


def capture() -> None:
    """It may be called again, to undo what importing a real Salt does to logging."""
    for name, level in _EXTRA_LEVELS.items():
        setattr(logging.Logger, name, _method(level))
    logging.getLogger().handlers[:] = [_Forwarder()]
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(_Printed()), "utf-8", "backslashreplace", line_buffering=True)


def _method(level: int) -> Any:
    return lambda logger, *args, **kwargs: logger.log(level, *args, **kwargs)
