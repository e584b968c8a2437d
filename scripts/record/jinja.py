"""Record what Jinja2, in Salt's sandbox but without Salt's filters, makes of the cases in fixtures/jinja.

To add a case, add its template to one of those files and run this with no arguments.
With `-`, it reads a list of cases from standard input and prints their outcomes instead.
"""

import copy
import json
import sys
import traceback
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import jinja2.sandbox

FOLDER = Path("fixtures/jinja")
SHARED = json.loads((FOLDER / "shared.json").read_text())
Case = dict[str, Any]


def line_of(error: Exception) -> int | None:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return int(error.lineno)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    return frames[-1].lineno if frames else None


def outcome(case: Case) -> Case:
    environment = jinja2.sandbox.SandboxedEnvironment(
        undefined=jinja2.Undefined if case.get("lenient") else jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        loader=jinja2.DictLoader({**SHARED["files"], **case.get("files", {})}),
        **case.get("options", {}),
    )
    context = copy.deepcopy(SHARED["context"])
    environment.globals.update(context)
    try:
        return {"text": environment.from_string(case["template"]).render(**context)}
    except Exception as error:
        message = error.message if isinstance(error, jinja2.TemplateError) else str(error)
        return {"error": type(error).__name__, "message": message, "line": line_of(error)}


def record(path: Path) -> None:
    cases = [{**case, "outcome": outcome(case)} for case in json.loads(path.read_text())["cases"]]
    lines = ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases)
    path.write_text(f'{{"salt": "{version("salt")}", "jinja": "{version("jinja2")}", "cases": [\n{lines}\n]}}\n')


def main() -> None:
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["-"]:
        json.dump([outcome(case) for case in json.load(sys.stdin)], sys.stdout)
        return
    for path in sorted(FOLDER.glob("cases/*.json")):
        record(path)


if __name__ == "__main__":
    main()
