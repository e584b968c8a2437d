from __future__ import annotations

import json
from typing import IO, Any

load = json.load
loads = json.loads


def dumps(obj: Any, **kwargs: Any) -> str:
    return json.dumps(obj, **{"ensure_ascii": False, **kwargs})


def dump(obj: Any, fp: IO[str], **kwargs: Any) -> None:
    fp.write(dumps(obj, **kwargs))


def find_json(raw: str) -> Any:
    """The first list or object that starts a line of a command's output."""
    lines = raw.splitlines()
    for index, line in enumerate(lines):
        if line.lstrip().startswith(("{", "[")):
            try:
                return json.JSONDecoder().raw_decode("\n".join(lines[index:]).lstrip())[0]
            except ValueError:
                continue
    return json.loads(raw)
