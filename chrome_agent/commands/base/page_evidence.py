"""Examining the page for a run's report: pictures, failed requests and console errors. Nothing here raises."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from typing import Literal, TypeVar

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.features.devtools import console
from chrome_agent.features.network.request_viewer import RequestViewer
from chrome_agent.macros.run_trace import CommandTrace, FailedRequest, Outline, PageEvidence, Picture
from chrome_agent.page import reading
from chrome_agent.page.frame import Element
from chrome_agent.page.page import Page
from chrome_agent.page.uid_lookup import element_for_uid
from chrome_agent.screenshot.masking import mask_secrets
from chrome_agent.screenshot.viewport import Box, boxes_in_tab
from chrome_agent.secrets.credentials import redact_urls
from chrome_agent.snapshot.delta import truncate
from chrome_agent.types import Json
from chrome_agent.urls import without_query

T = TypeVar("T")
Mark = tuple[Literal["target", "cover", "message"], Element | str]
_TIMEOUT_S = 10.0
_MAX_LISTED = 5
_MAX_ANSWER_CHARS = 2000
_MAX_TEXT_CHARS = 50_000


async def take_picture(
    page: Page, marks: Iterable[Mark] = (), timeout_s: float = _TIMEOUT_S
) -> Picture | None:
    """The viewport with secrets masked, and where each element or uid is in it. The page is not drawn on."""

    async def capture() -> Picture:
        page.raise_if_blocked()
        async with mask_secrets(page):
            shot = await page.session.send("Page.captureScreenshot", format="jpeg", quality=75)
        outlines = [await _attempt(_outline(page, *mark)) for mark in marks]
        return Picture(shot["data"], tuple(filter(None, outlines)))

    return await _attempt(capture(), timeout_s)


async def examine(page: Page, reply: Json, command: CommandTrace, action: CommandTrace) -> PageEvidence:
    """`action` is the command itself, or for a check the last action before it."""
    evidence = PageEvidence(before=action.before, before_is_earlier=action is not command)
    evidence.after = await take_picture(page, _marks(reply))
    if action.before and evidence.after:
        # What got the input in the target's place was there already.
        covers = [each for each in evidence.after.outlines if each.kind == "cover"]
        evidence.before = action.before._replace(outlines=(*action.before.outlines, *covers))
    evidence.url = redact_urls(page.secrets.scrub(page.frames.main.url))
    # Without a picture the page is blocked or stuck, and would answer no other call either.
    if evidence.after:
        evidence.requests = await _attempt(_failed_requests(page, reply, action.started)) or []
        if not page.stealth:
            evidence.console = await _attempt(_console_errors(page, action.started_wall)) or []
        evidence.text = truncate(await _attempt(reading.text(page.frames.main)) or "", _MAX_TEXT_CHARS)
    return evidence


def _marks(reply: Json) -> list[Mark]:
    if "verdict" not in reply:
        return []
    marks: list[Mark] = [("cover", (reply.get("intercepted_by") or {}).get("uid") or "")]
    marks += [("target", each.get("uid", "")) for each in (reply, *reply.get("values", ()))]
    marks += [
        ("message", each.get("uid", "")) for each in (*reply.get("messages", ()), *reply.get("invalid", ()))
    ]
    return [mark for mark in dict.fromkeys(marks) if mark[1]][: 2 * _MAX_LISTED]


async def _outline(
    page: Page, kind: Literal["target", "cover", "message"], what: Element | str
) -> Outline | None:
    element = await element_for_uid(page.frames.main, what) if isinstance(what, str) else what
    (box,) = await boxes_in_tab(element.document.frame, [Box.of(await element.probe.bounding_box())])
    width, height = await (await page.frames.main.document()).probe.viewport_size()
    box = box.intersection(Box(0, 0, width, height))
    if box.empty:
        return None
    return Outline(kind, box.left / width, box.top / height, box.width / width, box.height / height)


async def _failed_requests(page: Page, reply: Json, since: float) -> list[FailedRequest]:
    refused = {each["url"] for each in reply.get("requests", ()) if "verdict" in reply and "error" in each}
    failed = [
        each
        for each in page.network.since(since)
        if (
            (each.status or 0) >= 400
            or (each.error and not each.canceled)
            or without_query(each.url) in refused
        )
        and not each.url.endswith("/favicon.ico")
    ]
    # A missing image matters less than a write that was refused.
    failed.sort(key=lambda each: (each.type not in ("Document", "Fetch", "XHR"), each.method == "GET"))
    viewer, found = RequestViewer(page, show_credentials=False), []
    for each in failed[:_MAX_LISTED]:
        body = await _attempt(viewer.response_body(each), 2)
        line = f"{each.method} {truncate(viewer.url(each.url), 300)} → {each.status or each.error}"
        found.append(
            FailedRequest(line, truncate((body.text or "").strip(), _MAX_ANSWER_CHARS) if body else "")
        )
    return found


async def _console_errors(page: Page, since_wall: float) -> list[str]:
    async with console.replay_messages(page) as logged:
        errors = [
            each
            for each in logged
            if each.level in ("error", "exception") and each.timestamp >= since_wall * 1000
        ]
        texts = await asyncio.gather(*map(console.format_message, errors[-10 * _MAX_LISTED :]))
    # Chrome logs each failed request, and those are listed with their answers.
    texts = [text for text in dict.fromkeys(texts) if not text.startswith("Failed to load resource")]
    return [
        truncate(redact_urls(page.secrets.scrub(text)), _MAX_ANSWER_CHARS) for text in texts[-_MAX_LISTED:]
    ]


async def _attempt(work: Awaitable[T], timeout_s: float = _TIMEOUT_S) -> T | None:
    with suppress(Failure, CdpError, TimeoutError):
        async with asyncio.timeout(timeout_s):
            return await work
    return None
