"""Formats a reply as a JSON line, or as short text for a model to read."""

import re
from typing import Any

import msgspec
import orjson

from chrome_agent.commands.base.declaration import Command
from chrome_agent.engine.decode import find_command
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json
from chrome_agent.verdict.report import expected_line
from chrome_agent.verdict.source_location import format_location

# Control characters that a terminal would act on, and bidirectional overrides, which reorder text.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Python decodes a path or variable that is not UTF-8 to lone surrogates, which no encoder accepts.
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# Keys of an action's report that its first lines already show, or that only a program needs.
_REPORT_OMITTED_KEYS = frozenset(
    "verdict verdict_reason next message verdict_hint uid role name delivery changed delta observed_after_ms "  # noqa: SIM905
    "focus background dismiss_with intercepted_by landed title value values dispatched scroll requests pending "
    "messages question values_cleared expected".split()
)
# Keys that any reply may have, shown after the command's own text.
_TRAILING_KEYS = ("dialogs", "late", "warnings", "notes", "macros", "snapshot")
_LATE_KEYS = ("messages", "errors", "requests", "values")
# Keys of a batch's reply that its steps' lines already show.
_BATCH_OMITTED_KEYS = ("ok", "id", "results", "stopped_at", "skipped", "strict", "code", "error", "hint")


def json_line(reply: Json) -> bytes:
    try:
        return orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        # Nested too deep for orjson, an integer too large, or a lone surrogate.
        try:
            return msgspec.json.encode(reply) + b"\n"
        except UnicodeEncodeError:
            import json

            line = json.dumps(msgspec.to_builtins(reply), ensure_ascii=False, separators=(",", ":"))
            return _SURROGATE.sub("\ufffd", line).encode() + b"\n"


def render_reply(reply: Json, command: Command | None = None, arguments: Json | None = None) -> str:
    """`arguments`: the parsed command line, for a command whose flags choose its text."""
    return sanitize_for_terminal(_render(reply, command, arguments or {}))


def sanitize_for_terminal(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(
        lambda match: f"\\x{ord(match[0]):02x}" if match[0] < "\xa0" else "", _SURROGATE.sub("\ufffd", text)
    )


def _render(reply: Json, command: Command | None, arguments: Json) -> str:
    rest = {key: value for key, value in reply.items() if key not in ("ok", "id", *_TRAILING_KEYS)}
    if "results" in reply and command and command.name == "batch":
        lines = _batch_lines(reply, arguments)
    elif not reply["ok"]:
        lines = _failure_lines(rest)
    elif command and command.cli.show:
        lines = [command.cli.show(reply, arguments)]
    elif "verdict" in reply:
        lines = _report_lines(rest)
    else:
        lines = [rest.pop("message", ""), *_field_lines(rest)]
    for entry in reply.get("late", ()):
        news = {key: entry[key] for key in _LATE_KEYS if key in entry}
        lines += [f"late: {entry['cmd']} is now {_verdict_line(entry)}", entry.get("message", "")]
        lines += [*_field_lines(news), entry["delta"]]
    lines += _field_lines(
        {key: reply[key] for key in _TRAILING_KEYS if reply.get(key) and key not in ("late", "snapshot")}
    )
    snapshot = reply.get("snapshot", "").rstrip("\n")
    return "\n".join(filter(None, [snapshot, *lines] if "total_chars" in reply else [*lines, snapshot]))


def _failure_lines(reply: Json) -> list[str]:
    lines = [
        f"error ({reply.get('code', 'failed')}): {reply.get('error', '')}",
        f"hint: {reply.get('hint', '')}",
    ]
    if "stopped_by" in reply:
        # The error already says where the macro stopped and why, so show only that step's reply.
        rest = reply.get("reply", {}) | {k: reply[k] for k in ("output", "junit", "report") if k in reply}
    else:
        rest = {k: v for k, v in reply.items() if k not in ("code", "error", "hint", "assertion", "paused")}
    return lines + (_report_lines(rest) if "verdict" in rest else _field_lines(rest))


def _batch_lines(reply: Json, arguments: Json) -> list[str]:
    lines = []
    for index, (step, result) in enumerate(
        zip(arguments.get("commands", ()), reply["results"], strict=False)
    ):
        command = find_command(step["cmd"]) if result["ok"] or "results" in result else None
        lines.append(f"[{index}] {_render(result, command, step if isinstance(step, dict) else {})}")
    if "stopped_at" in reply:
        lines.append(f"Stopped at command {reply['stopped_at']}; {reply['skipped']} skipped.")
        if reply["results"][-1]["ok"]:
            lines.append(reply["error"])
    return lines + _field_lines(
        {k: v for k, v in reply.items() if k not in _BATCH_OMITTED_KEYS and k not in _TRAILING_KEYS}
    )


def _verdict_line(reply: Json) -> str:
    return f"{reply['verdict']} ({reply['verdict_reason']}) next={reply['next']}"


def _report_lines(reply: Json) -> list[str]:
    lines = [reply.get("message", ""), _verdict_line(reply), reply.get("verdict_hint", "")]
    if expected := reply.get("expected"):
        lines.append(expected_line(expected))
    if interceptor := reply.get("intercepted_by"):
        name = interceptor["tag"] + (f"#{interceptor['id']}" if interceptor["id"] else "")
        lines.append(f"covered by {interceptor['uid']} {quote(name)} {quote(interceptor['text'])}")
        lines += [
            f"dismiss with {each['uid']} {each['role']} {quote(each['name'])}"
            for each in reply.get("dismiss_with", ())
        ]
    for value in [reply["value"]] if "value" in reply else reply.get("values", ()):
        if not value["verbatim"]:
            keys = ("requested_length", "actual_length") if value.get("redacted") else ("requested", "actual")
            lines.append(f"{value.get('uid', '')} {_format_inline({key: value.get(key) for key in keys})}")
    for message in reply.get("messages", ()):
        field = f" at {message['field']}" if "field" in message else ""
        lines.append(f"{message['tone']} message{field}: {quote(message['text'])}")
    if "messages" in reply:
        reply = {key: value for key, value in reply.items() if key != "alerts"}
    if question := reply.get("question"):
        lines.append(f"question: {quote(question['text'])}")
        lines += [
            f"answer with {each['uid']} {each['role']} {quote(each['name'])}" for each in question["buttons"]
        ]
    if landed := reply.get("landed"):
        lines.append(
            _format_inline({k: v for k, v in landed.items() if k not in ("requested", "final") and v})
        )
    if reply["verdict_reason"] == "focus_only":
        lines.append(f"focus: {reply['focus'].get('to') or 'nothing'}")
    if (scroll := reply.get("scroll")) and "max_y" in scroll:
        lines.append(f"at x={scroll['x']} of {scroll['max_x']}, y={scroll['y']} of {scroll['max_y']}")
    lines += [
        f"{each['method']} {_format_value(each['url'])} {each.get('status') or each.get('outcome', '')}"
        + (f" failed: {quote(each['error'])}" if "error" in each else "")
        for each in reply.get("requests", ())
    ]
    if locations := reply.get("errors_at"):
        located = zip(reply["errors"], locations, strict=True)
        errors = [
            f"{error} at {format_location(location)}" if location else error for error, location in located
        ]
        reply = {key: value for key, value in reply.items() if key != "errors_at"} | {"errors": errors}
    if reply["next"] != "proceed" and "pending" in reply:
        lines += _field_lines({"pending": reply["pending"][:3]})
    return [
        *lines,
        *_field_lines({k: v for k, v in reply.items() if k not in _REPORT_OMITTED_KEYS}),
        reply.get("delta", ""),
    ]


def _field_lines(reply: Json) -> list[str]:
    lines = []
    for key, value in reply.items():
        if isinstance(value, list) and value:
            lines += [f"{key}: {_format_inline(each)}" for each in value]
        else:
            lines.append(f"{key}: {_format_inline(value)}")
    return lines


def _format_inline(value: Any) -> str:
    """Format on one line, so that text from a page cannot pass for a line of the reply."""
    if isinstance(value, dict):
        return " ".join(f"{key}={_format_value(each)}" for key, each in value.items())
    return _format_value(value)


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"[^\s\"]+", value) else quote(value)
    return json_line(value).decode().rstrip()
