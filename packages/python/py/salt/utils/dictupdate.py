from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from brine_bridge.dunders import MODULES


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    """Merges `upd` into `dest`, in place."""
    if not (isinstance(dest, Mapping) and isinstance(upd, Mapping)):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    target: Any = dest
    for key, new in upd.items():
        old = target.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            target[key] = old + [item for item in new if item not in old]
        else:
            target[key] = new
    return target


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    if strategy in ("smart", "recurse"):
        return merge_recurse(obj_a, obj_b, merge_lists)
    return MODULES["slsutil.merge"](obj_a, obj_b, strategy, renderer, merge_lists)


def ensure_dict_key(in_dict: Any, keys: str, delimiter: str = ":", ordered_dict: bool = False) -> Any:
    parent, last = _parent_of(in_dict, keys, delimiter)
    if not isinstance(parent.get(last), dict):
        parent[last] = {}
    return in_dict


def set_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":", ordered_dict: bool = False) -> Any:
    parent, last = _parent_of(in_dict, keys, delimiter)
    parent[last] = value
    return in_dict


def update_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":", ordered_dict: bool = False) -> Any:
    _held(in_dict, keys, delimiter, {}).update(value)
    return in_dict


def append_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":", ordered_dict: bool = False) -> Any:
    return extend_dict_key_value(in_dict, keys, [value], delimiter)


def extend_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":", ordered_dict: bool = False) -> Any:
    _held(in_dict, keys, delimiter, []).extend(value)
    return in_dict


def _held(data: Any, keys: str, delimiter: str, empty: Any) -> Any:
    parent, last = _parent_of(data, keys, delimiter)
    if parent.get(last) is None:
        parent[last] = empty
    return parent[last]


def _parent_of(data: Any, keys: str, delimiter: str) -> tuple[Any, str]:
    *steps, last = keys.split(delimiter)
    for step in steps:
        if not isinstance(data.get(step), dict):
            data[step] = {}
        data = data[step]
    return data, last
