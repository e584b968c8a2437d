"""Sets the process up for each call from Brine, and turns its outcome into a reply."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import logging
import os
import signal
import sys
from typing import Any

from . import installed, output
from .channel import channel
from .codec import encode
from .errors import describe
from .job import Call, Job, calls
from .loader import show_state
from .operations import OPERATIONS

_jobs: dict[int, Job] = {}
_import_roots: list[str] = []


def main(long_tail: bool) -> None:
    faulthandler.enable(2)
    # Control-C reaches the whole process group, and Brine decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if long_tail:
        # A real Salt, if there is one, now comes before our own `salt`.
        sys.path[:] = [*(path for path in sys.path if path != installed.HOME), installed.HOME]
        installed.adapt_salt()
    # Compiled files would litter users' folders, and a sync within the same second would leave them stale.
    sys.dont_write_bytecode = True
    output.capture()
    channel.serve(_answer)


def _answer(message: list[Any]) -> bytes:
    _, operation, args, frame = message
    for finished in frame["finished"]:
        _jobs.pop(finished, None)
    if frame["setting"]:
        _enter(**frame["setting"])
    call = Call(_jobs.setdefault(frame["job"], Job()), frame["view"], frame["state"])
    is_timed = not calls and frame["limit"] > 0
    if is_timed:
        # This timer needs no lock of Python's, so it also ends a hang within C code.
        faulthandler.dump_traceback_later(frame["limit"], exit=True, file=2)
    calls.append(call)
    umask = os.umask(frame["umask"])
    try:
        show_state()
        value = OPERATIONS[operation](*args)
        return encode(["value", call.retcode, value])
    except BaseException as error:
        return encode(["error", call.retcode, *describe(error)])
    finally:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        os.umask(umask)
        calls.pop()
        if calls:
            show_state()
        if is_timed:
            faulthandler.cancel_dump_traceback_later()


def _enter(environment: dict[str, str], folder: str, level: int, utils: list[str], roots: list[str]) -> None:
    """Starts a job, or goes on after a reload. What extensions have imported from their own folders is forgotten."""
    if environment != dict(os.environ):
        os.environ.clear()
        os.environ.update(environment)
    with contextlib.suppress(OSError):
        os.chdir(folder)
    logging.getLogger().setLevel(max(level, 1))
    prefixes = tuple(os.path.join(root, "") for root in roots)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(prefixes):
            del sys.modules[name]
    sys.path[:] = [*(path for path in sys.path if path not in _import_roots), *utils]
    _import_roots[:] = utils
    importlib.invalidate_caches()
