from __future__ import annotations

import fnmatch
import re
from typing import Any


def to_str(s: Any, encoding: str | None = None, errors: str = "strict", normalize: bool = False) -> str:
    if isinstance(s, (bytes, bytearray)):
        s = s.decode(encoding or "utf-8", errors)
    if not isinstance(s, str):
        raise TypeError(f"expected str, bytes, or bytearray not {type(s)}")
    if not normalize:
        return s
    import unicodedata

    return unicodedata.normalize("NFC", s)


to_unicode = to_str


def to_bytes(s: Any, encoding: str | None = None, errors: str = "strict") -> bytes:
    return bytes(s) if isinstance(s, (bytes, bytearray)) else to_str(s).encode(encoding or "utf-8", errors)


def to_num(text: Any) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def to_none(text: Any) -> Any:
    return None if str(text).lower() == "none" else text


def is_quoted(value: str) -> str:
    return value[0] if value[0] == value[-1] and value[0] in "'\"" else ""


def dequote(value: str) -> str:
    return value[1:-1] if is_quoted(value) else value


def is_hex(value: Any) -> bool:
    try:
        int(value, 16)
    except (TypeError, ValueError):
        return False
    return True


def contains_whitespace(text: str) -> bool:
    return any(character.isspace() for character in text)


def expr_match(line: str, expr: str) -> bool:
    """Whether `expr` fits the whole line, as a glob or as a regular expression."""
    try:
        return fnmatch.fnmatch(line, expr) or re.fullmatch(expr, line) is not None
    except re.error:
        return False


def camel_to_snake_case(camel_input: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", camel_input).lower()


def snake_to_camel_case(snake_input: str, uppercamel: bool = False) -> str:
    first, *rest = snake_input.split("_")
    return (first.capitalize() if uppercamel else first) + "".join(word.capitalize() for word in rest)
