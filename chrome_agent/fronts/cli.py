"""One command line, run on an engine: this process's or the resident one."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chrome_agent.cdp.connection import Json
from chrome_agent.commands import jsontext
from chrome_agent.commands.context import Client
from chrome_agent.commands.declare import Command, commands
from chrome_agent.engine.decode import convert, find_command
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.outcomes import as_failure, cut_short
from chrome_agent.errors import Failure, nearest
from chrome_agent.fronts import help, verbs
from chrome_agent.fronts.arguments import PER_REQUEST, Fields, own_fields, parse, split_verb
from chrome_agent.fronts.client import deliver
from chrome_agent.fronts.text import json_line, render
from chrome_agent.store import text
from chrome_agent.version import __version__


class Output(NamedTuple):
    code: int
    out: bytes = b""
    err: bytes = b""


@dataclass
class Terminal:
    cwd: Path
    env: Mapping[str, str]
    # Given the most bytes to read.
    stdin: Callable[[int], Awaitable[bytes]]

    async def read(self, name: str) -> str:
        what = "The input" if name == "-" else name
        if name == "-":
            data = await self.stdin(jsontext.MAX_BYTES + 1)
        else:
            with open(self.cwd / os.path.expanduser(name), "rb") as file:
                data = file.read(jsontext.MAX_BYTES + 1)
        if len(data) > jsontext.MAX_BYTES:
            raise jsontext.too_long(what)
        try:
            return text.decode(data)
        except UnicodeDecodeError:
            raise Failure(
                "bad_request", f"{what} is neither UTF-8 nor UTF-16.", "Save it as UTF-8."
            ) from None


async def run(arguments: list[str], terminal: Terminal, engine: Engine) -> Output:
    """For a verb that is a command."""
    # Bytes that are not UTF-8 reach us as lone surrogates, which no JSON encoder takes.
    arguments = [word.encode(errors="surrogateescape").decode(errors="replace") for word in arguments]
    try:
        command, rest = find_verb(*split_verb(arguments))
        settings, values = parse(
            rest, command.name.replace("_", "-"), fields_of(command), command.cli.positional
        )
        request = await command.cli.adapt(dict(values), terminal) if command.cli.adapt else values
        reply = await engine.run(
            {"cmd": command.name, **request}, Client("cli", settings, terminal.cwd, terminal.env)
        )
        return output(reply, settings.json, command, {**values, **request})
    except Exception as error:
        return output(as_failure(error).reply(), "--json" in arguments)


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


def run_here(arguments: list[str]) -> int:
    """Everything that does not go to the resident engine."""
    try:
        verb, rest = split_verb(arguments)
        flags = rest[: rest.index("--")] if "--" in rest else rest
        if not verb and {"--version", "-V"} & set(flags):
            return _print(f"chrome-agent {__version__}")
        if verb == "help" or not verb or {"-h", "--help"} & set(flags):
            words = [word for word in [verb, *rest] if word not in ("", "help") and not word.startswith("-")]
            return _print(_help(words if verb else []))
        if (name := verb.replace("-", "_")) in verbs.names():
            local = verbs.load(name)
            settings, values = parse(rest, verb, own_fields(local.flags), local.positional)
            return local.main(convert(values, local.flags, verb), settings)
    except (Failure, OSError) as error:
        return deliver(*output(as_failure(error).reply(), "--json" in arguments))
    return deliver(*asyncio.run(_run_once(arguments)))


def engine_died(arguments: list[str]) -> Output:
    failure = cut_short("internal", "The resident engine ended in the middle of the command.")
    return output(failure.reply(), "--json" in arguments)


async def _run_once(arguments: list[str]) -> Output:
    async def stdin(limit: int) -> bytes:
        return sys.stdin.buffer.read(limit) if sys.stdin else b""

    engine = Engine()
    try:
        return await run(arguments, Terminal(Path.cwd(), os.environ, stdin), engine)
    finally:
        await engine.close()


def find_verb(verb: str, rest: list[str]) -> tuple[Command, list[str]]:
    """`webmcp call` is the command webmcp_call."""
    for at, word in enumerate(rest):
        if command := commands().get(f"{verb}_{word}") if verb not in commands() or not at else None:
            return command, rest[:at] + rest[at + 1 :]
    try:
        return find_command(verb), rest
    except Failure as failure:
        family = [name.replace("_", " ", 1) for name in commands() if name.startswith(f"{verb}_")]
        close = nearest(verb, [*commands(), *verbs.names()])
        failure.hint = f"Did you mean {' or '.join(family or [close or '']).replace('_', '-')}?"
        if not family and not close:
            failure.hint = "See chrome-agent --help."
        raise


def fields_of(command: Command) -> Fields:
    framed = command.needs == "page" and not command.during_dialog
    return own_fields(command.request, command.cli.flags) | (PER_REQUEST if framed else {})


def _help(words: list[str]) -> str:
    if not words:
        return help.guide()
    if words[0] == "flags":
        return help.global_flags()
    if (name := words[0].replace("-", "_")) in verbs.names():
        local = verbs.load(name)
        return help.for_verb(
            name, local.flags.__doc__ or "", own_fields(local.flags), local.positional, local.example
        )
    family = [command for command in commands().values() if command.name.startswith(f"{name}_")]
    if family and name not in commands() and len(words) == 1:
        return "\n\n".join(_help([command.name]) for command in family)
    command, _ = find_verb(words[0], words[1:])
    cli = command.cli
    return help.for_verb(
        command.name, command.doc, fields_of(command), cli.positional, cli.example, cli.aliases
    )


def _print(lines: str) -> int:
    return deliver(0, f"{lines}\n".encode(), b"")
