"""Compiles and runs high data with real Salt: a JSON list of trees on stdin, a JSON list of outcomes on stdout."""

import copy
import json
import logging
import sys
import tempfile
from typing import Any

import salt.config
import salt.state


def low_state(runner: Any, high: dict[str, Any]) -> Any:
    high, errors = runner.reconcile_extend(high)
    errors += runner.verify_high(high)
    high, more = runner.requisite_in(high)
    if errors or more:
        return None
    chunks, errors = runner.compile_high_data(runner.apply_exclude(high))
    return None if errors else chunks


def outcome(runner: Any, tree: dict[str, Any]) -> dict[str, Any]:
    low = copy.deepcopy(low_state(runner, copy.deepcopy(tree["high"])))
    if low is None:
        return {"low": None, "results": None}
    runner.pre = {}
    runner.reset_run_num()
    runner.opts["test"] = runner.states.opts["test"] = tree["test"]
    return {"low": low, "results": runner.call_high(tree["high"])}


def main() -> None:
    logging.disable(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as root:
        overrides = {"root_dir": root, "id": "minion", "file_client": "local", "local": True, "pillar_roots": {}}
        opts = salt.config.apply_minion_config({**overrides, "file_roots": {}})
        opts["grains"] = {"os": "Debian", "os_family": "Debian", "kernel": "Linux"}
        runner = salt.state.State(opts, initial_pillar={"unused": True})
        json.dump([outcome(runner, tree) for tree in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
