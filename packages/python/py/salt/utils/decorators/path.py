from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Callable

import salt.utils.path
from salt.exceptions import CommandNotFoundError

Function = Callable[..., Any]


def which(exe: str) -> Callable[[Function], Function]:
    return _needing([exe], f"The '{exe}' binary was not found in $PATH.")


def which_bin(exes: Sequence[str]) -> Callable[[Function], Function]:
    return _needing(exes, f"None of provided binaries({list(exes)}) were found in $PATH.")


def _needing(programs: Sequence[str], complaint: str) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if salt.utils.path.which_bin(programs) is None:
                raise CommandNotFoundError(complaint)
            return function(*args, **kwargs)

        return checked

    return decorate
