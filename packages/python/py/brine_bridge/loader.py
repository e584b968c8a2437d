"""Runs an extension's file, and finds out what it offers."""

from __future__ import annotations

import functools
import importlib.util
import inspect
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Callable

from .dunders import BY_KIND, COMMON, OPTS, Data
from .job import current

#: Loggers are named after modules, and `log_granular_levels` names them as Salt does.
_NAMESPACE = "salt.loaded.ext"
_TAGS = {"modules": "module", "returners": "returner"}
_ROLES: dict[object, str] = {
    inspect.Parameter.VAR_POSITIONAL: "rest",
    inspect.Parameter.VAR_KEYWORD: "keywords",
}

_compiled: dict[str, tuple[tuple[int, int, int], CodeType]] = {}


def describe(kind: str, path: str) -> dict[str, Any] | str:
    """The names that the module goes by and its functions; or, as text, why it does not work here."""
    module = module_at(kind, path)
    verdict = module.__virtual__() if inspect.isfunction(getattr(module, "__virtual__", None)) else True
    verdict, reason = (*verdict, None)[:2] if isinstance(verdict, tuple) else (verdict, None)
    if not verdict:
        return str(reason or "")
    if isinstance(verdict, str):
        name = verdict
    elif hasattr(module, "__virtual__"):
        name = getattr(module, "__virtualname__", _stem(path))
    else:
        name = _stem(path)
    aliases, outputters = getattr(module, "__func_alias__", {}), getattr(module, "__outputter__", {})
    functions = [
        {
            "name": aliases.get(attribute, attribute),
            "attribute": attribute,
            "doc": function.__doc__,
            "outputter": outputters.get(attribute),
            "params": _parameters(function),
        }
        for attribute, function in _public_functions(kind, module)
    ]
    return {"names": [name, *getattr(module, "__virtual_aliases__", ())], "functions": functions}


def function_at(kind: str, path: str, attribute: str) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(module_at(kind, path), attribute)
    return function


def module_at(kind: str, path: str) -> ModuleType:
    modules = current().job.modules
    if path not in modules:
        module = _run(kind, path)
        modules[path] = module
    return modules[path]


def show_state() -> None:
    """`__env__` is text, so unlike the other dunders it must be put in place for each state."""
    for module in current().job.modules.values():
        vars(module).update(_state_dunders())


def _state_dunders() -> dict[str, Any]:
    state = current().state
    return {"__env__": state["saltenv"], "__low__": state["low"]} if state else {"__env__": "base"}


def _run(kind: str, path: str) -> ModuleType:
    name = f"{_NAMESPACE}.{_TAGS.get(kind, kind)}.{_stem(path)}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise ImportError(f"{path} is not a Python module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    dunders = {**COMMON, **BY_KIND.get(kind, {})}
    vars(module).update(dunders, **_state_dunders())
    # As it loads, an extension may import the files beside it. An installed package's would pass for `pip` or `redis`.
    folder = os.path.dirname(os.path.dirname(path) if spec.submodule_search_locations else path)
    is_added = folder not in sys.path and not os.path.exists(os.path.join(folder, "..", "__init__.py"))
    sys.path.extend([folder] if is_added else [])
    try:
        exec(_code_of(name, path), vars(module))
    finally:
        if is_added and folder in sys.path:
            sys.path.remove(folder)
    own_opts = vars(module).get("__opts__")
    # Grains have no `__salt__` in Salt, and often make one of their own.
    if kind != "grains":
        vars(module).update(dunders)
    if type(own_opts) is dict and own_opts:
        vars(module)["__opts__"] = Data(lambda: {**own_opts, **OPTS})
    if inspect.isfunction(vars(module).get("__init__")):
        vars(module)["__init__"](OPTS.value())
    return module


def _code_of(name: str, path: str) -> CodeType:
    status = os.stat(path)
    stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
    if path not in _compiled or _compiled[path][0] != stamp:
        code = SourceFileLoader(name, path).get_code(name)
        assert code is not None
        _compiled[path] = (stamp, code)
    return _compiled[path][1]


def _stem(path: str) -> str:
    folder, file = os.path.split(path)
    return os.path.basename(folder) if file == "__init__.py" else file.partition(".")[0]


def _public_functions(kind: str, module: ModuleType) -> list[tuple[str, Callable[..., Any]]]:
    """What the module merely imported is left out, and so is what Salt's `depends` has ruled out."""
    listed = getattr(module, "__load__", None) or getattr(module, "__all__", None) or dir(module)
    members = {name: getattr(module, name, None) for name in listed if not name.startswith("_")}
    return [
        (name, member)
        for name, member in members.items()
        if inspect.isfunction(member) or isinstance(member, functools.partial)
        if kind == "utils" or (getattr(member, "__module__", None) or "").startswith(_NAMESPACE)
        if not getattr(member, "__unmet_dependency__", False)
    ]


def _parameters(function: Callable[..., Any]) -> list[list[Any]]:
    """Each one's name and role and, if it has one, its default."""
    return [
        [name, _ROLES.get(each.kind, "named"), *([] if each.default is each.empty else [_shown(each.default)])]
        for name, each in inspect.signature(function).parameters.items()
    ]


def _shown(default: Any) -> Any:
    is_data = default is None or isinstance(default, (str, bytes, int, float, list, tuple, dict))
    return default if is_data else repr(default)
