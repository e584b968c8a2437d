"""The parts of Salt's Python package that extensions usually import, written for Brine. See docs/extensions.md."""

import importlib
from types import ModuleType


def submodule(package: str, name: str) -> ModuleType:
    """Salt has imported nearly all of itself before an extension runs, and extensions lean on that."""
    try:
        return importlib.import_module(f"{package}.{name}")
    except ModuleNotFoundError:
        raise AttributeError(
            f"Brine's '{package}' has no '{name}'. The option python_long_tail gives Salt's."
        ) from None


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
