"""The `replay` subcommand: sends a recording's requests again, with no guards."""

import asyncio
import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.assignments import parse_assignments
from chrome_agent.commands.base.context import LEASE_LINGER_S, Client, absolute_path
from chrome_agent.commands.base.settings import Settings
from chrome_agent.engine.dispatcher import Engine
from chrome_agent.errors import Failure
from chrome_agent.frontends.reply_text import json_line
from chrome_agent.frontends.subcommand_registry import Subcommand
from chrome_agent.frontends.terminal import write_output
from chrome_agent.macros import placeholders, recording
from chrome_agent.macros.builder import replayable_request
from chrome_agent.macros.recording import RecordedCommand
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.types import Json


class ReplayFlags(msgspec.Struct, kw_only=True):
    """Send a recording's requests again, and print each reply as a JSON line.

    Nothing is guarded and nothing stops it; for that, make a macro. It exits 1 if a request fails that
    did not fail when it was recorded.
    """

    file: Annotated[str, Meta(description="A recording, or JSON lines of requests.")]
    vars: Annotated[
        tuple[str, ...], Meta(description="NAME=VALUE for {{NAME}}; repeat it, or use commas.")
    ] = ()
    var: Annotated[tuple[str, ...], Meta(description="One NAME=VALUE, whatever commas it holds.")] = ()


def _build_requests(
    entries: list[RecordedCommand], values: dict[str, str], secret_names: set[str]
) -> list[Json]:
    requests = [replayable_request(entry) for entry in entries]
    names = dict.fromkeys(name for request in requests for name in placeholders.used_names(request))
    if missing := [name for name in names if name not in values]:
        raise Failure(
            "bad_request",
            f"The recording needs {', '.join(missing)}. Nothing was run.",
            f"Give {' '.join(f'--var {name}=VALUE' for name in missing)}.",
        )
    for request in requests:
        # With `_record`, the replay would be appended to the recording that it is reading.
        request.pop("_record", None)
    return [placeholders.substitute(request, values, secret_names) for request in requests]


async def _replay(flags: ReplayFlags, settings: Settings) -> int:
    words = tuple(word for each in flags.vars for word in re.split(rf",(?={placeholders.NAME}=)", each))
    values = parse_assignments(words, "--vars") | parse_assignments(flags.var, "--var")
    entries = recording.read(absolute_path(flags.file, Path.cwd()))
    secret_names = {name for entry in entries for name in entry.secrets}
    requests = _build_requests(entries, values, secret_names)
    engine, client = Engine(), Client("replay", settings, linger=LEASE_LINGER_S)
    engine.secrets.add(
        values[name]
        for name in secret_names & values.keys()
        if not values[name].startswith(placeholders.SOURCE_PREFIXES)
    )
    failed = False
    try:
        for entry, request in zip(entries, requests, strict=True):
            if entry.page != "default":
                request["page"] = entry.page
            if entry.version and REDACTED in msgspec.json.encode(entry.cmd).decode():
                reply = Failure(
                    "bad_request",
                    f"This {request['cmd']} was not sent: part of it was withheld from the recording.",
                    f"In the file, put a {placeholders.placeholder_for('NAME')} in place of {REDACTED}.",
                ).reply()
            else:
                reply = await engine.run(request, client)
            failed |= not reply["ok"] and entry.response.get("ok", True)
            write_output(0, json_line(reply), b"")
    finally:
        await engine.close()
    return int(failed)


SUBCOMMAND = Subcommand(
    ReplayFlags,
    lambda flags, settings: asyncio.run(_replay(flags, settings)),
    "replay session.jsonl --vars password=env:SHOP",
    "Automate",
    ("file",),
)
