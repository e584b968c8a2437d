"""Records what real Salt's beacons give for fixtures/beacons/cases.yaml."""

import copy
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import salt.utils.yaml
import salt.version

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures/beacons"
ONLY_IN_3006 = ("wtmp", "btmp")


def load(module: str) -> Any:
    return importlib.reload(importlib.import_module("salt.beacons." + {"log": "log_beacon"}.get(module, module)))


def run_case(case: dict[str, Any], scratch: str) -> Any:
    beacon = load(case["module"])
    config = json.loads(json.dumps(case["config"]).replace("$SCRATCH", scratch))
    beacon.__context__, beacon.__salt__ = {}, {}
    beacon.WTMP = beacon.BTMP = f"{scratch}/records"
    polls = []
    for step in case["steps"]:
        environment = {**os.environ, "FIXTURES": str(FIXTURES)}
        subprocess.run(["sh", "-ec", step.get("sh", "")], cwd=scratch, env=environment, check=True)
        for name, answer in step.get("answers", {}).items():
            beacon.__salt__[name] = lambda *_, answer=answer, **__: answer
        with patch("os.getloadavg", beacon.__salt__.get("loadavg")):
            polls.append(copy.deepcopy(beacon.beacon(copy.deepcopy(config))))
    return json.loads(json.dumps(polls).replace(scratch, "$SCRATCH"))


def record(in_3006: bool) -> dict[str, Any]:
    cases = salt.utils.yaml.safe_load((FIXTURES / "cases.yaml").read_text())
    recorded: dict[str, Any] = {"salt": {salt.version.__version__: True}, "configs": {}, "polls": {}}
    for module, configs in cases["configs"].items():
        if (module in ONLY_IN_3006) == in_3006:
            verdicts = [load(module).validate(config) for config in configs]
            recorded["configs"][module] = [None if valid else comment for valid, comment in verdicts]
    for name, case in cases["polls"].items():
        if (case["module"] in ONLY_IN_3006) == in_3006:
            with tempfile.TemporaryDirectory() as scratch:
                recorded["polls"][name] = run_case(case, scratch)
    return recorded


def main() -> None:
    recorded: dict[str, Any] = {"salt": {}, "configs": {}, "polls": {}}
    # Salt 3008's cert_info refuses to load with the pinned pyOpenSSL, and needs an older one.
    with tempfile.TemporaryDirectory() as older:
        pins = ROOT / "scripts/requirements/cert-info.txt"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", older, "-r", str(pins)]
        subprocess.run(pip, check=True)
        for release in ("3008", "3006"):
            python = ROOT / f".venvs/salt-{release}/bin/python"
            output = subprocess.check_output([python, __file__, release], env={**os.environ, "PYTHONPATH": older})
            for key, part in json.loads(output).items():
                recorded[key].update(part)
    recorded["salt"] = list(recorded["salt"])
    (FIXTURES / "recorded.json").write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n")


if len(sys.argv) > 1:
    print(json.dumps(record(sys.argv[1] == "3006")))
else:
    main()
