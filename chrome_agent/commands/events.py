"""The `events` command: a feed of what happens to the browser's tabs."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal, cast

from msgspec import Meta

from chrome_agent.cdp.connection import disconnected_error
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, CommandRequest, command
from chrome_agent.errors import Failure
from chrome_agent.features.live.tabs import SHORT_ID_LENGTH
from chrome_agent.page.page_manager import DEFAULT_PAGE
from chrome_agent.policy import policy_file
from chrome_agent.snapshot.node import quote
from chrome_agent.types import Json, ReplyModel

if TYPE_CHECKING:
    from chrome_agent.features.events.feed import TabEvent

TabEventType = Literal[
    "opened",
    "closed",
    "released",
    "navigated",
    "retitled",
    "crashed",
    "dialog",
    "dialog_closed",
    "download",
    "download_ended",
]
# A tab may be given its page's name just after an event, which then passes the filter.
_RECHECK_S = 0.5


class EventsRequest(CommandRequest, frozen=True, kw_only=True):
    """Tabs opened, closed, navigated, retitled and crashed, dialogs and downloads, whoever caused them.

    The first call starts the feed. Each later one gives what came since.
    """

    pages: Annotated[tuple[str, ...], Meta(description="Only these pages, by name or tab id.")] = ()
    type: Annotated[tuple[TabEventType, ...], Meta(description="Only events of these types.")] = ()
    cursor: (
        Annotated[int, Meta(ge=0, description="Give what came after this; else, after the last such call.")]
        | None
    ) = None
    limit: Annotated[int, Meta(ge=1, description="Most events.")] = 50
    wait: Annotated[float, Meta(ge=0, le=3600, description="Seconds to wait for a first event.")] = 0

    def timeout_s(self, timeout: float | None) -> float:
        return super().timeout_s(timeout) + self.wait


class TabEventInfo(ReplyModel, kw_only=True):
    cursor: int
    time: str
    type: TabEventType
    tab: str | None = None
    page: str | None = None
    url: str | None = None
    title: str | None = None
    # The tab that opened this one.
    opener: str | None = None
    same_document: bool = False
    # Of a navigation that ended on an error page, or a download that did not complete.
    failed: bool = False
    # A dialog's type, its text, and how it was answered.
    dialog: str | None = None
    message: str | None = None
    accepted: bool | None = None
    filename: str | None = None
    size: int | None = None


class EventsReply(ReplyModel):
    # Where to read from next.
    cursor: int
    events: list[TabEventInfo]
    more: bool = False
    # Events after the cursor, of any page and type, that the feed no longer holds.
    dropped: int = 0
    # This call started the feed, so nothing earlier is in it.
    started: bool = False


def _format_event(event: Json) -> str:
    words = (
        event["cursor"],
        event.get("page") or event.get("tab", "-")[:SHORT_ID_LENGTH],
        event["type"],
        event.get("dialog"),
        *(quote(event[key]) for key in ("title", "message", "filename") if key in event),
        event.get("url"),
        "size" in event and f"{event['size']}B",
        "accepted" in event and ("accepted" if event["accepted"] else "dismissed"),
        "same_document" in event and "(same document)",
        "failed" in event and "(failed)",
    )
    return " ".join(map(str, filter(None, words)))


def _show(reply: Json, _: Json) -> str:
    lines = ["The feed starts now. Run events again for what happens from here on."] * ("started" in reply)
    facts = [f"{key}={str(reply[key]).lower()}" for key in ("cursor", "more", "dropped") if key in reply]
    return "\n".join([*lines, *map(_format_event, reply["events"]), " ".join(facts)])


@command(
    "events",
    CliSpec("events --wait 1", ("pages",), show=_show),
    group="Browser",
    needs="browser",
    repeatable=True,
)
async def events(request: EventsRequest, context: CommandContext) -> EventsReply:
    from chrome_agent.features.events.watcher import tab_watcher

    watcher, page = tab_watcher(context.pages), context.settings.page
    started, feed = await watcher.refresh(), watcher.feed
    pages = request.pages or ((page,) if context.envelope.page or page != DEFAULT_PAGE else ())
    after = feed.read_up_to.get((pages, request.type), 0) if request.cursor is None else request.cursor
    if after > feed.newest:
        raise Failure(
            "stale",
            f"Cursor {after} is past the newest event, {feed.newest}.",
            "A feed starts again with each engine and browser. Read from cursor 0.",
        )
    deadline = time.monotonic() + request.wait
    while True:
        watcher.name_tabs()
        found = [each for each in feed.after(after) if _matches(each, pages, request.type)]
        if found or feed.dropped_after(after) or (left := deadline - time.monotonic()) <= 0:
            break
        if context.pages.chrome.connection.closed:
            raise disconnected_error()
        with suppress(TimeoutError):
            await asyncio.wait_for(feed.wait_for_change(), min(left, _RECHECK_S))
    more, policy = len(found) > request.limit, policy_file.load(context.pages.chrome.profile)
    cursor = feed.read_up_to[pages, request.type] = found[request.limit - 1].cursor if more else feed.newest
    listed = list(map(_describe, found[: request.limit]))
    for each in listed:
        # A dialog's text is the page's content, which the rules may forbid reading.
        if each.message and policy and policy.refuses_page(each.url or ""):
            each.message = None
    return EventsReply(
        cursor=cursor, events=listed, more=more, dropped=feed.dropped_after(after), started=started
    )


def _matches(event: "TabEvent", pages: tuple[str, ...], types: tuple[str, ...]) -> bool:
    if types and event.type not in types:
        return False
    tab = event.tab
    return not pages or any(
        tab and (each == tab.page or (len(each) >= SHORT_ID_LENGTH and tab.id.startswith(each)))
        for each in pages
    )


def _describe(event: "TabEvent") -> TabEventInfo:
    return TabEventInfo(
        cursor=event.cursor,
        time=datetime.fromtimestamp(event.time, UTC).isoformat(timespec="milliseconds"),
        tab=event.tab.id if event.tab else None,
        page=event.tab.page if event.tab else None,
        type=cast(TabEventType, event.type),
        **event.details,
    )
