"""Records what Salt's own ciphers, signatures, serializer and value helpers produce."""

import datetime
import fnmatch
import json
import pathlib
import tempfile
from typing import Any

import salt.crypt
import salt.payload
import salt.transport.frame
import salt.utils.crypt
import salt.utils.data
import salt.utils.dictupdate
import salt.utils.event
import salt.version

VALUES: list[Any] = [
    None,
    [True, False, 0, -1, -32, -33, 127, 128, 255, 256, 65535, 65536, 2**32, 2**53 + 1, 2**64 - 1],
    [-128, -129, -32768, -32769, -(2**31), -(2**31) - 1, -(2**63)],
    [1.0, -0.0, 0.1, 1e16, 1e15, 1e-5, 0.0001, 1.5e300, float("inf")],
    ["", "it's", 'say "x"', "both ' and \"", "tab\t\\ é \U0001f600 \x00 \x7f \xa0 \u200b", "x" * 40, "y" * 300],
    [b"\xff\x00'", b"\x80" * 300],
    {443: "a", 80: {None: 1.0, True: []}, "80": {}},
    list(range(20)),
    datetime.datetime(2026, 1, 2, 3, 4, 5, 678901),
]

GLOBS = ["*", "web?", "w*b*1", "[a-d]b1", "[!w]*", "[]]", "[!]]", "[a-]", "[", "a[", "*/*", "[z-a]", "é*", "[^w]*"]
NAMES = ["", "web1", "db1", "]", "-", "[", "a[", "a/b", "é", "^x", "Web1", "web\n1"]

TREE = {"a": {"b": [{"c": 1}, "x", {0: "zero"}], 80: "port", True: "yes"}, "list": [10, [20, 30]], "none": None}
PATHS = ["a:b:c", "a:b:1", "a:b:0", "a:80", "a:True", "list:-1:0", "list:5", "list:x", "none", "none:x", "", "a:b:c:d"]

BASE = {"a": {"x": 1, "l": [1, 2]}, "b": [1], "c": 1}
OVERLAY = {"a": {"y": 2, "l": [2, 3]}, "b": [2], "d": {}}


def record_keys() -> dict[str, Any]:
    private_pem, public_pem = salt.crypt.gen_keys(2048)
    private, public = salt.crypt.PrivateKey.from_str(private_pem), salt.crypt.PublicKey.from_str(public_pem)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(public_pem)
        file.flush()
        finger = salt.utils.crypt.pem_finger(file.name)
    secret = salt.crypt.Crypticle.generate_key_string()
    return {
        "private": private_pem,
        "public": public_pem,
        "fingerprint": finger,
        "x931": {text: private.encrypt(text.encode()).hex() for text in ["salt", *"abcdef", "f" * 64]},
        "signed": {name: private.sign("text", name).hex() for name in ["PKCS1v15-SHA1", "PKCS1v15-SHA224"]},
        "encrypted": {name: public.encrypt("text", name).hex() for name in ["OAEP-SHA1", "OAEP-SHA224"]},
        "secret": secret,
        "sealed": salt.crypt.Crypticle({}, secret).dumps({"a": 1.0}, nonce="n" * 32).hex(),
    }


def main() -> None:
    body = salt.utils.event.SaltEvent.pack("a/tag", {"n": 1.0, "raw": b"\xff"})
    merge = salt.utils.dictupdate.merge
    recorded = {
        "salt": salt.version.__version__,
        "values": [
            {
                "repr": repr(value),
                "wire": salt.payload.dumps(value).hex(),
                "event": salt.payload.dumps(value, use_bin_type=True).hex(),
            }
            for value in VALUES
        ],
        "globs": {"names": NAMES, "matches": {g: [n for n in NAMES if fnmatch.fnmatchcase(n, g)] for g in GLOBS}},
        "traverse": {
            "tree": salt.payload.dumps(TREE).hex(),
            "paths": {path: repr(salt.utils.data.traverse_dict_and_list(TREE, path, "absent")) for path in PATHS},
        },
        "merge": {
            "base": BASE,
            "overlay": OVERLAY,
            "results": [
                [strategy, lists, repr(merge(json.loads(json.dumps(BASE)), OVERLAY, strategy, merge_lists=lists))]
                for strategy in ["smart", "recurse", "overwrite", "list", "none"]
                for lists in [False, True]
            ],
        },
        "frames": [salt.transport.frame.frame_msg(body).hex(), salt.transport.frame.frame_msg_ipc(body).hex()],
        "keys": record_keys(),
    }
    pathlib.Path("fixtures/wire/recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")


main()
