from __future__ import annotations

import functools
from typing import Any, Callable


def alias_function(fun: Callable[..., Any], name: str, doc: str | None = None) -> Callable[..., Any]:
    alias = functools.wraps(fun)(lambda *args, **kwargs: fun(*args, **kwargs))
    alias.__name__ = name
    alias.__doc__ = doc or f"\nThis function is an alias of ``{fun.__name__}``.\n{fun.__doc__ or ''}"
    return alias
