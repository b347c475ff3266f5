"""Waiting for the work that an action started, and for nothing else."""

import asyncio
import time
from typing import TYPE_CHECKING

from chrome_agent.actions import requests
from chrome_agent.page.frame_manager import LoadState
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.reading import drain_with, guarded, read
from chrome_agent.types import Json
from chrome_agent.urls import without_query
from chrome_agent.verdict.evidence import PendingWork
from chrome_agent.verdict.rules import QUIET_MS

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action

# Kept back from the deadline, to read the page.
_RESERVE = 0.4
# Between a script's last byte and its running.
_SCRIPT_GRACE = 0.03
_POPUP_GRACE = 1.0
_LISTED = 10


async def settle(action: "Action", *, patient: bool, draining: bool = False) -> Json | None:
    """Return when the work has ended, or at settle_ms. `patient`: nothing has changed so far.

    With `draining` it may return the top document's changes, which came with the last answer and must be read.
    """
    page, page_context = action.page, action.page_context
    cap = min(action.last_input + page_context.options.settle_ms / 1000, page_context.deadline - _RESERVE)
    delay = 0.001
    relaying = False
    while True:
        await page.wait_until(lambda: not action.navigating, page_context.deadline + 1)
        if action.document_replaced:
            return None
        outside = requests.unfollowed(action, patient)
        waiting = [each for each in outside if each.ended is None]
        since = time.monotonic() - max((each.ended or 0 for each in outside), default=0)
        question = {"left": (cap - time.monotonic()) * 1000, "patient": patient, "since": since * 1000}
        loading = bool(waiting) or since < _SCRIPT_GRACE
        statuses = await _statuses(action, question, draining and not (loading or _browser_busy(action)))
        drained: Json | None = statuses[0].get("drained") if statuses else None
        now = time.monotonic()
        working = any(status["busy"] for status in statuses)
        busy = working or (now < cap and (loading or relaying or _browser_busy(action)))
        # The last thing that one frame did may be a message that another had not got when it was asked.
        relaying = working and len(statuses) > 1
        if not busy and not action.navigating and (not patient or now - action.last_input >= QUIET_MS / 1000):
            note_pending(action, statuses, waiting)
            return drained
        if drained and not (action.navigating or action.document_replaced):
            await read(page.frames.main, drained=drained)
        await page.wait_for_event(delay)
        delay = min(delay * 1.5, 0.015)


async def _statuses(action: "Action", question: Json, draining: bool) -> list[Json]:
    watched = action.watches()
    if draining and len(watched) == 1 and (top := watched[0][0]) is action.page.frames.main.current_document:
        return [await drain_with(top, "status", watched[0][1], question)]
    answers = await asyncio.gather(
        *(guarded(document.frame, document.call("status", id, question)) for document, id in watched)
    )
    # The quiet window of an untracked frame is waited out only if the input went there.
    return [
        status
        for status, (document, _) in zip(answers, watched, strict=True)
        if status and (document.tracked or document is action.document)
    ]


def _browser_busy(action: "Action") -> bool:
    return _frames_loading(action) or _popup_coming(action) or requests.status_coming(action)


def note_pending(action: "Action", statuses: list[Json], waiting: list[HttpRequest]) -> None:
    pending = [PendingWork(**work) for status in statuses for work in status["pending"]]
    pending += [PendingWork(kind="request", method=each.method, url=each.url) for each in waiting]
    for work in pending:
        work.url = work.url and without_query(work.url)
    action.evidence.pending = sorted(pending, key=lambda work: work.kind != "request")[:_LISTED]
    action.evidence.overdue = bool(waiting) or any(status["overdue"] for status in statuses)


def _frames_loading(action: "Action") -> bool:
    return any(
        frame.navigation_started_at >= action.started
        and (frame.navigating or frame.load_state < LoadState.PARSED)
        for frame in action.page.frames
    )


def _popup_coming(action: "Action") -> bool:
    asked, url = action.page.last_window_request
    popups = action.popups()
    if not popups:
        return asked >= action.started and time.monotonic() - asked < _POPUP_GRACE
    blank = ("", "about:blank")
    # One opened on `mailto:` or `javascript:` stays blank.
    sent = url.startswith(("http:", "https:", "file:", "blob:"))
    downloading = action.download() or any(popup.downloads for popup in popups)
    # One that is opened blank may be sent somewhere afterwards.
    return not downloading and any(
        not p.closed and p.frames.main.url in blank and (sent or p.frames.main.navigating) for p in popups
    )
