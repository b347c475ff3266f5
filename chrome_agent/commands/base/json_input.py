"""JSON as callers send it, within limits, with the cause named when it is not JSON."""

import re
from typing import Any

import orjson

from chrome_agent.cdp import codec
from chrome_agent.errors import Failure

MAX_BYTES = 16 << 20
MAX_DEPTH = 64

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_BRACKET = re.compile(rb"[\[\]{}]")


def too_long_error(what: str) -> Failure:
    return Failure("too_large", f"{what} is longer than 16 MiB.", "Send less at a time.")


def parse(data: bytes, what: str, hint: str) -> Any:
    """`what` names the text in an error. The error never quotes it, since it may hold a secret."""
    if len(data) > MAX_BYTES:
        raise too_long_error(what)
    if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
        _check_depth(data, what)
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        try:
            data.decode()
        except UnicodeDecodeError:
            raise Failure("bad_request", f"{what} is not UTF-8.", "Send it as UTF-8.") from None
        try:
            return codec.loads(data)
        except orjson.JSONDecodeError:
            place = (
                f"line {error.lineno}, column {error.colno}"
                if b"\n" in data.strip()
                else f"column {error.colno}"
            )
            raise Failure(
                "bad_request", f"{what} is not valid JSON: {_cause(data, error)} ({place}).", hint
            ) from None


def _check_depth(data: bytes, what: str) -> None:
    depth = 0
    for bracket in _BRACKET.finditer(_STRING.sub(b"", data)):
        depth += 1 if bracket[0] in b"[{" else -1
        if depth > MAX_DEPTH:
            raise Failure("too_large", f"{what} is nested more than {MAX_DEPTH} levels deep.", "Flatten it.")


def _cause(data: bytes, error: orjson.JSONDecodeError) -> str:
    bare = _STRING.sub(b'""', data)
    if not bare.strip():
        return "it is empty"
    if b"```" in bare:
        return "it has a Markdown fence"
    if re.search(rb"}\r{", bare):
        return "its lines end in a bare CR"
    if re.search(rb",\s*[\]}]", bare):
        return "it has a trailing comma"
    if re.search(rb"}\s*\n\s*{", bare) and bare.lstrip().startswith(b"{"):
        return "it is JSON lines, not one value"
    if b"'" in bare or "“".encode() in bare:
        return "strings need straight double quotes"
    if re.search(rb"//|/\*", bare):
        return "JSON has no comments"
    return error.msg
