"""Lists the functions and states that Salt 3006 or 3008 has and Brine lacks, for the advice about the long tail.

A module that Brine lacks altogether is listed by its name alone.
"""

import ast
import json
import subprocess
from pathlib import Path

OWN_NAMES = """
import { subjects } from '@brine/library';
const names = (all) => all.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
const [modules, states] = ['functions', 'states'].map((key) => names(subjects.flatMap((each) => each[key] ?? [])));
console.log(JSON.stringify({ modules, states }));
"""


def names_in(path: Path) -> set[str]:
    body = ast.parse(path.read_text()).body
    constants = {
        ast.unparse(node.targets[0]): node.value
        for node in body
        if isinstance(node, ast.Assign) and isinstance(node.value, (ast.Constant, ast.Dict))
    }
    module = ast.literal_eval(constants["__virtualname__"]) if "__virtualname__" in constants else path.stem
    aliases = ast.literal_eval(constants["__func_alias__"]) if "__func_alias__" in constants else {}
    functions = [node.name for node in body if isinstance(node, ast.FunctionDef)]
    return {f"{module}.{aliases.get(name, name)}" for name in functions if not name.startswith(("_", "mod_"))}


def lacking(kind: str, own: set[str]) -> str:
    files = Path(".venvs").glob(f"salt-*/lib/*/site-packages/salt/{kind}/[!_]*.py")
    names = {name for path in files for name in names_in(path)} - own
    modules = {name.partition(".")[0] for name in own}
    return " ".join(sorted({name if name.partition(".")[0] in modules else name.partition(".")[0] for name in names}))


ours = json.loads(subprocess.check_output(["npx", "tsx", "-e", OWN_NAMES]))
listed = {kind: lacking(kind, set(names)) for kind, names in ours.items()}
Path("packages/python/src/salt-names.json").write_text(json.dumps(listed, indent=2) + "\n")
