"""Exceptions on their way to Brine and back."""

from __future__ import annotations

import builtins
import importlib
import os
import traceback

#: Brine shows these by their message. Any other exception comes with its traceback.
_EXPECTED = ("CommandExecutionError", "CommandNotFoundError", "SaltInvocationError")
_OWN_FOLDER = os.path.dirname(__file__)

#: The exception that left last, so that it is itself again if it comes back through one of Brine's functions.
_latest: dict[tuple[str, str], BaseException] = {}


def describe(error: BaseException) -> list[object]:
    """Its kind, its message, its traceback, and the file and line of each frame."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not _is_own(frame.filename)]
    trace = "".join(report.format())
    if not trace.startswith("Traceback"):
        trace = f"Traceback (most recent call last):\n{trace}"
    kind = next((base.__name__ for base in type(error).__mro__ if base.__name__ in _EXPECTED), None)
    is_misuse = isinstance(error, TypeError) and not report.stack
    message = str(error) if kind or is_misuse else trace.rstrip()
    kind = kind or type(error).__name__
    _latest.clear()
    _latest[kind, message] = error
    places = [(frame.filename, frame.lineno) for frame in report.stack]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    return [kind, message, trace, places]


def rebuild(kind: str, message: str) -> BaseException:
    if (kind, message) in _latest:
        return _latest.pop((kind, message))
    exceptions = importlib.import_module("salt.exceptions")
    found = getattr(builtins, kind, None) or getattr(exceptions, kind, None)
    usable = isinstance(found, type) and issubclass(found, Exception) and not issubclass(found, UnicodeError)
    error: BaseException = (found if found and usable else exceptions.CommandExecutionError)(message)
    return error


def _is_own(filename: str) -> bool:
    return filename.startswith((_OWN_FOLDER, "<frozen importlib"))
