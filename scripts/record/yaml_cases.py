"""Records what Salt makes of the YAML, JSON and argument cases in fixtures/yaml.

With --pipe it answers a JSON list of cases from standard input instead, for the
interop tests. test/support/yaml/cases.ts runs the same cases on Brine.
"""

import json
import logging
import sys
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import salt.output.yaml_out
import salt.serializers.yaml
import salt.utils.args
import salt.utils.jinja
import salt.utils.yaml
import salt.utils.yamlencoding
import salt.version

Case = dict[str, Any]


def ordered(value: Any) -> Any:
    if isinstance(value, dict):
        return OrderedDict((key, ordered(item)) for key, item in value.items())
    return [ordered(item) for item in value] if isinstance(value, list) else value


def value_of(case: Case) -> Any:
    """A case spells the value to be written as YAML, which has every type needed."""
    value = salt.serializers.yaml.deserialize(case["input"])
    return ordered(value) if case.get("ordered") else value


def outputter(case: Case, options: Case) -> Any:
    salt.output.yaml_out.__opts__ = options
    return salt.output.yaml_out.output(value_of(case))


def yaml_filter(case: Case, options: Case) -> Any:
    extension = salt.utils.jinja.SerializerExtension
    return extension.format_yaml(None, value_of(case), **options)


def arguments(case: Case, options: Case) -> str:
    words = json.loads(case["input"])
    return repr(salt.utils.args.parse_input(words, condition=False, **options))


OPERATIONS: dict[str, Callable[[Case, Case], Any]] = {
    "load": lambda case, _: repr(salt.utils.yaml.safe_load(case["input"])),
    "deserialize": lambda case, _: repr(value_of(case)),
    "dump": lambda case, options: salt.utils.yaml.safe_dump(value_of(case), **options),
    "serialize": lambda case, options: salt.serializers.yaml.serialize(value_of(case), **options),
    "outputter": outputter,
    "filter": yaml_filter,
    "encode": lambda case, _: salt.utils.yamlencoding.yaml_encode(value_of(case)),
    "dquote": lambda case, _: salt.utils.yamlencoding.yaml_dquote(value_of(case)),
    "squote": lambda case, _: salt.utils.yamlencoding.yaml_squote(value_of(case)),
    "argument": lambda case, _: repr(salt.utils.args.yamlify_arg(case["input"])),
    "arguments": arguments,
    "json-load": lambda case, _: repr(json.loads(case["input"])),
    "json-dump": lambda case, options: json.dumps(value_of(case), **options),
}


def answer(case: Case) -> str | None:
    """The result as text, or None if Salt refuses the case."""
    operation = OPERATIONS[case["op"]]
    try:
        return str(operation(case, case.get("options", {})))
    except Exception:  # noqa: BLE001 - Salt refuses input with many kinds of error
        return None


def record(path: Path) -> None:
    cases = json.loads(path.read_text())["cases"]
    lines = ",\n".join(json.dumps({**case, "expected": answer(case)}) for case in cases)
    version = salt.version.__version__
    path.write_text(f'{{"salt": "{version}", "cases": [\n{lines}\n]}}\n')


def main() -> None:
    logging.disable()
    if sys.argv[1:] == ["--pipe"]:
        json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
        return
    for path in sorted(Path("fixtures/yaml").glob("*.json")):
        record(path)


if __name__ == "__main__":
    main()
