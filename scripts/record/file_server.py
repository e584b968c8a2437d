"""Records what Salt's file server answers to the requests of a minion."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import salt.config
import salt.fileserver
import salt.utils.gzip_util
import salt.version

SETUP = """
mkdir -p one/web/spool two/web dev
printf 0123456789 > one/digits; printf '\\377\\376\\000' > one/binary; printf '' > one/empty
printf q > 'one/what?'; printf one > one/web/init.sls; printf two > two/web/init.sls
printf extra > two/webapp.sls; printf dev > dev/digits; printf old > one/web/init.bak
ln -s digits one/link; chmod 640 one/digits; chmod 644 dev/digits
"""
OPTS = {
    "file_roots": {"base": ["$TOP/one", "$TOP/two"], "dev": ["$TOP/dev"]},
    "file_buffer_size": 4,
    "file_ignore_glob": ["*.bak"],
    "hash_type": "sha1",
}
METHODS = {"_file_find": "_find_file"}
PATHS = "binary empty |what? what? web/init.sls web//init.sls ./link web web/init.bak missing ../dev/digits /digits"


def requests() -> list[tuple[str, dict[str, Any]]]:
    base = {"saltenv": "base"}
    digits = {"path": "digits", **base}
    loads = [digits, {**digits, "saltenv": "dev"}, {**digits, "saltenv": "absent"}, {"path": "digits"}, base]
    loads.append({"path": "digits?saltenv=base", "saltenv": "absent"})
    listings = [base, {**base, "prefix": "/web/"}, {"saltenv": "absent"}, {}]
    return [
        *[("_serve_file", {**digits, "loc": loc}) for loc in (0, 4, 8, 10, 99)],
        *[("_serve_file", {**digits, "loc": loc, "gzip": 6}) for loc in (4, 10)],
        *[("_serve_file", {**base, "path": path, "loc": 0}) for path in PATHS.split()],
        ("_serve_file", digits),
        *[(command, load) for command in ("_file_hash", "_file_hash_and_stat", "_file_find") for load in loads],
        *[
            (command, load)
            for command in ("_file_list", "_file_list_emptydirs", "_dir_list", "_symlink_list")
            for load in listings
        ],
        ("_file_envs", {"sources": True}),
    ]


def portable(value: Any) -> Any:
    """Bytes become Latin-1 text, and a stat keeps only its length, mode and size."""
    if isinstance(value, bytes):
        return value.decode("latin1")
    if isinstance(value, dict):
        unpacked = {"data": salt.utils.gzip_util.uncompress(value["data"])} if value.get("gzip") else {}
        return {key: portable(item) for key, item in {**value, **unpacked}.items()}
    if not isinstance(value, (list, tuple)):
        return value
    return [len(value), value[0], value[6]] if value and isinstance(value[0], int) else [portable(x) for x in value]


def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        subprocess.run(["sh", "-ec", SETUP], cwd=top, check=True)
        options = {**json.loads(json.dumps(OPTS).replace("$TOP", top)), "root_dir": os.path.join(top, "root")}
        server = salt.fileserver.Fileserver(salt.config.apply_master_config(options))
        lines = []
        for command, load in requests():
            answer = getattr(server, METHODS.get(command, command[1:]))(dict(load))
            lines.append(json.dumps([command, load, portable(answer)]).replace(top, "$TOP"))
    head = json.dumps({"format": 1, "salt": salt.version.__version__, "setup": SETUP, "opts": OPTS})
    Path("fixtures/fileserver/wire.json").write_text(f'{head[:-1]}, "exchanges": [\n' + ",\n".join(lines) + "\n]}\n")


if __name__ == "__main__":
    main()
