"""Checks one password with PAM, which Node cannot call.

Reads {"service", "username", "password"} as JSON. Writes the user's groups as JSON, or null for a refusal.
"""

from __future__ import annotations

import ctypes
import grp
import json
import os
import pwd
import sys
from typing import Any

# From <security/_pam_types.h>.
SUCCESS = 0
PROMPT_ECHO_OFF = 1
PROMPT_ECHO_ON = 2
DISALLOW_NULL_AUTHTOK = 1


class Message(ctypes.Structure):
    _fields_ = [("style", ctypes.c_int), ("text", ctypes.c_char_p)]


class Response(ctypes.Structure):
    _fields_ = [("text", ctypes.c_void_p), ("unused", ctypes.c_int)]


Converse = ctypes.CFUNCTYPE(
    ctypes.c_int,
    ctypes.c_int,
    ctypes.POINTER(ctypes.POINTER(Message)),
    ctypes.POINTER(ctypes.POINTER(Response)),
    ctypes.c_void_p,
)


class Conversation(ctypes.Structure):
    _fields_ = [("converse", Converse), ("data", ctypes.c_void_p)]


def is_admitted(service: bytes, username: bytes, password: bytes) -> bool:
    libc = ctypes.CDLL(None)
    libc.calloc.restype = libc.strdup.restype = ctypes.c_void_p
    libc.calloc.argtypes = [ctypes.c_size_t, ctypes.c_size_t]
    pam = ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL)
    answers = {PROMPT_ECHO_OFF: password, PROMPT_ECHO_ON: username}

    def converse(count: int, messages: Any, result: Any, _data: Any) -> int:
        # PAM frees the answers, so they must come from the C library's heap.
        responses = ctypes.cast(libc.calloc(count, ctypes.sizeof(Response)), ctypes.POINTER(Response))
        for index in range(count):
            answer = answers.get(messages[index].contents.style)
            if answer is not None:
                responses[index].text = libc.strdup(answer)
        result[0] = responses
        return SUCCESS

    conversation = Conversation(Converse(converse), None)
    handle = ctypes.c_void_p()
    status = pam.pam_start(service, username, ctypes.byref(conversation), ctypes.byref(handle))
    if status != SUCCESS:
        sys.exit(f"pam_start failed with code {status}")
    # The second step refuses accounts that are locked or have expired.
    status = pam.pam_authenticate(handle, DISALLOW_NULL_AUTHTOK) or pam.pam_acct_mgmt(handle, DISALLOW_NULL_AUTHTOK)
    pam.pam_end(handle, status)
    return bool(status == SUCCESS)


def groups_of(username: str) -> list[str]:
    try:
        ids = os.getgrouplist(username, pwd.getpwnam(username).pw_gid)
    except KeyError:
        # A PAM module may know users who have no account here.
        return []
    names = set()
    for gid in ids:
        try:
            names.add(grp.getgrgid(gid).gr_name)
        except KeyError:
            continue
    return sorted(names)


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    # Modules may print, and that must not pass for the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    admitted = is_admitted(*(request[key].encode() for key in ("service", "username", "password")))
    with answer:
        json.dump(groups_of(request["username"]) if admitted else None, answer)


if __name__ == "__main__":
    main()
