"""Guesses at an unknown protocol from its messages: which fields are constants, counters, lengths and types."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

import orjson

from chrome_agent.errors import Failure
from chrome_agent.types import Json

_MIN_SAMPLES = 3
_HEADER_BYTES = 256
_MAX_TYPES = 32
_TYPE_KEYS = ("type", "event", "op", "action", "method", "cmd", "kind", "t")
_BYTE_ORDERS: tuple[Literal["big", "little"], ...] = ("big", "little")


def infer_protocol(samples: list[bytes], type_field: str | None = None) -> Json:
    """`type_field`: where a message's type is, as `OFFSET`, `OFFSET:SIZE` or the key of a JSON object."""
    if len(samples) < _MIN_SAMPLES:
        raise Failure(
            "bad_request",
            f"protocol needs at least {_MIN_SAMPLES} messages, and got {len(samples)}.",
            "Give several files, repeat --hex, or use --lines for a file with one on each line.",
        )
    objects = _json_objects(samples)
    fields = _json_fields(objects) if objects else list(_binary_fields(samples))
    result: Json = {
        "samples": len(samples),
        "min_size": min(map(len, samples)),
        "max_size": max(map(len, samples)),
        "fields": fields,
    }
    choices = [str(each.get("key", each.get("offset"))) for each in fields if each["role"] == "choice"]
    named = [key for key in _TYPE_KEYS if objects and any(key in each for each in objects)]
    if type_field := type_field or next(iter(named + choices), None):
        types = _json_types(objects, type_field) if objects else _binary_types(samples, type_field)
        result |= {"type_field": type_field, "types": dict(Counter(types)), "diagram": _diagram(types)}
    return result


def _json_objects(samples: list[bytes]) -> list[Json]:
    try:
        values = [orjson.loads(sample) for sample in samples]
    except orjson.JSONDecodeError:
        return []
    return values if all(isinstance(each, dict) for each in values) else []


def _is_choice(values: Sequence[Any]) -> bool:
    return len(set(values)) <= min(_MAX_TYPES, len(values) * 2 // 3)


def _step(values: Sequence[int], modulus: int = 2**64) -> int | None:
    """The amount by which each value exceeds the one before it, if that is small and always the same."""
    steps = {(after - before) % modulus for before, after in pairwise(values)}
    return steps.pop() if len(steps) == 1 and 0 < min(steps) <= 16 else None


def _json_fields(objects: list[Json]) -> list[Json]:
    by_key: dict[str, list[Any]] = {}
    for each in objects:
        for key, value in each.items():
            by_key.setdefault(key, []).append(value)
    fields = []
    for key, values in by_key.items():
        found: Json = {"role": "variable"}
        if len(values) >= _MIN_SAMPLES and not any(isinstance(each, dict | list) for each in values):
            if len(set(values)) == 1:
                found = {"role": "constant", "value": values[0]}
            elif all(type(each) is int for each in values) and (step := _step(values)):
                found = {"role": "counter", "first": values[0], "step": step}
            elif _is_choice(values):
                found = {"role": "choice", "values": list(dict.fromkeys(values))}
        fields.append({"key": key, "samples": len(values)} | found)
    return fields


def _binary_fields(samples: list[bytes]) -> Iterator[Json]:
    end = min(_HEADER_BYTES, *map(len, samples))
    offset, run = 0, None
    while offset < end:
        column = [sample[offset] for sample in samples]
        found = _number_field(samples, offset, end)
        if found is None and len(set(column)) == 1:
            found = {"size": 1, "role": "constant", "hex": f"{column[0]:02x}"}
        elif found is None and _is_choice(column):
            found = {"size": 1, "role": "choice", "values": [f"{each:02x}" for each in sorted(set(column))]}
        found = found or {"size": 1, "role": "variable"}
        if run and run["role"] == found["role"] and run["role"] in ("constant", "variable"):
            run |= {key: run[key] + found[key] for key in ("size", "hex") if key in found}
        else:
            yield from [run] if run else []
            run = {"offset": offset} | found
        offset += found["size"]
    yield from [run] if run else []


def _number_field(samples: list[bytes], offset: int, end: int) -> Json | None:
    """The widest length or counter that starts at `offset`."""
    sizes_vary = len({len(sample) for sample in samples}) > 1
    for size in (each for each in (4, 2, 1) if offset + each <= end):
        for order in _BYTE_ORDERS[: 1 if size == 1 else 2]:
            values = [int.from_bytes(sample[offset : offset + size], order) for sample in samples]
            layout = {"endian": order} if size > 1 else {}
            uncounted = {len(sample) - value for sample, value in zip(samples, values, strict=True)}
            if sizes_vary and len(uncounted) == 1 and 0 <= min(uncounted) <= _HEADER_BYTES:
                return {"size": size, "role": "length", **layout, "counts_from": min(uncounted)}
            # A counter with its top byte set is more likely a narrower one beside a constant.
            step = _step(values, 256**size)
            if step and (size == 1 or min(values) < 256 ** (size - 1) or _top_byte_varies(values, size)):
                return {"size": size, "role": "counter", **layout, "first": values[0], "step": step}
    return None


def _top_byte_varies(values: list[int], size: int) -> bool:
    return len({value >> 8 * (size - 1) for value in values}) > 1


def _json_types(objects: list[Json], key: str) -> list[str]:
    if not any(key in each for each in objects):
        raise Failure(
            "not_found", f"No message has the key {key[:80]!r}.", "Give --type-field a top-level key."
        )
    return [str(each.get(key, "none")) for each in objects]


def _binary_types(samples: list[bytes], place: str) -> list[str]:
    if not (match := re.fullmatch(r"([0-9]{1,9})(?::([1-8]))?", place)):
        raise Failure(
            "bad_request", f"{place[:80]!r} is not a place in a message.", "Write OFFSET or OFFSET:SIZE."
        )
    start = int(match[1])
    return [sample[start : start + int(match[2] or 1)].hex() or "none" for sample in samples]


def _diagram(types: list[str]) -> str:
    """A Mermaid state diagram, with how often each type followed another."""
    ids = {name: f"t{index}" for index, name in enumerate(dict.fromkeys(types))}
    lines = [
        *(f'state "{_mermaid_text(name)}" as {state}' for name, state in ids.items()),
        f"[*] --> {ids[types[0]]}",
        *(
            f"{ids[before]} --> {ids[after]}: {count}"
            for (before, after), count in Counter(pairwise(types)).items()
        ),
        f"{ids[types[-1]]} --> [*]",
    ]
    return "stateDiagram-v2\n" + "".join(f"  {line}\n" for line in lines)


def _mermaid_text(text: str) -> str:
    return re.sub(r"[^\w ./-]", lambda match: f"#{ord(match[0])};", text[:60]) or "empty"
