"""Turns a reply into the CLI's stdout, stderr and exit code."""

from typing import NamedTuple

from chrome_agent.commands.base.declaration import Command
from chrome_agent.commands.base.settings import Settings
from chrome_agent.frontends.reply_text import json_line, render_reply, sanitize_for_terminal
from chrome_agent.frontends.terminal import write_output
from chrome_agent.types import Json


class Output(NamedTuple):
    code: int
    out: bytes = b""
    err: bytes = b""


def format_output(
    reply: Json, as_json: bool, command: Command | None = None, arguments: Json | None = None
) -> Output:
    code = 0 if reply["ok"] else 2 if reply.get("code") in ("assertion_failed", "guard_failed") else 1
    if command and command.cli.exit_code:
        code = command.cli.exit_code(reply)
    if as_json:
        return Output(code, json_line(reply))
    text = (render_reply(reply, command, arguments) + "\n").encode()
    return Output(code, text) if reply["ok"] or "results" in reply else Output(code, err=text)


def print_result(settings: Settings, fields: Json, *lines: str) -> int:
    """Print a subcommand's result: `fields` with --json, otherwise `lines`."""
    if settings.json:
        return write_output(0, json_line({"ok": True, **fields}), b"")
    return write_output(0, encode_lines(*lines), b"")


def encode_lines(*lines: str) -> bytes:
    return "".join(f"{sanitize_for_terminal(line)}\n" for line in lines).encode()
