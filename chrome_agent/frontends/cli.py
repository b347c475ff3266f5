"""One command line, run on an engine: this process's or the resident one."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.context import Client
from chrome_agent.engine.decode import convert_struct
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure, interrupted_error
from chrome_agent.errors import Failure
from chrome_agent.frontends import help
from chrome_agent.frontends.arguments import fields_of, find_verb, own_fields, parse, split_verb
from chrome_agent.frontends.output import Output, encoded, output
from chrome_agent.frontends.subcommand_registry import find_subcommand
from chrome_agent.frontends.terminal import asks_for_help, deliver, read_input, working_folder
from chrome_agent.store import text
from chrome_agent.version import __version__


@dataclass
class Terminal:
    cwd: Path
    env: Mapping[str, str]
    # `client.read_input`, in the caller's process.
    read_input: Callable[[str, int], Awaitable[bytes]]

    async def read(self, name: str) -> str:
        what = "The input" if name == "-" else name
        data = await self.read_input(name, json_input.MAX_BYTES + 1)
        if len(data) > json_input.MAX_BYTES:
            raise json_input.too_long_error(what)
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
        return _failed(error, arguments)


def run_here(arguments: list[str]) -> int:
    """Everything that does not go to the resident engine."""
    try:
        verb, rest = split_verb(arguments)
        if not verb and {"--version", "-V"} & set(rest):
            return deliver(0, encoded(f"chrome-agent {__version__}"), b"")
        if verb in ("", "help") or asks_for_help(rest):
            return deliver(0, encoded(help.about(verb, rest)), b"")
        if working_folder() is None:
            raise Failure("io", "The current folder has been deleted.", "Change to one that exists.")
        if local := find_subcommand(verb):
            settings, values = parse(rest, verb, own_fields(local.flags), local.positional)
            return local.main(convert_struct(values, local.flags, verb), settings)
    except BrokenPipeError:
        raise
    except Exception as error:
        return deliver(*_failed(error, arguments))
    return deliver(*asyncio.run(_run_once(arguments)))


def engine_died(arguments: list[str]) -> Output:
    return _failed(
        interrupted_error("internal", "The resident engine ended in the middle of the command."), arguments
    )


def _failed(error: Exception, arguments: list[str]) -> Output:
    return output(as_failure(error).reply(), "--json" in arguments)


async def _run_once(arguments: list[str]) -> Output:
    async def read(name: str, limit: int) -> bytes:
        return read_input(name, limit)

    engine = Engine()
    try:
        return await run(arguments, Terminal(Path.cwd(), os.environ, read), engine)
    finally:
        await engine.close()
