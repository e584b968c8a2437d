from __future__ import annotations

from typing import Any

from brine_bridge.dunders import MODULES


def query(url: str, method: str = "GET", opts: Any = None, **kwargs: Any) -> Any:
    """The function `http.query`, with the job's own options."""
    return MODULES["http.query"](url, method=method, **kwargs)
