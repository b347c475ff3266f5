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
# Locations are optional, so looking them up must not delay a reply for long or make it time out.
_CONSOLE_TIMEOUT_S = 5.0
_ACTION_TIMEOUT_S = 1.0
_REPLY_RESERVE_S = 0.2


async def locate_messages(
    page_context: PageCommandContext, check_path: PathChecker, messages: list[console.ConsoleMessage]
) -> list[SourceLocation | None]:
    with suppress(Failure, CdpError, TimeoutError):
        async with asyncio.timeout(min(_CONSOLE_TIMEOUT_S, page_context.time_left - _REPLY_RESERVE_S)):
            return await _resolve_locations(page_context, check_path, messages)
    return [None] * len(messages)


async def locate_errors(
    page_context: PageCommandContext, check_path: PathChecker, errors: list[str]
) -> list[SourceLocation | None]:
    """Locate an action's errors, which are only text, by the latest console exceptions with the same text."""
    with suppress(Failure, CdpError, TimeoutError):
        async with asyncio.timeout(min(_ACTION_TIMEOUT_S, page_context.time_left - _REPLY_RESERVE_S)):
            async with console.replay_messages(page_context.page) as logged:
                uncaught = [each for each in logged if each.level == "exception"][-50:]
                texts = [
                    page_context.page.secrets.scrub(await console.format_message(each)) for each in uncaught
                ]
            matched: dict[int, console.ConsoleMessage] = {}
            for index, error in reversed(list(enumerate(errors))):
                matches = [n for n, text in enumerate(texts) if _first_line(text) == _first_line(error)]
                if matches:
                    del texts[matches[-1]]
                    matched[index] = uncaught.pop(matches[-1])
            locations = dict(
                zip(
                    matched,
                    await _resolve_locations(page_context, check_path, list(matched.values())),
                    strict=True,
                )
            )
            return [locations.get(index) for index in range(len(errors))] if any(locations.values()) else []
    return []


def _first_line(error: str) -> str:
    return " ".join(error.partition("\n")[0].split())[:100]


async def _resolve_locations(
    page_context: PageCommandContext, check_path: PathChecker, messages: list[console.ConsoleMessage]
) -> list[SourceLocation | None]:
    if not messages:
        return []
    resolver = SourceResolver(page_context.page, check_path)
    async with script_catalog(page_context.page) as catalog:
        positions = [_script_position(catalog, each) for each in messages]
    await resolver.load([position[0] for position in positions if position])
    return [resolver.resolve(*position) if position else None for position in positions]


def _script_position(
    catalog: ScriptCatalog, message: console.ConsoleMessage
) -> tuple[ParsedScript, int, int] | None:
    location: Json = message.location
    script = catalog.get(message.session, location.get("scriptId", ""))
    if script and script.url and "columnNumber" in location:
        return script, location["lineNumber"], location["columnNumber"]
    # The error was rethrown by code with no URL, such as the tracker. Take the position from its stack.
    for url, line, column in _STACK_FRAME.findall(
        message.values[-1].get("description", "") if message.values else ""
    ):
        position = (int(line) - 1, int(column) - 1)
        before = [
            each
            for each in catalog.scripts_with_url()
            if each.url == url and (each.line, each.column) <= position
        ]
        if before:
            return max(before, key=lambda each: (each.line, each.column)), *position
    return None
