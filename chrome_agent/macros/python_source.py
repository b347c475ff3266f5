"""Writing values and calls as Python source, laid out as ruff and Black would. Text is always a literal."""

import keyword
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

INDENT = "    "
_LINE_LENGTH = 88


class Code(NamedTuple):
    """An expression that the exporter wrote itself, never one from a macro or a page."""

    source: str


class Call(NamedTuple):
    function: str
    arguments: Sequence[object] = ()
    keywords: Sequence[tuple[str, object]] = ()


def identifier(text: str, taken: Collection[str] = ()) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or "value"
    name = f"value_{name}" if name[0].isdigit() else name
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return name


def string(parts: Sequence[str | Code], *, is_regex: bool = False) -> Code:
    """A literal, or an f-string if some parts are expressions. Those may hold only single quotes."""
    parts = [part for part in parts if part != ""]
    if len(parts) == 1 and isinstance(parts[0], Code):
        return Code(parts[0].source.replace("'", '"'))
    texts = [part for part in parts if isinstance(part, str)]
    is_formatted, whole = len(texts) < len(parts), "".join(texts)
    needs_single_quotes = any("'" in part.source for part in parts if isinstance(part, Code))
    quote = "'" if whole.count('"') > whole.count("'") and not needs_single_quotes else '"'
    is_raw = (
        is_regex
        and "\\" in whole
        and whole.isprintable()
        and quote not in whole
        and not any(text.endswith("\\") for text in texts)
    )

    def written(part: str | Code) -> str:
        if isinstance(part, Code):
            return f"{{{part.source}}}"
        text = (
            part if is_raw else "".join(f"\\{each}" if each == quote else repr(each)[1:-1] for each in part)
        )
        return text.replace("{", "{{").replace("}", "}}") if is_formatted else text

    return Code(f"{'r' * is_raw}{'f' * is_formatted}{quote}{''.join(map(written, parts))}{quote}")


def lines(value: object, indent: str, prefix: str = "", suffix: str = "") -> list[str]:
    """`value` on one line if that fits, or else with a line for each of its items."""
    flat = f"{indent}{prefix}{_flat(value)}{suffix}"
    opening, items, closing = _structure(value)
    if len(flat) <= _LINE_LENGTH or not items:
        return [flat]
    inner = [line for label, item in items for line in lines(item, indent + INDENT, label, ",")]
    return [f"{indent}{prefix}{opening}", *inner, f"{indent}{closing}{suffix}"]


def _flat(value: object) -> str:
    opening, items, closing = _structure(value)
    return opening + ", ".join(label + _flat(item) for label, item in items) + closing


def _structure(value: object) -> tuple[str, list[tuple[str, object]], str]:
    if isinstance(value, Code):
        return value.source, [], ""
    if isinstance(value, Call):
        named = [(f"{key}=", each) for key, each in value.keywords]
        return f"{value.function}(", [*(("", each) for each in value.arguments), *named], ")"
    if isinstance(value, dict):
        return "{", [(f"{_flat(key)}: ", each) for key, each in value.items()], "}"
    if isinstance(value, list):
        return "[", [("", each) for each in value], "]"
    return string([value]).source if isinstance(value, str) else repr(value), [], ""
