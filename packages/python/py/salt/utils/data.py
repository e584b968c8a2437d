from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, Callable

_ABSENT = object()


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    """Follows a path such as `a:0:b`. In a list a step is the key of one of its dicts, or else an index."""
    for step in key.split(delimiter) if isinstance(key, str) else key if isinstance(key, (list, tuple)) else [key]:
        keys: list[Any] = [step, *([int(step)] if isinstance(step, str) and step.lstrip("-").isdigit() else [])]
        holders = [each for each in (data if isinstance(data, list) else [data]) if isinstance(each, Mapping)]
        found = next((holder[each] for each in keys for holder in holders if each in holder), _ABSENT)
        if found is _ABSENT and isinstance(data, list):
            with contextlib.suppress(IndexError, TypeError):
                found = data[keys[-1]]
        if found is _ABSENT:
            return default
        data = found
    return data


def traverse_dict(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
    for step in key.split(delimiter):
        if not isinstance(data, Mapping) or step not in data:
            return default
        data = data[step]
    return data


def compare_dicts(old: Any = None, new: Any = None) -> dict[Any, Any]:
    old, new = old or {}, new or {}
    changed = [key for key in {**new, **old} if old.get(key, _ABSENT) != new.get(key, _ABSENT)]
    return {
        key: {"old": old.get(key, ""), "new": new[key]} if key in new else {"new": "", "old": old[key]}
        for key in changed
    }


def compare_lists(old: Any = None, new: Any = None) -> dict[str, list[Any]]:
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def decode(
    data: Any,
    encoding: str | None = None,
    errors: str = "strict",
    keep: bool = False,
    preserve_tuples: bool = False,
    **options: Any,
) -> Any:
    return _recode(data, bytes, lambda raw: raw.decode(encoding or "utf-8", errors), keep, preserve_tuples)


def encode(
    data: Any,
    encoding: str | None = None,
    errors: str = "strict",
    keep: bool = False,
    preserve_tuples: bool = False,
    **options: Any,
) -> Any:
    return _recode(data, str, lambda text: text.encode(encoding or "utf-8", errors), keep, preserve_tuples)


decode_dict = decode_list = decode
encode_dict = encode_list = encode


def _recode(data: Any, kind: type, convert: Callable[[Any], Any], keep: bool, preserve_tuples: bool) -> Any:
    def visit(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {visit(key): visit(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            items = [visit(item) for item in value]
            return tuple(items) if preserve_tuples and isinstance(value, tuple) else items
        try:
            return convert(value) if isinstance(value, kind) else value
        except UnicodeError:
            if keep:
                return value
            raise

    return visit(data)


def is_true(value: Any = None) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        return float(value) >= 1 if isinstance(value, float) else float(value) > 0
    return value.lower() == "true" if isinstance(value, str) else bool(value)


def is_list(value: Any) -> bool:
    return isinstance(value, list)


def is_iter(thing: Any, ignore: Any = (str,)) -> bool:
    return hasattr(thing, "__iter__") and not (ignore and isinstance(thing, ignore))


def is_dictlist(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data: Any) -> dict[Any, Any]:
    """A list of names and of dicts with one key, as one dict."""
    items = [item if isinstance(item, dict) else {item: None} for item in data] if isinstance(data, list) else [{}]
    return {key: value for item in items for key, value in item.items()} if is_dictlist(items) else {}


def exactly_n(iterable: Any, amount: int = 1) -> bool:
    return sum(map(bool, iterable)) == amount


def exactly_one(iterable: Any) -> bool:
    return exactly_n(iterable)


def stringify(data: Any) -> list[str]:
    return [item if isinstance(item, str) else str(item) for item in data]
