"""Parsing of a caller's JSON, with size and depth limits and errors that name the likely mistake."""

import re
from typing import Any

import orjson

from chrome_agent.cdp import codec
from chrome_agent.errors import Failure

MAX_BYTES = 16 << 20
MAX_DEPTH = 64

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_BRACKET = re.compile(rb"[\[\]{}]")


def too_long_error(subject: str) -> Failure:
    return Failure("too_large", f"{subject} is longer than 16 MiB.", "Send less at a time.")


def parse(data: bytes, subject: str, hint: str) -> Any:
    """`subject` names the input in errors. An error never quotes the input, which may hold a secret."""
    if len(data) > MAX_BYTES:
        raise too_long_error(subject)
    if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
        _check_depth(data, subject)
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        try:
            data.decode()
        except UnicodeDecodeError:
            raise Failure("bad_request", f"{subject} is not UTF-8.", "Send it as UTF-8.") from None
        try:
            return codec.loads(data)
        except orjson.JSONDecodeError:
            position = (
                f"line {error.lineno}, column {error.colno}"
                if b"\n" in data.strip()
                else f"column {error.colno}"
            )
            raise Failure(
                "bad_request",
                f"{subject} is not valid JSON: {_likely_cause(data, error)} ({position}).",
                hint,
            ) from None


def _check_depth(data: bytes, subject: str) -> None:
    depth = 0
    for bracket in _BRACKET.finditer(_STRING.sub(b"", data)):
        depth += 1 if bracket[0] in b"[{" else -1
        if depth > MAX_DEPTH:
            raise Failure(
                "too_large", f"{subject} is nested more than {MAX_DEPTH} levels deep.", "Flatten it."
            )


def _likely_cause(data: bytes, error: orjson.JSONDecodeError) -> str:
    without_strings = _STRING.sub(b'""', data)
    if not without_strings.strip():
        return "it is empty"
    if b"```" in without_strings:
        return "it has a Markdown fence"
    if re.search(rb"}\r{", without_strings):
        return "its lines end in a bare CR"
    if re.search(rb",\s*[\]}]", without_strings):
        return "it has a trailing comma"
    if re.search(rb"}\s*\n\s*{", without_strings) and without_strings.lstrip().startswith(b"{"):
        return "it is JSON lines, not one value"
    if b"'" in without_strings or "“".encode() in without_strings:
        return "strings need straight double quotes"
    if re.search(rb"//|/\*", without_strings):
        return "JSON has no comments"
    return error.msg
