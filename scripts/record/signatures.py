"""Records the names of Salt's functions and of their parameters, for docs/reference/coverage.md and its test."""

import ast
import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

TARGET = Path("fixtures/signatures.json")
KINDS = ("modules", "states", "runners")

# What the state engine calls, and users do not.
HOOKS = ("mod_init", "mod_watch", "mod_aggregate", "mod_beacon", "mod_run_check_cmd")

# Providers for other systems, and modules that only stand in for a host.
FOREIGN = re.compile(
    r"^(win_|mac_|rest_|dummyproxy_|ssh_(pkg|service))|solaris|smartos|bsd|aix|^(smf_service|pkgng|pkgin)$"
)

# Modules that 3008 may lack, and that are then taken from 3006.
OLDER = re.compile(
    r"^(alias|aliases|alternatives|data|debconf|dnsutil|ini|kmod|locale|logrotate|mysql.*"
    r"|nacl|nftables|npm|postgres.*|ps|temp)$"
)

# For each module and function, the distinct signatures of its providers.
Modules = dict[str, dict[str, list[str]]]


def signature(function: ast.FunctionDef) -> str:
    """The parameters' names, with `*` before those that are keyword-only and `**` if it takes any keyword."""
    args = function.args
    # A state that takes `require` only reads its own requisite.
    names = [arg.arg for arg in args.posonlyargs + args.args if arg.arg != "require"]
    if args.vararg or args.kwonlyargs:
        names += ["*", *(arg.arg for arg in args.kwonlyargs)]
    return " ".join([*names, "**"] if args.kwarg else names)


def assignments(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for node in tree.body:
        if isinstance(node, ast.Assign):
            yield from ((target.id, node.value) for target in node.targets if isinstance(target, ast.Name))


def constant_name(tree: ast.Module) -> str | None:
    """The name that the loader gives the module, where that is not the file's."""
    for name, value in assignments(tree):
        if name == "__virtualname__" and isinstance(value, ast.Constant):
            return str(value.value)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == "__virtual__":
            for step in ast.walk(node):
                if isinstance(step, ast.Return) and isinstance(step.value, ast.Constant):
                    if isinstance(step.value.value, str):
                        return step.value.value
    return None


def public_functions(tree: ast.Module) -> dict[str, str]:
    found = {node.name: signature(node) for node in tree.body if isinstance(node, ast.FunctionDef)}
    renamed: dict[str, str] = {}
    for name, value in assignments(tree):
        original = value.args[0] if isinstance(value, ast.Call) and value.args else value
        if name == "__func_alias__":
            renamed = ast.literal_eval(value)
        elif isinstance(original, ast.Name) and original.id in found:
            found[name] = found[original.id]
    named = {renamed.get(name, name): text for name, text in found.items()}
    return {name: text for name, text in named.items() if not name.startswith("_") and name not in HOOKS}


def read_modules(folder: Path) -> Modules:
    modules: Modules = {}
    for path in sorted([*folder.glob("*.py"), *folder.glob("*/__init__.py")]):
        stem = path.parent.name if path.name == "__init__.py" and path.parent != folder else path.stem
        if FOREIGN.search(stem):
            continue
        tree = ast.parse(path.read_text())
        for name, text in public_functions(tree).items():
            variants = modules.setdefault(constant_name(tree) or stem, {}).setdefault(name, [])
            if text not in variants:
                variants.append(text)
    return modules


def installation(release: str) -> tuple[str, Path]:
    site = next(Path(f".venvs/salt-{release}").glob("lib/*/site-packages"))
    return next(iter(metadata.distributions(name="salt", path=[str(site)]))).version, site / "salt"


def main() -> None:
    entries: dict[str, tuple[str, dict[str, list[str]]]] = {}
    for release in ("3008", "3006"):
        version, package = installation(release)
        for kind in KINDS:
            for module, functions in read_modules(package / kind).items():
                if release == "3008" or OLDER.match(module):
                    _, known = entries.setdefault(f"{kind}/{module}", (version, {}))
                    known.update({name: variants for name, variants in functions.items() if name not in known})
    body = ",\n".join(
        f"{json.dumps(key)}:{json.dumps({'salt': version, 'functions': functions}, separators=(',', ':'))}"
        for key, (version, functions) in sorted(entries.items())
    )
    TARGET.write_text(f"{{\n{body}\n}}\n")


if __name__ == "__main__":
    main()
