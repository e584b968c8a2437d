"""Records what Salt's Jinja makes of each line of fixtures/render/expressions.txt."""

import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import salt.config
import salt.loader
import salt.version
from salt.exceptions import SaltRenderError

FOLDER = Path("fixtures/render")
OLD_RELEASE = "3006: "
TRAP = {"trap": "{{ 6 * 7 }}"}


def template_of(line: str) -> str:
    text = line.removeprefix(OLD_RELEASE)
    return text if text.startswith("{%") else "{{ " + text + " }}"


def record(lines: list[str]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as root:
        config = Path(root, "minion")
        config.write_text(json.dumps({"root_dir": root, "id": "minion", "file_client": "local"}))
        opts = salt.config.minion_config(str(config))
        opts.update(grains={**TRAP, "id": "minion"}, pillar=TRAP, enable_fqdns_grains=False)
        functions = salt.loader.minion_mods(opts, utils=salt.loader.utils(opts))
        return [
            {"template": template, "salt": salt.version.__version__, "expected": render(template, functions)}
            for template in map(template_of, lines)
        ]


def render(template: str, functions: Any) -> str | None:
    """None stands for an error."""
    try:
        return str(functions["slsutil.renderer"](string=template, default_renderer="jinja"))
    except SaltRenderError:
        return None


def main() -> None:
    logging.disable(logging.CRITICAL)
    lines = [line for line in (FOLDER / "expressions.txt").read_text().split("\n") if line and line[0] != "#"]
    old_lines = [line for line in lines if line.startswith(OLD_RELEASE)]
    if sys.argv[1:] == ["--old"]:
        json.dump(record(old_lines), sys.stdout)
        return
    cases = record([line for line in lines if line not in old_lines])
    cases += json.loads(subprocess.check_output([".venvs/salt-3006/bin/python", __file__, "--old"]))
    rows = ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases)
    (FOLDER / "expressions.recorded.json").write_text(f"[\n{rows}\n]\n")


if __name__ == "__main__":
    main()
