from types import ModuleType

from salt import submodule


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
