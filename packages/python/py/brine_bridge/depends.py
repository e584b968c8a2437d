"""The decorator `salt.utils.decorators.depends`."""

from __future__ import annotations

import shlex
import subprocess
from typing import Any, Callable

Function = Callable[..., Any]


def depends(*needs: bool | str, **options: Any) -> Callable[[Function], Function]:
    """Withdraws a function unless each need is met: a flag is true, a name is imported, or a command succeeds."""

    def is_met(need: bool | str, function: Function) -> bool:
        if not isinstance(need, str):
            return bool(need)
        if "retcode" not in options and "nonzero_retcode" not in options:
            return function.__globals__.get(need.partition(".")[0]) is not None
        try:
            status = subprocess.run(shlex.split(need), capture_output=True, check=False).returncode
        except OSError:
            return False
        return bool(
            status == options["retcode"] if "retcode" in options else bool(status) == options["nonzero_retcode"]
        )

    def decorate(function: Function) -> Function:
        inner = function
        while hasattr(inner, "__wrapped__"):
            inner = inner.__wrapped__
        if all(is_met(need, inner) for need in needs):
            return function
        fallback: Function | None = options.get("fallback_function")
        vars(function)["__unmet_dependency__"] = True
        return fallback or function

    return decorate
