"""Runs one command line on an engine, either in the daemon or in the caller's process."""

import asyncio
import io
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from chrome_agent.commands.base import json_input
from chrome_agent.commands.base.context import Client
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.decode import convert_struct, find_command
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.engine.replies import as_failure, interrupted_error
from chrome_agent.errors import Failure
from chrome_agent.frontends import help
from chrome_agent.frontends.arguments import (
    command_fields,
    fold_expect_flags,
    given_flags,
    parse_arguments,
    resolve_command,
    split_command_name,
    struct_fields,
)
from chrome_agent.frontends.output import Output, encode_lines, format_output
from chrome_agent.frontends.subcommand_registry import find_subcommand
from chrome_agent.frontends.terminal import read_input, working_folder, write_output
from chrome_agent.store import text
from chrome_agent.types import Json
from chrome_agent.version import __version__


@dataclass
class Terminal:
    cwd: Path
    env: Mapping[str, str]
    # Runs `terminal.read_input` in the caller's process.
    read_input: Callable[[str, int], Awaitable[bytes]]

    async def read(self, name: str) -> str:
        label = "The input" if name == "-" else name
        data = await self.read_input(name, json_input.MAX_BYTES + 1)
        if len(data) > json_input.MAX_BYTES:
            raise json_input.too_long_error(label)
        try:
            return text.decode(data)
        except UnicodeDecodeError:
            raise Failure(
                "bad_request", f"{label} is neither UTF-8 nor UTF-16.", "Save it as UTF-8."
            ) from None


async def run_command(arguments: list[str], terminal: Terminal, engine: Engine) -> Output:
    """Run a command line that names an engine command, not a subcommand."""
    # Bytes that are not UTF-8 arrive as lone surrogates, which no JSON encoder takes.
    arguments = [word.encode(errors="surrogateescape").decode(errors="replace") for word in arguments]
    try:
        command, rest = resolve_command(*split_command_name(arguments))
        if {"-h", "--help"} & set(rest) and "help" in _flags_of(arguments):
            return Output(0, encode_lines(help.help_text(*split_command_name(arguments))), b"")
        settings, values = parse_arguments(
            rest, command.name.replace("_", "-"), command_fields(command), command.cli.positional
        )
        values = fold_expect_flags(values)
        request = await command.cli.adapt(dict(values), terminal) if command.cli.adapt else values
        # The daemon's own stderr is not the caller's, so the debug log travels back with the output.
        log = io.StringIO()
        reply = await engine.run(
            {"cmd": command.name, **request},
            Client("cli", settings, terminal.cwd, terminal.env, log_stream=log),
        )
        output = format_output(reply, settings.json, command, {**values, **request})
        return output._replace(err=log.getvalue().encode(errors="replace") + output.err)
    except Exception as error:
        reply, flags = as_failure(error).reply(), _flags_of(arguments)
        if flags.keys() & {"report", "junit"}:
            reply |= _report_refusal(arguments, reply, terminal, engine)
        return format_output(reply, "json" in flags)


def _report_refusal(arguments: list[str], reply: Json, terminal: Terminal, engine: Engine) -> dict[str, str]:
    """A run whose command line or input cannot be read must not leave an earlier run's reports in place."""
    flags = _flags_of(arguments)
    request: Json = {key: flags[key][-1] for key in ("report", "junit", "task", "name") if key in flags}
    try:
        request["cmd"], rest = split_command_name(arguments)
    except Failure:
        request["cmd"], rest = next((word for word in arguments if word in ("batch", "macro")), ""), arguments
    request["action"] = "run" if "run" in rest else None
    settings = Settings(
        browser=str(flags.get("browser", ["default"])[-1]),
        files_root=tuple(map(str, flags.get("files_root", ()))),
    )
    return engine.report_refusal(request, reply, Client("cli", settings, terminal.cwd, terminal.env))


def run_in_process(arguments: list[str]) -> int:
    """Handle what does not go to the daemon: help, the version, subcommands, or a command on a new engine."""
    try:
        command_name, rest = split_command_name(arguments)
        flags = _flags_of(arguments)
        if not command_name and "version" in flags:
            return write_output(0, encode_lines(f"chrome-agent {__version__}"), b"")
        if command_name in ("", "help") or "help" in flags:
            return write_output(0, encode_lines(help.help_text(command_name, rest)), b"")
        if working_folder() is None:
            raise Failure("io", "The current folder has been deleted.", "Change to one that exists.")
        if subcommand := find_subcommand(command_name):
            settings, values = parse_arguments(
                rest, command_name, struct_fields(subcommand.flags), subcommand.positional
            )
            return subcommand.main(convert_struct(values, subcommand.flags, command_name), settings)
    except BrokenPipeError:
        raise
    except Exception as error:
        # A command on an engine meets the same fault again, and can write its reports.
        if not (
            _flags_of(arguments).keys() & {"report", "junit"}
            and {"batch", "macro"} & set(arguments)
            and working_folder()
        ):
            return write_output(*_failure_output(error, arguments))
    return write_output(*asyncio.run(_run_once(arguments)))


def daemon_died_output(arguments: list[str]) -> Output:
    return _failure_output(
        interrupted_error("internal", "The daemon ended in the middle of the command."), arguments
    )


def _failure_output(error: Exception, arguments: list[str]) -> Output:
    return format_output(as_failure(error).reply(), "json" in _flags_of(arguments))


def _flags_of(arguments: list[str]) -> dict[str, list[str | bool]]:
    try:
        command_name, rest = split_command_name(arguments)
        subcommand = find_subcommand(command_name)
        fields = (
            struct_fields(subcommand.flags)
            if subcommand
            else command_fields(resolve_command(command_name, rest)[0])
        )
    except Failure:
        # These two are read even then, so that the run's reports can say that it was refused.
        fields = {
            key: field
            for key, field in command_fields(find_command("batch")).items()
            if key in ("junit", "report")
        }
    return given_flags(arguments, fields)


async def _run_once(arguments: list[str]) -> Output:
    async def read(name: str, limit: int) -> bytes:
        return read_input(name, limit)

    engine = Engine()
    try:
        return await run_command(arguments, Terminal(Path.cwd(), os.environ, read), engine)
    finally:
        await engine.close()
