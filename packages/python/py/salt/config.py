from __future__ import annotations

from typing import Any

from brine_bridge.job import ask


def master_config(path: str, *unused: Any, **options: Any) -> Any:
    return ask("config", "master", path)


def minion_config(path: str, *unused: Any, **options: Any) -> Any:
    return ask("config", "minion", path)


client_config = master_config
