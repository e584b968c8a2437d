"""Each gives what the running job has already, whatever options it is passed."""

from __future__ import annotations

from typing import Any

from brine_bridge.dunders import BY_KIND, COMMON


def minion_mods(opts: Any, *unused: Any, **options: Any) -> Any:
    return COMMON["__salt__"]


def utils(opts: Any, *unused: Any, **options: Any) -> Any:
    return COMMON["__utils__"]


def states(opts: Any, *unused: Any, **options: Any) -> Any:
    return BY_KIND["states"]["__states__"]


def runner(opts: Any, *unused: Any, **options: Any) -> Any:
    return BY_KIND["runners"]["__salt__"]


def grains(opts: Any, *unused: Any, **options: Any) -> Any:
    return COMMON["__grains__"].copy()
