from __future__ import annotations

import shlex
from typing import Any

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {key: value for key, value in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs: Any, raise_exc: bool = True) -> str:
    given = invalid_kwargs
    words = [f"{key}={value}" for key, value in given.items()] if isinstance(given, dict) else given
    message = f"The following keyword arguments are not valid: {', '.join(words)}"
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **kwargs: Any) -> Any:
    return shlex.split(s, **kwargs) if isinstance(s, str) else s


def split_input(val: Any) -> list[Any]:
    return val if isinstance(val, list) else [word.strip() for word in str(val).split(",")]
