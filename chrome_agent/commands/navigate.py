"""The `goto`, `back`, `forward` and `reload` commands."""

import asyncio
import time
from typing import Annotated
from urllib.parse import urldefrag, urlsplit

from msgspec import Meta

from chrome_agent.actions.same_document import RouteWatch, watching_route
from chrome_agent.actions.unfinished import UnfinishedActions
from chrome_agent.cdp.connection import CdpError
from chrome_agent.commands.base import headers
from chrome_agent.commands.base.common import SnapshotOptionRequest, snapshot_if_requested
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.commands.base.wait_conditions import wait_for_any
from chrome_agent.errors import Failure
from chrome_agent.page import navigation
from chrome_agent.page.conditions import WaitCondition
from chrome_agent.page.page import Page
from chrome_agent.types import Json, ReplyModel
from chrome_agent.urls import full_url
from chrome_agent.verdict.evidence import DownloadInfo
from chrome_agent.verdict.landing import Landing
from chrome_agent.verdict.report import Expected, expected_line


class GotoRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    """Open a URL, and say what answered.

    `landed.serving` is `page`, `error`, `challenge`, `nothing_actionable` or `unreadable`.
    """

    url: Annotated[str, Meta(description="https:// is assumed, or http:// for localhost.")]
    headers: Annotated[
        tuple[str, ...], Meta(description='"Name: value", for that origin until the next goto.')
    ] = ()
    wait_for: Annotated[str, Meta(description="CSS of something to wait for.")] | None = None

    def check(self) -> None:
        self.url_to_open()
        headers.parse_lines(self.headers)

    def url_to_open(self) -> str:
        # A javascript: URL is refused later, so that a policy against scripts can name its rule.
        return self.url if self.url.strip().lower().startswith("javascript:") else full_url(self.url)


class _HistoryNavigationRequest(SnapshotOptionRequest, frozen=True, kw_only=True):
    def leaves_page(self) -> bool:
        return True


class BackRequest(_HistoryNavigationRequest, frozen=True, kw_only=True):
    """Go back in the page's history."""


class ForwardRequest(_HistoryNavigationRequest, frozen=True, kw_only=True):
    """Go forward in the page's history."""


class ReloadRequest(_HistoryNavigationRequest, frozen=True, kw_only=True):
    """Load the page again."""


class NavigationReply(ReplyModel):
    url: str
    title: str
    landed: Landing | None = None
    # The same as landed.hint.
    hint: str | None = None
    message: str | None = None
    # The page's `load` event has not fired yet, or the view of a route is still being fetched.
    loading: bool = False
    download: DownloadInfo | None = None
    expected: Expected | None = None
    snapshot: str | None = None


def _show(reply: Json, _: Json) -> str:
    lines = [reply.get("message"), f"{reply['url']} {reply['title']!r}"]
    if landed := reply.get("landed"):
        facts = [
            f"{key}={landed[key]}" for key in ("serving", "http_status", "challenge_from") if key in landed
        ]
        facts += ["redirected"] * landed["redirected"] + ["loading"] * reply.get("loading", False)
        lines += [" ".join(facts), landed.get("hint")]
    if expected := reply.get("expected"):
        lines.append(expected_line(expected))
    return "\n".join(filter(None, lines))


async def _merge_header_flag(values: Json, _: object) -> Json:
    values["headers"] = [*values.get("headers", ()), *values.pop("header", ())]
    return values


class _GotoFlags(ReplyModel):
    header: Annotated[tuple[str, ...], Meta(description="The same as --headers.")] = ()


@command(
    "goto",
    CliSpec(
        "goto example.com --inspect",
        ("url",),
        ("navigate", "open", "go"),
        _GotoFlags,
        _merge_header_flag,
        _show,
    ),
    group="Go",
    navigates=True,
    during_dialog=True,
)
async def goto(request: GotoRequest, context: CommandContext) -> NavigationReply:
    reply = await navigate_to(context, request.url, request.headers)
    if request.wait_for is not None and reply.landed:
        await wait_for_any(context, [WaitCondition("selector", request.wait_for)])
    reply.snapshot = await snapshot_if_requested(request, context)
    return reply


async def navigate_to(
    context: CommandContext, address: str, header_lines: tuple[str, ...] = ()
) -> NavigationReply:
    page, url = context.page, full_url(address)
    await _unblock_page(page)
    await page.interception.set(
        "headers", headers.rule_for_origin(url, header_lines) if header_lines else None
    )
    may_stay = "#" in url and urldefrag(url).url.rstrip("/") == urldefrag(page.frames.main.url).url.rstrip(
        "/"
    )
    async with watching_route(context.page_context, may_stay=may_stay) as route:
        return await _open_url(context, url, route)


async def _open_url(context: CommandContext, url: str, route: RouteWatch) -> NavigationReply:
    page, started_at = context.page, await _next_clock_tick()
    left = page.frames.main.current_document
    try:
        response = await page.session.send("Page.navigate", url=url)
    except CdpError as error:
        page.raise_if_blocked()
        if isinstance(error, Failure):
            raise
        raise Failure(
            "bad_request", f"Chrome cannot open {url[:200]!r}: {error.message}.", "Check the URL."
        ) from error
    if await _is_download(page, response, started_at):
        await page.wait_until(lambda: page.downloads and page.downloads[-1][0] >= started_at, started_at + 2)
        current = await (await page.frames.main.document()).probe.location()
        return NavigationReply(
            url=current["url"],
            title=current["title"],
            message="That URL is a download, not a page; the page is as it was. Use download to wait for the file.",
            download=next((each for moment, each in page.downloads if moment >= started_at), None),
        )
    error_text = response.get("errorText")
    if error_text == "net::ERR_ABORTED":
        raise navigation.navigation_error(url, error_text)
    page.crashed = False
    main = page.frames.main
    if loader := response.get("loaderId"):
        await page.wait_until(
            lambda: main.loader == loader or not main.navigating, context.page_context.deadline + 1
        )
    else:
        await page.wait_until(lambda: main.committed_at >= started_at, started_at + 1)
    if left and left.gone:
        # Freed now, while Chrome loads. Otherwise the garbage collector would do it in the middle of a later command.
        left.forget_tree()
    return await _finish_navigation(context, url, error_text, route)


@command("back", CliSpec("back", show=_show), group="Go", during_dialog=True)
async def back(request: BackRequest, context: CommandContext) -> NavigationReply:
    return await _navigate_history(request, context, -1)


@command("forward", CliSpec("forward", show=_show), group="Go", during_dialog=True)
async def forward(request: ForwardRequest, context: CommandContext) -> NavigationReply:
    return await _navigate_history(request, context, 1)


@command("reload", CliSpec("reload", show=_show), group="Go", during_dialog=True)
async def reload(request: ReloadRequest, context: CommandContext) -> NavigationReply:
    return await _navigate_history(request, context, 0)


async def _navigate_history(
    request: SnapshotOptionRequest, context: CommandContext, offset: int
) -> NavigationReply:
    page = context.page
    await _unblock_page(page)
    history = await page.session.send("Page.getNavigationHistory")
    entries, index = history["entries"], history["currentIndex"]
    # The blank page that a tab starts with is not somewhere the caller has been.
    first = 1 if entries[0]["url"] == "about:blank" and offset else 0
    if not first <= index + offset < len(entries):
        message = f"There is no page to go {'back' if offset < 0 else 'forward'} to."
        current, snapshot = entries[index], await snapshot_if_requested(request, context)
        return NavigationReply(url=current["url"], title=current["title"], message=message, snapshot=snapshot)
    entry = entries[index + offset]
    may_stay = offset != 0 and urlsplit(entry["url"])[:2] == urlsplit(page.frames.main.url)[:2]
    async with watching_route(context.page_context, may_stay=may_stay) as route:
        await _commit_history_entry(context, entry, reload=not offset)
        reply = await _finish_navigation(context, entry["url"], None, route)
    reply.snapshot = await snapshot_if_requested(request, context)
    return reply


async def _commit_history_entry(context: CommandContext, entry: Json, *, reload: bool) -> None:
    page, started_at = context.page, await _next_clock_tick()
    await (
        page.session.send("Page.reload")
        if reload
        else page.session.send("Page.navigateToHistoryEntry", entryId=entry["id"])
    )
    page.crashed = False

    def has_committed() -> bool:
        return any(frame.committed_at >= started_at for frame in page.frames)

    def is_navigating() -> bool:
        return any(frame.navigation_started_at >= started_at and frame.navigating for frame in page.frames)

    await page.wait_until(lambda: has_committed() or is_navigating(), started_at + 3)
    await page.wait_until(lambda: has_committed() or not is_navigating(), context.page_context.deadline + 1)
    if not has_committed():
        raise navigation.navigation_error(entry["url"], "net::ERR_ABORTED")


async def _finish_navigation(
    context: CommandContext, url: str, error: str | None, route: RouteWatch
) -> NavigationReply:
    view_ready = await route.wait_for_view()
    context.client.frames.pop(context.page.name, None)
    context.page_context.frame = context.page.frames.main
    page, frame, deadline = context.page, context.page_context.frame, context.page_context.deadline
    result = await navigation.wait_for_navigation(
        page, frame, url, deadline, new_document=not route.document_stayed
    )
    if not result.error and (expectation := context.page_context.expectation):
        # What the last document showed says nothing about this one.
        expectation.held_before &= route.document_stayed
        await expectation.wait(frame, deadline)
        # A script may have led on to another URL meanwhile.
        if frame.url != result.url:
            result = await navigation.wait_for_navigation(page, frame, url, deadline)
    if result.error:
        raise navigation.navigation_error(result.url, error or result.error)
    return NavigationReply(
        url=result.url,
        title=result.title,
        landed=result.landed,
        hint=result.landed.hint,
        loading=result.loading or not view_ready,
    )


async def _next_clock_tick() -> float:
    """A time later than that of every event so far. On Windows the clock moves only every 16 ms."""
    last = time.monotonic()
    while (now := time.monotonic()) == last:
        await asyncio.sleep(0.001)
    return now


async def _is_download(page: Page, response: Json, started_at: float) -> bool:
    if "isDownload" in response or response.get("errorText") != "net::ERR_ABORTED":
        return bool(response.get("isDownload"))
    # An older Chrome only says that the navigation was aborted, and announces the download afterwards.
    return await page.wait_until(
        lambda: page.downloads and page.downloads[-1][0] >= started_at, time.monotonic() + 1
    )


async def _unblock_page(page: Page) -> None:
    """Dismiss an open dialog and stop a hung script, so that navigating away always works."""
    unfinished = page.feature(UnfinishedActions)
    if page.dialogs.open:
        unfinished.drop_suspended()
        await page.dialogs.answer(False, None)
    unfinished.stop_watching()
    await page.recover_from_hang(timeout_s=1)
