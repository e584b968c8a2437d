"""Values as JSON, which Python parses in C. An object has one key, which says what it stands for. See codec.ts."""

from __future__ import annotations

import binascii
import datetime
import json
from collections import OrderedDict
from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from typing import Any, Callable

_READERS: dict[str, Callable[[Any], Any]] = {
    "d": dict,
    "o": OrderedDict,
    "t": tuple,
    "s": set,
    "f": float,
    "i": int,
    "b": binascii.a2b_base64,
    "T": lambda parts: datetime.datetime(*parts),
}
_DECODER = json.JSONDecoder(object_pairs_hook=lambda pairs: _READERS[pairs[0][0]](pairs[0][1]))
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def decode(data: bytes) -> Any:
    return _DECODER.decode(data.decode())


def encode(value: Any) -> bytes:
    try:
        return _ENCODER.encode(_tagged(value)).encode()
    except RecursionError:
        raise ValueError("The data is nested too deeply, or contains itself") from None


def _tagged(value: Any) -> Any:
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else {"i": str(int(value))}
    if isinstance(value, float):
        return {"f": json.dumps(value)}
    if isinstance(value, Mapping):
        pairs = [[_tagged(key), _tagged(item)] for key, item in value.items()]
        return {"o" if isinstance(value, OrderedDict) else "d": pairs}
    if isinstance(value, (bytes, bytearray)):
        return {"b": binascii.b2a_base64(value, newline=False).decode()}
    if isinstance(value, tuple):
        return {"t": [_tagged(item) for item in value]}
    if isinstance(value, (Sequence, Iterator, KeysView, ValuesView, ItemsView)):
        return [_tagged(item) for item in value]
    if isinstance(value, Set):
        return {"s": [_tagged(item) for item in value]}
    if isinstance(value, datetime.datetime):
        return {"T": [*value.timetuple()[:6], value.microsecond]}
    return str(value)
