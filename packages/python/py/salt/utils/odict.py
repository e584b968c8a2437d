from __future__ import annotations

from collections import OrderedDict
from typing import Any, Callable

__all__ = ["DefaultOrderedDict", "OrderedDict"]


class DefaultOrderedDict(OrderedDict):  # type: ignore[type-arg]
    def __init__(self, default_factory: Callable[[], Any] | None = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.default_factory = default_factory

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        return self.setdefault(key, self.default_factory())

    def copy(self) -> DefaultOrderedDict:
        return DefaultOrderedDict(self.default_factory, self)
