from __future__ import annotations

from typing import Any


class DictDiffer:
    """Compares two dicts by their top-level keys."""

    def __init__(self, current_dict: dict[Any, Any], past_dict: dict[Any, Any]) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> set[Any]:
        return self.current_dict.keys() - self.past_dict.keys()

    def removed(self) -> set[Any]:
        return self.past_dict.keys() - self.current_dict.keys()

    def changed(self) -> set[Any]:
        return (self.current_dict.keys() & self.past_dict.keys()) - self.unchanged()

    def unchanged(self) -> set[Any]:
        return {key for key, value in self.past_dict.items() if (key, value) in self.current_dict.items()}


diff = DictDiffer


def deep_diff(old: dict[Any, Any], new: dict[Any, Any], ignore: list[Any] | None = None) -> dict[str, Any]:
    """What only `old` has, and what only `new` has, at any depth."""

    def only_in(one: dict[Any, Any], other: dict[Any, Any]) -> dict[Any, Any]:
        return {
            key: only_in(value, other[key]) if isinstance(value, dict) and isinstance(other.get(key), dict) else value
            for key, value in one.items()
            if key not in (ignore or ()) and (key, value) not in other.items()
        }

    sides = {"old": only_in(old, new), "new": only_in(new, old)}
    return {side: rest for side, rest in sides.items() if rest}
