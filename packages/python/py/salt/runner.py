from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brine_bridge.dunders import MODULES, RUNNERS
from salt.client import Client


class RunnerClient(Client):
    functions = RUNNERS

    def cmd(
        self,
        fun: str,
        arg: Sequence[Any] | None = None,
        pub_data: Any = None,
        kwarg: dict[str, Any] | None = None,
        print_event: bool = True,
        full_return: bool = False,
    ) -> Any:
        self._refuse_pub_data(pub_data)
        return MODULES["saltutil.runner"](fun, arg=arg, kwarg=kwarg, full_return=full_return)


Runner = RunnerClient
