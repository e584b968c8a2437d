from __future__ import annotations

import functools
import operator
import re
from typing import Any

_OPERATORS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}


@functools.total_ordering
class LooseVersion:
    """Compares runs of digits as numbers, and the rest as text."""

    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[^\d.]+", self.vstring)]

    def __str__(self) -> str:
        return self.vstring

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def _key(self) -> list[tuple[bool, Any]]:
        return [(isinstance(part, str), part) for part in self.version]


def version_cmp(pkg1: Any, pkg2: Any, ignore_epoch: bool = False) -> int:
    one, other = (LooseVersion(str(each).split(":", 1)[-1] if ignore_epoch else each) for each in (pkg1, pkg2))
    return (one > other) - (one < other)


def compare(ver1: Any = "", oper: str = "==", ver2: Any = "", cmp_func: Any = None, ignore_epoch: bool = False) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return oper in _OPERATORS and order is not None and bool(getattr(operator, _OPERATORS[oper])(order, 0))
