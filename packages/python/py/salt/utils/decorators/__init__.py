from __future__ import annotations

import functools
from typing import Any, Callable

from brine_bridge.depends import depends

__all__ = ["depends", "memoize"]


def memoize(func: Callable[..., Any]) -> Callable[..., Any]:
    results: dict[str, Any] = {}

    @functools.wraps(func)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        key = repr((args, sorted(kwargs.items())))
        if key not in results:
            results[key] = func(*args, **kwargs)
        return results[key]

    return remembering
