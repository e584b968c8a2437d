"""Record what Salt's outputters print for fixtures/output/cases.yaml."""

import copy
import json
from pathlib import Path
from typing import Any

import salt.config
import salt.output
import salt.utils.yaml
import salt.version

FOLDER = Path("fixtures/output")


def show(data: Any, settings: dict[str, Any]) -> str:
    opts = {**salt.config.DEFAULT_MASTER_OPTS, "extension_modules": "", "color": False, **settings}
    text = salt.output.try_printout(copy.deepcopy(data), opts.get("prefer"), opts, _retcode=opts.get("retcode", 0))
    return str(text)


def main() -> None:
    cases = salt.utils.yaml.safe_load((FOLDER / "cases.yaml").read_text())
    printed = {
        f"{name} as {view}": show(cases["data"][name], cases["views"][view])
        for name, views in cases["show"].items()
        for view in views
    }
    recording = {"salt": salt.version.__version__, "printed": printed}
    (FOLDER / "expected.json").write_text(json.dumps(recording, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
