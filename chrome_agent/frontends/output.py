"""What a verb prints, on which stream, and its exit code."""

from typing import NamedTuple

from chrome_agent.commands.base.declaration import Command
from chrome_agent.commands.base.settings import Settings
from chrome_agent.frontends.reply_text import json_line, printable, render
from chrome_agent.frontends.terminal import deliver
from chrome_agent.types import Json


class Output(NamedTuple):
    code: int
    out: bytes = b""
    err: bytes = b""


def output(
    reply: Json, as_json: bool, command: Command | None = None, arguments: Json | None = None
) -> Output:
    code = 0 if reply["ok"] else 2 if reply.get("code") in ("assertion_failed", "guard_failed") else 1
    if command and command.cli.exit_code:
        code = command.cli.exit_code(reply)
    if as_json:
        return Output(code, json_line(reply))
    shown = (render(reply, command, arguments) + "\n").encode()
    return Output(code, shown) if reply["ok"] or "results" in reply else Output(code, err=shown)


def announce(settings: Settings, facts: Json, *lines: str) -> int:
    """What a verb that is no command has done: `facts` under --json, or else `lines`."""
    if settings.json:
        return deliver(0, json_line({"ok": True, **facts}), b"")
    return deliver(0, encoded(*lines), b"")


def encoded(*lines: str) -> bytes:
    return "".join(f"{printable(line)}\n" for line in lines).encode()
