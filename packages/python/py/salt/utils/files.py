from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any


def fopen(name: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    """Text is UTF-8, and its line ends are left as they are."""
    if "b" not in mode and len(args) < 2:
        kwargs = {"encoding": "utf-8", "newline": "", **kwargs}
    return open(name, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(name: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Iterator[IO[Any]]:
    """As `fopen`, under a lock: an exclusive one for writing. The file is emptied only once it is locked."""

    def keeping_content(path: str, flags: int) -> int:
        return os.open(path, flags & ~os.O_TRUNC, 0o666)

    with fopen(name, mode, *args, opener=keeping_content, **kwargs) as file:
        fcntl.flock(file, fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH)
        if "w" in mode:
            file.truncate(0)
        yield file


@contextlib.contextmanager
def fpopen(
    name: str, *args: Any, uid: int = -1, gid: int = -1, mode: int | None = None, **kwargs: Any
) -> Iterator[Any]:
    with fopen(name, *args, **kwargs) as file:
        os.fchown(file.fileno(), uid, gid)
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        yield file


def mkstemp(*args: Any, close_fd: bool = True, **kwargs: Any) -> Any:
    descriptor, path = tempfile.mkstemp(*args, **{"prefix": "__salt.tmp.", **kwargs})
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


@contextlib.contextmanager
def set_umask(mask: int | None) -> Iterator[None]:
    before = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(tgt: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(tgt)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def rename(src: str, dst: str) -> None:
    os.replace(src, dst)


def is_empty(filename: str) -> bool:
    return os.path.exists(filename) and os.path.getsize(filename) == 0


def normalize_mode(mode: Any) -> str | None:
    return None if mode is None else str(mode).strip("\"'").replace("0o", "0").lstrip("0").zfill(4)
