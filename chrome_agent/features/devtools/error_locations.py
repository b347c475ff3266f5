"""Where console messages and uncaught errors came from."""

import asyncio
import re
from contextlib import suppress

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.devtools import console
from chrome_agent.features.devtools.script_catalog import ParsedScript, ScriptCatalog
from chrome_agent.features.devtools.source_resolver import PathChecker, SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.types import Json
from chrome_agent.verdict.source_location import SourceLocation

_STACK_FRAME = re.compile(r"^ +at (?:.*\(|async )?(\S+://\S+):(\d+):(\d+)\)?$", re.MULTILINE)
# A place is an extra, for which no reply is held up long, or lost.
_CONSOLE_TIMEOUT_S = 5.0
_ACTION_TIMEOUT_S = 1.0
_REPLY_RESERVE_S = 0.2


async def locate_messages(
    page_context: PageCommandContext, admit: PathChecker, messages: list[console.ConsoleMessage]
) -> list[SourceLocation | None]:
    with suppress(Failure, CdpError, TimeoutError):
        async with asyncio.timeout(min(_CONSOLE_TIMEOUT_S, page_context.time_left - _REPLY_RESERVE_S)):
            return await _resolve_locations(page_context, admit, messages)
    return [None] * len(messages)


async def locate_errors(
    page_context: PageCommandContext, admit: PathChecker, errors: list[str]
) -> list[SourceLocation | None]:
    """For an action's errors, which are only text: the console's latest of the same words say where."""
    with suppress(Failure, CdpError, TimeoutError):
        async with asyncio.timeout(min(_ACTION_TIMEOUT_S, page_context.time_left - _REPLY_RESERVE_S)):
            async with console.replay_messages(page_context.page) as logged:
                uncaught = [each for each in logged if each.level == "exception"][-50:]
                said = [
                    page_context.page.secrets.scrub(await console.format_message(each)) for each in uncaught
                ]
            matched: dict[int, console.ConsoleMessage] = {}
            for at, error in reversed(list(enumerate(errors))):
                alike = [n for n, text in enumerate(said) if _first_line(text) == _first_line(error)]
                if alike:
                    del said[alike[-1]]
                    matched[at] = uncaught.pop(alike[-1])
            places = dict(
                zip(
                    matched,
                    await _resolve_locations(page_context, admit, list(matched.values())),
                    strict=True,
                )
            )
            return [places.get(at) for at in range(len(errors))] if any(places.values()) else []
    return []


def _first_line(error: str) -> str:
    return " ".join(error.partition("\n")[0].split())[:100]


async def _resolve_locations(
    page_context: PageCommandContext, admit: PathChecker, messages: list[console.ConsoleMessage]
) -> list[SourceLocation | None]:
    if not messages:
        return []
    locator = SourceResolver(page_context.page, admit)
    async with script_catalog(page_context.page) as catalogue:
        spots = [_script_position(catalogue, each) for each in messages]
    await locator.load([spot[0] for spot in spots if spot])
    return [locator.resolve(*spot) if spot else None for spot in spots]


def _script_position(
    catalogue: ScriptCatalog, message: console.ConsoleMessage
) -> tuple[ParsedScript, int, int] | None:
    place: Json = message.location
    script = catalogue.get(message.session, place.get("scriptId", ""))
    if script and script.url and "columnNumber" in place:
        return script, place["lineNumber"], place["columnNumber"]
    # Thrown on by code with no URL, such as the tracker. The error's own stack still knows.
    for url, line, column in _STACK_FRAME.findall(
        message.values[-1].get("description", "") if message.values else ""
    ):
        at = (int(line) - 1, int(column) - 1)
        before = [
            each
            for each in catalogue.scripts_with_url()
            if each.url == url and (each.line, each.column) <= at
        ]
        if before:
            return max(before, key=lambda each: (each.line, each.column)), *at
    return None
