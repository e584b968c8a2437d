"""Custom grains import this, since Salt gives them no `__salt__`."""

from __future__ import annotations

from typing import Any, Callable

from brine_bridge.dunders import MODULES

_QUIET = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}


def __getattr__(name: str) -> Callable[..., Any]:
    function = f"cmd.{_QUIET.get(name, name)}"
    if name.startswith("__") or function not in MODULES:
        raise AttributeError(f"'{function}' is not available")
    quiet = {"output_loglevel": "quiet"} if name in _QUIET else {}
    return lambda *args, **kwargs: MODULES[function](*args, **{**quiet, **kwargs})
