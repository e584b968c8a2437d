"""What is kept for each of Brine's jobs, and the call that is under way."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

from .channel import channel
from .errors import rebuild

#: A beacon's job lasts, and gets new options, grains and pillar with each poll.
_MAX_DATA = 16


class Job:
    """Modules are run afresh for each job, so that nothing passes from one job, or one minion's pillar, to the next."""

    def __init__(self) -> None:
        self.context: dict[Any, Any] = {}
        self.data: dict[int, dict[Any, Any]] = {}
        self.generation = -1
        self.modules: dict[str, ModuleType] = {}
        self.functions: dict[tuple[str, str], Callable[..., Any]] = {}
        self.initialised: set[str] = set()


class Call:
    def __init__(self, job: Job, view: dict[str, Any], state: dict[str, Any] | None) -> None:
        self.job = job
        #: Within a state: its `saltenv` and `low`.
        self.state = state
        self._view: dict[str, Any] = {}
        self.adopt(view)
        if not calls and len(job.data) > _MAX_DATA:
            job.data = {
                key: data for key, data in job.data.items() if key in map(view.get, ("opts", "grains", "pillar"))
            }

    def adopt(self, view: dict[str, Any]) -> None:
        """Takes Brine's word on which options, grains and pillar are current, and on the return code."""
        self._view = view
        job = self.job
        if view["retcode"] != self.retcode:
            job.context["retcode"] = view["retcode"]
        if view["generation"] != job.generation:
            job.generation = view["generation"]
            job.modules.clear()
            job.functions.clear()

    @property
    def retcode(self) -> int:
        code = self.job.context.get("retcode", 0)
        return int(code) if isinstance(code, int) else int(bool(code))

    def data(self, name: str) -> dict[Any, Any]:
        """`opts`, `grains` or `pillar`, fetched when first read."""
        key = self._view[name]
        if key not in self.job.data:
            self.job.data[key] = ask("data", name)
        found = self.job.data[key]
        if name == "opts":
            found.update(grains=self.data("grains"), pillar=self.data("pillar"))
        return found

    def test_flag(self) -> Any:
        """Extensions set `__opts__["test"]` around the states that they call. None if they have not looked."""
        return self.job.data.get(self._view["opts"], {}).get("test")


calls: list[Call] = []


def current() -> Call:
    if not calls:
        raise RuntimeError("The job that started this thread has ended")
    return calls[-1]


def ask(service: str, *args: Any) -> Any:
    """Uses one of Brine's services, which are in packages/runtime/src/extensions/services.ts."""
    call = current()
    kind, view, *rest = channel.call(service, args, call.retcode)
    call.adopt(view)
    if kind == "error":
        raise rebuild(*rest)
    return rest[0]
