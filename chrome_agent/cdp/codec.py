"""JSON that survives the lone surrogates Chrome sends."""

import re
from typing import Any, TypeVar

import msgspec
import orjson

T = TypeVar("T")

# Escaped backslashes and whole pairs are matched first, so that only a lone half is left in the group.
_ESCAPES = re.compile(
    rb"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)


def repair(data: bytes) -> bytes:
    """The same JSON with every lone surrogate and invalid byte turned into U+FFFD."""
    repaired = _ESCAPES.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
    return repaired.decode(errors="replace").encode()


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes) -> T:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return decoder.decode(repair(data))


def loads(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return orjson.loads(repair(data))
