"""Decoded values in the forms that JSON can carry."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from chrome_agent.analysis.limits import MAX_BYTES, MAX_DATA_DEPTH, too_deep, too_large
from chrome_agent.types import Json

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def as_text(data: bytes) -> str | None:
    """The bytes as text, if they are UTF-8 without control characters."""
    try:
        return None if _CONTROL_BYTE.search(data) else data.decode()
    except UnicodeDecodeError:
        return None


def text_or_hex(data: bytes) -> str | Json:
    text = as_text(data)
    return {"hex": data.hex()} if text is None else text


def json_number(number: int | float) -> int | float | str:
    """The number, or its text if a JSON reader would round or refuse it."""
    if isinstance(number, float):
        return number if math.isfinite(number) else str(number)
    return number if abs(number) <= 2**53 else str(number) if number.bit_length() < 4096 else hex(number)


def group_pairs(pairs: Iterable[tuple[str, Any]]) -> Json:
    """Names with their values. A name that repeats has a list."""
    grouped: dict[str, list[Any]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def to_json(root: Any, subject: str) -> Any:
    """What a MessagePack or CBOR library returned, with only JSON's types."""
    # CBOR can refer to one value many times, so a small input may stand for a huge one.
    budget = MAX_BYTES

    def convert(value: Any, depth: int) -> Any:
        nonlocal budget
        budget -= 1 + (len(value) if isinstance(value, str | bytes) else 0)
        if budget < 0:
            raise too_large(f"What {subject} stands for")
        if depth > MAX_DATA_DEPTH:
            raise too_deep(subject)
        if value is None or isinstance(value, bool | str):
            return value
        if isinstance(value, int | float):
            return json_number(value)
        if isinstance(value, bytes):
            return {"hex": value.hex()}
        if isinstance(value, Mapping):
            return {
                key.hex() if isinstance(key, bytes) else str(key): convert(each, depth + 1)
                for key, each in value.items()
            }
        if isinstance(value, list | tuple | set | frozenset):
            return [convert(each, depth + 1) for each in value]
        return value.isoformat() if hasattr(value, "isoformat") else str(value)

    return convert(root, 0)
