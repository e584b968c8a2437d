"""Answers the case recorder's calls with real Salt. Started by `npm run record`, with the path of a socket.

Salt is imported once. Each connection is one masterless minion, in a forked process that joins the caller's
throwaway root if there is one. Requests and replies are lines of JSON, tagged as in test/support/cases/encoding.ts.
"""

import ctypes
import importlib
import json
import os
import platform
import re
import signal
import socket
import struct
import sys
from typing import Any

import salt.config
import salt.minion
import salt.version

PRELOADED = (
    "salt.state salt.pillar salt.fileserver.roots salt.utils.templates salt.utils.jinja salt.utils.http "
    "salt.grains.core salt.modules.cmdmod salt.modules.cp salt.modules.file salt.modules.state salt.states.file"
)


def encode(value: Any) -> Any:
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else {"$int": str(value)}
    if isinstance(value, float):
        return {"$float": repr(value)}
    if isinstance(value, bytes):
        return {"$bytes": value.decode("latin1")}
    if isinstance(value, tuple):
        return {"$tuple": [encode(item) for item in value]}
    if isinstance(value, (set, frozenset)):
        return {"$set": [encode(item) for item in sorted(value, key=repr)]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if not hasattr(value, "items"):
        return {"$object": repr(value)}
    if all(isinstance(key, str) and not re.fullmatch(r"\d+|\$[a-z]+", key) for key in value):
        return {key: encode(item) for key, item in value.items()}
    return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}


def decode(tagged: dict[str, Any]) -> Any:
    readers: dict[str, Any] = {
        "$int": int,
        "$float": float,
        "$bytes": lambda text: text.encode("latin1"),
        "$tuple": tuple,
        "$dict": dict,
    }
    tag = next(iter(tagged), "")
    return readers[tag](tagged[tag]) if tag in readers else tagged


def call(minion: Any, context: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    # A job starts with an empty __context__.
    context.clear()
    try:
        value = minion.functions[request["name"]](*request["args"], **request["kwargs"])
    except Exception as error:
        return {"raised": f"{type(error).__name__}: {error}"}
    retcode = context.get("retcode", 0)
    if retcode == 0 and isinstance(value, dict) and not all(value.get(key, True) for key in ("result", "success")):
        retcode = 1
    return {"return": encode(value), "retcode": retcode}


def join_root_of(pid: int) -> None:
    if os.readlink(f"/proc/{pid}/ns/mnt") == os.readlink("/proc/self/ns/mnt"):
        return
    root = os.open(f"/proc/{pid}/root", os.O_RDONLY)
    libc = ctypes.CDLL(None, use_errno=True)
    for name in ("pid", "net", "uts", "ipc", "mnt"):
        if libc.setns(os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY), 0) != 0:
            raise OSError(ctypes.get_errno(), f"cannot join the {name} namespace")
    os.fchdir(root)
    os.chroot(".")
    # The root has a host name of its own.
    vars(platform)["_uname_cache"] = None
    # Only children enter a process namespace.
    if os.fork():
        os.wait()
        os._exit(0)


def serve(connection: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    pid, _, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    join_root_of(pid)
    requests = (json.loads(line, object_hook=decode) for line in connection.makefile())
    start = next(requests)
    os.environ.clear()
    os.environ.update(start["env"])
    os.chdir(start["cwd"])
    os.umask(0o022)
    opts = salt.config.minion_config(os.path.join(start["configDir"], "minion"))
    opts["caller"] = True
    os.makedirs(os.path.join(opts["cachedir"], "proc"), exist_ok=True)
    context: dict[str, Any] = {}
    minion = salt.minion.SMinion(opts, context=context)
    for request in requests:
        connection.sendall(json.dumps(call(minion, context, request)).encode() + b"\n")


def main(path: str) -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        print(salt.version.__version__, flush=True)
        while True:
            connection, _ = listener.accept()
            if os.fork() == 0:
                serve(connection)
                os._exit(0)
            connection.close()


if __name__ == "__main__":
    main(sys.argv[1])
