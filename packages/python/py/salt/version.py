"""The release of Salt that Brine follows."""

from brine_bridge.job import ask

__version__: str = ask("version")
__version_info__ = tuple(int(part) for part in __version__.split("."))
