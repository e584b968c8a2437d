"""What Brine may ask of Python."""

from __future__ import annotations

import linecache
from typing import Any, Callable

from . import installed
from .dunders import COMMON
from .job import current
from .loader import describe, function_at, module_at


def call(kind: str, path: str, attribute: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    return function_at(kind, path, attribute)(*args, **kwargs)


def call_state(path: str, attribute: str, kwargs: dict[str, Any]) -> Any:
    module, job, state = module_at("states", path), current().job, current().state
    if state and path not in job.initialised and hasattr(module, "mod_init") and module.mod_init(state["low"]):
        job.initialised.add(path)
    return getattr(module, attribute)(**kwargs)


def render(source: str, file: str, variables: dict[str, Any]) -> Any:
    """Runs a `#!py` file or a `py` template, and gives what its `run()` returns."""
    given = {**COMMON, **{name: COMMON[f"__{name}__"] for name in ("salt", "opts", "grains", "pillar")}, **variables}
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    scope = {"__name__": file.rpartition("/")[2].partition(".")[0], "__file__": file, **given}
    exec(compile(source, file, "exec", dont_inherit=True), scope)
    run = scope.get("run")
    if not callable(run):
        raise NameError("The file defines no function run()")
    # As in Salt, these win over the file's own names: `salt` is the functions even after `import salt.utils`.
    scope.update(given)
    return run()


OPERATIONS: dict[str, Callable[..., Any]] = {
    "describe": describe,
    "call": call,
    "call_state": call_state,
    "render": render,
    "installed_folders": installed.folders,
}
