from __future__ import annotations

import fnmatch
from collections.abc import Iterable, Iterator


def split(orig: str, sep: str | None = None) -> Iterator[str]:
    """As `str.split`, but a separator at the very end gives no empty last item."""
    parts = orig.split(sep)
    return iter(parts[:-1] if parts and not parts[-1] else parts)


def fnmatch_multiple(candidates: Iterable[str], pattern: str) -> str | None:
    return next((candidate for candidate in candidates if fnmatch.fnmatch(candidate, pattern)), None)
