"""A result as indented text: a line for each key, and for each entry of a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from chrome_agent.types import Json

# These keys hold whole texts, which come last and as they are.
_DOCUMENTS = ("code", "proto", "diagram")
_MAX_LINE = 240


def format_result(result: Json, *, with_documents: bool = True) -> str:
    if "operations" in result:
        return "\n".join(
            [
                *operation_lines(result["operations"]),
                f"{result['calls']} calls; {result['skipped']} other requests",
            ]
        )
    if result.keys() in ({"size", "text"}, {"size", "hex"}):
        return str(result.get("text", result.get("hex"))) if with_documents else f"{result['size']} bytes"
    lines = list(_lines({key: value for key, value in result.items() if key not in _DOCUMENTS}, ""))
    documents = [f"\n{result[key].rstrip()}" for key in _DOCUMENTS if key in result and with_documents]
    return "\n".join(lines + documents)


def _scalar(value: Any) -> str:
    """Text is quoted where it could pass for another type, another field or another line."""
    if isinstance(value, str) and re.fullmatch(r"(?!(-?[\d.]+|true|false|null)$)[^\s\"=\[{]+", value):
        return value
    return json.dumps(value, ensure_ascii=False)


def _one_line(value: Any) -> str | None:
    if not isinstance(value, dict) or not value:
        line = _scalar(value)
        return (
            None
            if isinstance(value, list)
            and (len(line) > _MAX_LINE or any(isinstance(each, dict) for each in value))
            else line
        )
    if any(isinstance(each, dict | list) for each in value.values()):
        return None
    line = " ".join(
        _scalar(each)
        if key == "at" and re.fullmatch(r"\d+:\d+", str(each))
        else f"{_scalar_key(key)}={_scalar(each)}"
        for key, each in value.items()
    )
    return line if len(line) <= _MAX_LINE or "at" in value else None


def _scalar_key(key: str) -> str:
    return key if re.fullmatch(r"[^\s\"=]+", key) else json.dumps(key, ensure_ascii=False)


def _lines(value: Json | list[Any], indent: str) -> Iterator[str]:
    entries = (
        [(f"{_scalar_key(key)}:", each) for key, each in value.items()]
        if isinstance(value, dict)
        else [("-", each) for each in value]
    )
    for label, each in entries:
        if (
            isinstance(each, dict)
            and {"depth", "how", "at"} <= each.keys()
            and isinstance(each["depth"], int)
        ):
            label = "  " * min(each["depth"], 30) + label
            each = {key: item for key, item in each.items() if key != "depth"}
        if (line := _one_line(each)) is not None:
            yield f"{indent}{label} {line}"
            continue
        inner = _lines(each, indent + "  ")
        yield f"{indent}- {next(inner).lstrip()}" if label == "-" else f"{indent}{label}"
        yield from inner


def operation_lines(operations: list[Json]) -> Iterator[str]:
    for each in operations:
        yield f"{each.get('method')} {each.get('path')} ({each.get('calls')} to {', '.join(each.get('origins', ()))})"
        for item in each.get("parameters", ()):
            name = _scalar_key(item.get("name", "")) + "?" * (not item.get("required"))
            yield f"  {item.get('in')} {name}: {_type(item.get('schema', {}))}"
        for label, content in [("body", each.get("request")), *each.get("responses", {}).items()]:
            if content is not None:
                yield f"  {label} {'; '.join(f'{mime} {_type(schema)}' for mime, schema in content.items())}".rstrip()


def _type(schema: Json) -> str:
    """A schema in the short notation of TypeScript."""
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    kind = schema.get("type", "")
    if "x-cut" in schema:
        return "{…}"
    if kind == "array":
        return f"[{_type(schema.get('items', {}))}]"
    if kind == "object":
        members = [
            f"{_scalar_key(name)}{'?' * (name not in schema.get('required', ()))}: {_type(each)}"
            for name, each in schema.get("properties", {}).items()
        ]
        members += (
            [f"[id]: {_type(schema['additionalProperties'])}"] if "additionalProperties" in schema else []
        )
        return f"{{{', '.join(members)}}}"
    return " | ".join(kind) if isinstance(kind, list) else str(kind)
