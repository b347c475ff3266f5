"""The page's console, from the messages that Chrome keeps and replays when Runtime and Log are enabled.

Those domains slow every console call and can be noticed by the page, so they are on only while reading.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.features.devtools.cdp_events import CdpEventBuffer
from chrome_agent.injected import scripts
from chrome_agent.page.page import Page
from chrome_agent.types import Json

_DOMAINS = ("Runtime", "Log")
_LEVELS = {"warning": "warn", "assert": "error", "verbose": "debug"} | {
    name: name for name in ("error", "info", "debug")
}
_SILENT_CALLS = ("clear", "endGroup", "profile", "profileEnd")
_FORMAT_SPECIFIER = re.compile("%[sdifoOc%]")
_FRAME_TIMEOUT_S = 2.0


class ConsoleMessage(NamedTuple):
    session: Session
    level: str
    # Milliseconds since the epoch.
    timestamp: float
    # Runtime.RemoteObjects, valid only inside the `replay_messages` block.
    values: list[Json]
    # url, lineNumber and columnNumber, from 0.
    location: Json
    has_format_string: bool = False


@asynccontextmanager
async def replay_messages(page: Page) -> AsyncIterator[list[ConsoleMessage]]:
    events, sessions = page.feature(CdpEventBuffer), list(page.sessions)
    received: list[tuple[Session, Json]] = []
    with ExitStack() as stack:
        stack.enter_context(events.ignoring(_DOMAINS))
        for session in sessions:
            stack.enter_context(
                session.listening("*", lambda event, source=session: received.append((source, event)))  # type: ignore[misc]
            )
        try:
            calls = {
                session: [
                    session.send(f"{name}.{step}") for name in _DOMAINS for step in ("disable", "enable")
                ]
                for session in sessions
            }
            await asyncio.gather(*calls[page.session])
            await asyncio.wait([each[-1] for each in calls.values()], timeout=_FRAME_TIMEOUT_S)
            yield _parse_messages(received)
        finally:
            for session in sessions:
                for name in set(_DOMAINS) - events.enabled:
                    session.send(f"{name}.disable")
                # Disabling Runtime drops the binding that the probe reports clicks through.
                session.send(
                    "Runtime.addBinding", name="delivered", executionContextName=scripts.bundles().world
                )


async def clear_messages(page: Page) -> None:
    for session in page.sessions:
        session.send("Runtime.discardConsoleEntries")
        session.send("Log.clear")
    await page.session.send("Log.clear")


def _parse_messages(received: list[tuple[Session, Json]]) -> list[ConsoleMessage]:
    # Chrome revokes the exception of a rejected promise that was handled later.
    revoked = {
        (source, e["params"]["exceptionId"])
        for source, e in received
        if e["method"] == "Runtime.exceptionRevoked"
    }
    messages = []
    for session, event in received:
        method, params = event["method"], event["params"]
        if method == "Runtime.consoleAPICalled" and params["type"] not in _SILENT_CALLS:
            location: Json = next(iter(params.get("stackTrace", {}).get("callFrames", ())), {})
            messages.append(
                ConsoleMessage(
                    session,
                    _LEVELS.get(params["type"], "log"),
                    params["timestamp"],
                    params["args"],
                    location,
                    True,
                )
            )
        elif method == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            if (session, details["exceptionId"]) not in revoked:
                values = [
                    {"type": "string", "value": details["text"]},
                    *filter(None, [details.get("exception")]),
                ]
                messages.append(ConsoleMessage(session, "exception", params["timestamp"], values, details))
        elif method == "Log.entryAdded":
            entry = params["entry"]
            # Skip failed requests, which `network` lists, and Chrome's advice below the level of a warning.
            if entry["source"] == "worker" or (
                entry["source"] != "network" and entry["level"] in ("warning", "error")
            ):
                values = [{"type": "string", "value": entry["text"]}]
                messages.append(
                    ConsoleMessage(session, _LEVELS[entry["level"]], entry["timestamp"], values, entry)
                )
    return sorted(messages, key=lambda each: each.timestamp)


async def format_message(message: ConsoleMessage) -> str:
    texts = list(await asyncio.gather(*(_format_value(message.session, value) for value in message.values)))
    if message.level == "exception" and len(texts) > 1:
        # Chrome's own summary may have the error's first line in it already.
        texts[0] = "Uncaught (in promise)" if "(in promise)" in texts[0] else "Uncaught"
    if not message.has_format_string or len(texts) < 2 or message.values[0]["type"] != "string":
        return " ".join(texts)
    rest = texts[1:]

    def substitute(match: re.Match[str]) -> str:
        if match[0] == "%%" or not rest:
            return "%" if match[0] == "%%" else match[0]
        value = rest.pop(0)
        return "" if match[0] == "%c" else value

    head = _FORMAT_SPECIFIER.sub(substitute, texts[0])
    return " ".join([head, *rest])


async def _format_value(session: Session, value: Json) -> str:
    if value["type"] == "string":
        return str(value["value"])
    if value["type"] == "object" and "objectId" in value and value.get("subtype") not in ("error", "proxy"):
        with suppress(CdpError, KeyError):
            response = await session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=scripts.source("console/printable"),
                objectId=value["objectId"],
                returnByValue=True,
                silent=True,
            )
            return str(response["result"]["value"])
    if value["type"] == "boolean":
        return str(value["value"]).lower()
    return str(value.get("description", value.get("subtype", value["type"])))
