from __future__ import annotations

from typing import Any


def get_returner_options(
    virtualname: str | None = None, ret: Any = None, attrs: dict[str, str] | None = None, **kwargs: Any
) -> dict[str, Any]:
    """Each of `attrs`: from the job's `ret_kwargs`, its `ret_config`, the returner's own options, or `defaults`."""
    option = kwargs["__salt__"]["config.option"]
    job = ret or {}
    prefixes = [*([f"{job['ret_config']}.{virtualname}"] if job.get("ret_config") else []), virtualname]

    def look_up(key: str) -> Any:
        for prefix in prefixes:
            section = option(prefix)
            for found in (option(f"{prefix}.{key}"), section.get(key) if isinstance(section, dict) else None):
                if found not in (None, ""):
                    return found
        return None

    options = dict(kwargs.get("defaults") or {})
    for name, key in (attrs or {}).items():
        found = look_up(key)
        options[name] = options.get(name) if found is None else found
    return {**options, **job.get("ret_kwargs", {})}
