"""The `cdp_events` command, which subscribes to DevTools Protocol events and polls for them."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

import orjson
from msgspec import Meta

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.devtools.cdp_events import MAX_EVENTS, CdpEventBuffer
from chrome_agent.types import Json, ReplyModel

_EVENT_NAME = re.compile(r"[A-Z][A-Za-z]*\.[A-Za-z*]+|\*")
# The engine enables Page, Network and Inspector itself. Enabling Fetch or Debugger would stall the page.
_DOMAINS_NOT_TO_ENABLE = ("Page", "Network", "Inspector", "Fetch", "Debugger", "*")


class CdpEventsRequest(CommandRequest, frozen=True, kw_only=True):
    """Subscribe to DevTools Protocol events, and poll for them by cursor.

    Subscribing enables the event's domain, except Fetch and Debugger.
    """

    action: Annotated[Literal["subscribe", "poll", "unsubscribe"], Meta(description="What to do.")] = "poll"
    events: Annotated[tuple[str, ...], Meta(description="Domain.event, or Domain.*")] = ()
    scope: Annotated[Literal["page", "browser"], Meta(description="The session to listen to.")] = "page"
    cursor: (
        Annotated[int, Meta(ge=0, description="Give what came after this; else, after the last poll.")] | None
    ) = None
    limit: Annotated[int, Meta(ge=1, le=MAX_EVENTS, description="Most events.")] = 50
    wait: Annotated[float, Meta(ge=0, le=3600, description="Seconds to wait for a first event.")] = 0

    def check(self) -> None:
        if self.action == "subscribe" and not self.events:
            raise Failure(
                "bad_request", "subscribe needs events.", "Name some, like Network.responseReceived."
            )
        if self.action == "poll" and self.events:
            raise Failure("bad_request", "poll takes no events.", "It gives all that were subscribed to.")
        for name in self.events:
            if not _EVENT_NAME.fullmatch(name):
                raise Failure(
                    "bad_request", f"{name[:80]!r} is not an event's name.", "Write Domain.event or Domain.*"
                )

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + self.wait


class CdpEventInfo(ReplyModel):
    cursor: int
    method: str
    params: dict[str, Any]


class CdpEventsReply(ReplyModel):
    # Where to poll from next.
    cursor: int
    subscribed: list[str]
    events: list[CdpEventInfo] | None = None
    more: bool = False
    # Events after the cursor that the buffer no longer holds.
    dropped: int = 0


def _show(reply: Json, _: Json) -> str:
    lines = [
        f"{each['cursor']} {each['method']} {orjson.dumps(each['params']).decode()}"
        for each in reply.get("events", ())
    ]
    facts = [f"{key}={reply[key]}" for key in ("cursor", "more", "dropped") if key in reply]
    return "\n".join([*lines, " ".join([*facts, f"subscribed={','.join(reply['subscribed']) or 'nothing'}"])])


@command(
    "cdp_events",
    CliSpec("cdp-events subscribe Network.responseReceived", ("action", "events"), show=_show),
    group="Debug",
    runs_script=True,
    exposes_cdp=True,
    during_dialog=True,
)
async def cdp_events(request: CdpEventsRequest, context: CommandContext) -> CdpEventsReply:
    event_buffer = context.page.feature(CdpEventBuffer)
    session = context.page.session if request.scope == "page" else context.pages.chrome.root
    subscribed, reply = (
        event_buffer.patterns.get(session, []),
        CdpEventsReply(cursor=event_buffer.newest, subscribed=[]),
    )
    if request.action == "subscribe":
        event_buffer.listen(session, list(dict.fromkeys([*subscribed, *request.events])))
        if request.scope == "page":
            await _enable_domains(event_buffer, session, request.events)
    elif request.action == "unsubscribe":
        event_buffer.listen(
            session, [each for each in subscribed if request.events and each not in request.events]
        )
    else:
        await _poll(request, event_buffer, reply)
    reply.subscribed = [each for patterns in event_buffer.patterns.values() for each in patterns]
    return reply


async def _enable_domains(event_buffer: CdpEventBuffer, session: Session, events: tuple[str, ...]) -> None:
    domains = {name.partition(".")[0] for name in events}.difference(_DOMAINS_NOT_TO_ENABLE)
    # CSS needs DOM first.
    for domain in sorted(domains | ({"DOM"} if "CSS" in domains else set()), key=lambda name: name != "DOM"):
        # Some domains have no `enable` method.
        with suppress(CdpError):
            await session.send(f"{domain}.enable")
            event_buffer.enabled.add(domain)


async def _poll(request: CdpEventsRequest, event_buffer: CdpEventBuffer, reply: CdpEventsReply) -> None:
    if not event_buffer.patterns and not event_buffer.newest:
        raise Failure(
            "not_found",
            "This engine has no subscription on this page.",
            "Subscribe first. Between CLI commands, that takes the daemon.",
        )
    after = event_buffer.polled if request.cursor is None else request.cursor
    if after > event_buffer.newest:
        raise Failure(
            "stale", f"Cursor {after} is past the newest event, {event_buffer.newest}.", "Poll from 0."
        )
    deadline = time.monotonic() + request.wait
    # Page.wait_until is not used, since it gives up on a page that is in a dialog or paused.
    while event_buffer.newest == after and time.monotonic() < deadline and not event_buffer.page.closed:
        await asyncio.sleep(0.02)
    found = [each for each in event_buffer.buffer if each.cursor > after][: request.limit]
    reply.events = [
        CdpEventInfo(cursor=each.cursor, method=each.method, params=each.params) for each in found
    ]
    reply.dropped = found[0].cursor - after - 1 if found else 0
    reply.cursor = event_buffer.polled = found[-1].cursor if found else after
    reply.more = reply.cursor < event_buffer.newest
