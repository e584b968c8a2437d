"""The event bus of the master, or of the minion, on this host."""

from __future__ import annotations

import fnmatch
import logging
import re
import time
from collections import deque
from collections.abc import Iterator
from typing import Any, Callable

from brine_bridge.dunders import MODULES
from brine_bridge.job import ask
from salt.client import Client
from salt.exceptions import SaltException

log = logging.getLogger(__name__)

#: While one thread waits for events, no other can call Brine.
_LONGEST_WAIT = 0.5
_MAX_SET_ASIDE = 10_000
_MATCHERS: dict[str, Callable[[str, str], object]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": lambda tag, wanted: wanted in tag,
    "regex": lambda tag, wanted: re.match(wanted, tag),
    "fnmatch": fnmatch.fnmatch,
}


class SaltEvent(Client):
    def __init__(self, node: str, sock_dir: Any = None, opts: Any = None, listen: bool = True, **options: Any) -> None:
        super().__init__()
        self._prefix = "master." if node == "master" else ""
        self._watcher: str | None = None
        self._unread: deque[dict[str, Any]] = deque()
        self._subscribed: list[tuple[str, str]] = []
        self._set_aside: deque[dict[str, Any]] = deque(maxlen=_MAX_SET_ASIDE)
        if listen:
            self.connect_pub()

    def connect_pub(self, timeout: float | None = None) -> bool:
        self._watcher = self._watcher or ask("daemon", f"{self._prefix}event.watch", None)
        return True

    def subscribe(self, tag: str, match_type: str | None = None) -> None:
        """Keeps such events when `get_event` passes them by in search of another."""
        self._subscribed.append((tag, match_type or "startswith"))

    def unsubscribe(self, tag: str, match_type: str | None = None) -> None:
        self._subscribed.remove((tag, match_type or "startswith"))

    def get_event(
        self,
        wait: float = 5,
        tag: str = "",
        full: bool = False,
        match_type: str | None = None,
        no_block: bool = False,
        auto_reconnect: bool = False,
    ) -> Any:
        """The next event with such a tag, or None after `wait` seconds. 0 is for ever."""
        matches = _MATCHERS[match_type or "startswith"]
        deadline = time.monotonic() + (0 if no_block else wait or float("inf"))
        found = next((event for event in self._set_aside if matches(event["tag"], tag)), None)
        if found:
            self._set_aside.remove(found)
        while found is None:
            event = self._next(deadline)
            if event is None:
                return None
            if matches(event["tag"], tag):
                found = event
            elif any(_MATCHERS[kind](event["tag"], wanted) for wanted, kind in self._subscribed):
                self._set_aside.append(event)
        return found if full else found["data"]

    def get_event_noblock(self) -> Any:
        return self.get_event(full=True, no_block=True)

    def get_event_block(self) -> Any:
        return self.get_event(wait=0, full=True)

    def iter_events(
        self, tag: str = "", full: bool = False, match_type: str | None = None, auto_reconnect: bool = False
    ) -> Iterator[Any]:
        while True:
            yield self.get_event(0, tag, full, match_type)

    def fire_event(self, data: dict[str, Any], tag: str, timeout: float = 1000) -> bool:
        if not tag or not isinstance(data, dict):
            raise ValueError("An event needs a tag, and a dictionary for its data")
        return ask("daemon", "master.fire" if self._prefix else "event.fire", [tag, data]) is not False

    def fire_master(self, data: dict[str, Any], tag: str, timeout: float = 1000) -> bool:
        return bool(MODULES["event.fire_master"](data, tag))

    def _next(self, deadline: float) -> dict[str, Any] | None:
        while not self._unread:
            self.connect_pub()
            left = max(0.0, deadline - time.monotonic())
            try:
                self._unread.extend(ask("events", self._prefix, self._watcher, round(min(left, _LONGEST_WAIT) * 1000)))
            except SaltException as error:
                log.warning("%s", error)
                self._watcher = None
            if left == 0 and not self._unread:
                return None
        return self._unread.popleft()


class MasterEvent(SaltEvent):
    def __init__(self, sock_dir: Any = None, opts: Any = None, listen: bool = True, **options: Any) -> None:
        super().__init__("master", listen=listen)


class MinionEvent(SaltEvent):
    def __init__(self, opts: Any = None, listen: bool = True, **options: Any) -> None:
        super().__init__("minion", listen=listen)


get_event = SaltEvent


def get_master_event(opts: Any = None, sock_dir: Any = None, listen: bool = True, **options: Any) -> SaltEvent:
    return MasterEvent(listen=listen)


def tagify(suffix: Any = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, (list, tuple)) else [suffix])]
    return "/".join(str(part) for part in parts if part)
