from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brine_bridge.dunders import MODULES
from salt.client import Client


class WheelClient(Client):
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
        report = MODULES["saltutil.wheel"](fun, *(arg or ()), **(kwarg or {}))
        return report if full_return else report["return"]


Wheel = WheelClient
