"""Records Salt's default options, which the config package starts from."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import salt.config
import salt.version

TARGET = Path("packages/config/src/salt-defaults.json")

# These depend on the host that imports Salt. The loader sets the ones that matter.
NEUTRAL = {"user": "root", "ipc_write_buffer": 0, "ssh_config_file": ""}


def plain(options: Mapping[str, Any]) -> dict[str, Any]:
    def thaw(value: Any) -> Any:
        return dict(value) if isinstance(value, Mapping) else list(value)

    return {key: NEUTRAL.get(key, json.loads(json.dumps(value, default=thaw))) for key, value in options.items()}


def main() -> None:
    master = plain(salt.config.DEFAULT_MASTER_OPTS)
    minion = plain(salt.config.DEFAULT_MINION_OPTS)
    both = {key: value for key, value in master.items() if key in minion and minion[key] == value}
    recorded = {
        "salt": salt.version.__version__,
        "both": both,
        "master": {key: value for key, value in master.items() if key not in both},
        "minion": {key: value for key, value in minion.items() if key not in both},
        "withoutDefault": [key for key in salt.config.VALID_OPTS if key not in master and key not in minion],
    }
    TARGET.write_text(json.dumps(recorded, indent=2) + "\n")
    subprocess.run(["npx", "biome", "format", "--write", str(TARGET)], check=True)


if __name__ == "__main__":
    main()
