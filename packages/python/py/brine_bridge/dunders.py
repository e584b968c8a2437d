"""`__salt__`, `__opts__` and their kin. Each stands for what the call under way sees."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, Callable, Mapping, MutableMapping

from .job import ask, current


class Data(MutableMapping[Any, Any]):
    def __init__(self, value: Callable[[], dict[Any, Any]]) -> None:
        self.value = value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Lets it pass `isinstance(__opts__, dict)`."""
        return dict

    def __getitem__(self, key: Any) -> Any:
        return self.value()[key]

    def __setitem__(self, key: Any, item: Any) -> None:
        self.value()[key] = item

    def __delitem__(self, key: Any) -> None:
        del self.value()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())

    def copy(self) -> dict[Any, Any]:
        return dict(self.value())

    __copy__ = copy

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (self.value(),)


class Functions(Mapping[str, Callable[..., Any]]):
    """The functions of one kind, whether Brine or Python has them."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __getitem__(self, name: str) -> Callable[..., Any]:
        known = current().job.functions
        if (self._kind, name) not in known:
            found = self._find(name)
            known[self._kind, name] = found
        return known[self._kind, name]

    def __setitem__(self, name: str, function: Callable[..., Any]) -> None:
        current().job.functions[self._kind, name] = function

    def __iter__(self) -> Iterator[str]:
        yield from ask("names", self._kind)

    def __len__(self) -> int:
        return len(ask("names", self._kind))

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, module: str) -> Any:
        """`salt.cmd.run(...)`. In an SLS this object hides the package, so `salt.utils` must lead there too."""
        if module.startswith("_"):
            raise AttributeError(module)
        if module in ("utils", "exceptions") and f"salt.{module}" in sys.modules:
            return sys.modules[f"salt.{module}"]
        return _Module(self, module)

    def __deepcopy__(self, memo: object) -> Functions:
        return self

    def value(self) -> Functions:
        return self

    def missing_fun_string(self, name: str) -> str:
        reason = ask("why_absent", self._kind, name)
        return (
            f"'{name.partition('.')[0]}' __virtual__ returned False: {reason}"
            if reason
            else f"'{name}' is not available."
        )

    def _find(self, name: str) -> Callable[..., Any]:
        place = ask("find", self._kind, name) if isinstance(name, str) else None
        if place is None:
            raise KeyError(name)
        if place is True:
            return self._in_brine(name)
        # Between Python functions nothing crosses the bridge, so any object can be passed.
        from .loader import function_at

        return function_at(self._kind, *place)

    def _in_brine(self, name: str) -> Callable[..., Any]:
        def function(*args: Any, **kwargs: Any) -> Any:
            own = {key: value for key, value in kwargs.items() if not key.startswith("__pub_")}
            return ask("call", self._kind, name, list(args), own, current().test_flag())

        function.__name__ = function.__qualname__ = name.partition(".")[2]
        return function


class _Module:
    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Callable[..., Any]:
        try:
            return self._functions[f"{self._name}.{function}"]
        except KeyError:
            raise AttributeError(f"'{self._name}.{function}' is not available") from None


class LowState:
    """`__lowstate__`, which is large and seldom read."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        yield from ask("lowstate")

    def __len__(self) -> int:
        return len(ask("lowstate"))

    def __getitem__(self, index: Any) -> Any:
        return ask("lowstate")[index]


class Progress:
    """A runner's `__jid_event__`."""

    def fire_event(self, data: dict[str, Any], tag: str = "progress") -> None:
        ask("progress", data, tag)


OPTS = Data(lambda: current().data("opts"))
MODULES = Functions("modules")
RUNNERS = Functions("runners")
COMMON: dict[str, Any] = {
    "__salt__": MODULES,
    "__opts__": OPTS,
    "__grains__": Data(lambda: current().data("grains")),
    "__pillar__": Data(lambda: current().data("pillar")),
    "__context__": Data(lambda: current().job.context),
    "__utils__": Functions("utils"),
    "__proxy__": {},
}
BY_KIND: dict[str, dict[str, Any]] = {
    "states": {"__states__": Functions("states"), "__lowstate__": LowState()},
    "runners": {"__salt__": RUNNERS, "__jid_event__": Progress()},
    "engines": {"__runners__": RUNNERS},
    "pillar": {"__runner__": RUNNERS},
}
