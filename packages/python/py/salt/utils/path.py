from __future__ import annotations

import os
import shutil
from collections.abc import Iterable

islink = os.path.islink
readlink = os.readlink
os_walk = os.walk

_USUAL_FOLDERS = "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/bin"


def which(exe: str | None = None) -> str | None:
    return shutil.which(exe, path=f"{os.environ.get('PATH', '')}:{_USUAL_FOLDERS}") if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def join(*parts: str) -> str:
    """Unlike `os.path.join`, a later part that starts with a slash does not discard the earlier ones."""
    return os.path.normpath(os.path.join(parts[0], *(part.lstrip("/") for part in parts[1:]))) if parts else ""
