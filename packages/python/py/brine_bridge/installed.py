"""The long tail: the modules of a Salt, and of `saltext` packages, that are installed in this interpreter."""

from __future__ import annotations

import functools
import importlib
import logging
import os
from types import ModuleType
from typing import Any

HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

log = logging.getLogger(__name__)


def folders(kind: str) -> list[str]:
    """A `saltext` package comes before Salt, since it replaces what Salt once had."""
    found = [folder for entry in _entry_points() for folder in _offered(entry, kind)]
    found += [os.path.join(root, kind) for root in _real_salt()]
    return [folder for folder in found if os.path.isdir(folder)]


def adapt_salt() -> None:
    """Salt's `depends` only makes a note for Salt's loader. Ours decides at once."""
    if _real_salt():
        from .depends import depends

        vars(importlib.import_module("salt.utils.decorators"))["depends"] = depends


def _real_salt() -> list[str]:
    return [root for root in importlib.import_module("salt").__path__ if os.path.dirname(root) != HOME]


@functools.lru_cache(maxsize=None)
def _entry_points() -> list[tuple[str, Any]]:
    from importlib import metadata

    loaded = []
    for distribution in metadata.distributions():
        for entry in distribution.entry_points:
            if entry.group == "salt.loader":
                try:
                    loaded.append((entry.name, entry.load()))
                except Exception:
                    log.exception("The Salt extension %s cannot be loaded", entry.name)
    return loaded


def _offered(entry: tuple[str, Any], kind: str) -> list[str]:
    """An entry point is a package with a folder for each kind, or a function that gives folders."""
    name, target = entry
    if isinstance(target, ModuleType):
        return [os.path.join(root, kind) for root in target.__path__]
    given = target()
    if isinstance(given, dict):
        return [str(folder) for folder in given.get(kind, ())]
    return [str(folder) for folder in given] if name in (f"{kind}_dirs", f"{kind.rstrip('s')}_dirs") else []
