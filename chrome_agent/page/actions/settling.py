"""Waiting for the work that an action started, and for nothing else."""

import asyncio
import time
from collections import Counter
from typing import TYPE_CHECKING

from chrome_agent.cdp.connection import Json
from chrome_agent.page.frames import Stage
from chrome_agent.page.network.traffic import Exchange
from chrome_agent.page.tree.reading import drain_with, guarded, read
from chrome_agent.verdict.evidence import Pending, Request
from chrome_agent.verdict.ladder import QUIET_MS
from chrome_agent.verdict.landing import without_query

if TYPE_CHECKING:
    from chrome_agent.page.actions.action import Action

# Kept back from the deadline, to read the page.
_RESERVE = 0.4
# Between a script's last byte and its running.
_SCRIPT_GRACE = 0.03
_POPUP_GRACE = 1.0
# The network process reports a status by another road than the page its failure.
_WIRE_GRACE = 0.5
_POLLER_MEMORY = 15.0
_LISTED = 10
_NO_CONTENT = (204, 205)


async def settle(action: "Action", *, patient: bool, draining: bool = False) -> Json | None:
    """Return when the work has ended, or at settle_ms. `patient`: nothing has changed so far.

    With `draining` it may return the top document's changes, which came with the last answer and must be read.
    """
    page, turn = action.page, action.turn
    cap = min(action.last_input + turn.options.settle_ms / 1000, turn.deadline - _RESERVE)
    delay = 0.001
    relaying = False
    while True:
        await page.until(lambda: not action.leaving, turn.deadline + 1)
        if action.replaced:
            return None
        outside = _unfollowed(action, patient)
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
        if not busy and not action.leaving and (not patient or now - action.last_input >= QUIET_MS / 1000):
            note_pending(action, statuses, waiting)
            return drained
        if drained and not (action.leaving or action.replaced):
            await read(page.frames.main, drained=drained)
        await page.pause(delay)
        delay = min(delay * 1.5, 0.015)


async def _statuses(action: "Action", question: Json, draining: bool) -> list[Json]:
    watched = action.watched()
    if draining and len(watched) == 1 and (top := watched[0][0]) is action.page.frames.main.known_document:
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
    return _frames_loading(action) or _popup_coming(action) or _status_coming(action)


def note_pending(action: "Action", statuses: list[Json], waiting: list[Exchange]) -> None:
    pending = [Pending(**work) for status in statuses for work in status["pending"]]
    pending += [Pending(kind="request", method=each.method, url=each.url) for each in waiting]
    for work in pending:
        work.url = work.url and without_query(work.url)
    action.evidence.pending = sorted(pending, key=lambda work: work.kind != "request")[:_LISTED]
    action.evidence.overdue = bool(waiting) or any(status["overdue"] for status in statuses)


def window_requests(action: "Action") -> list[Request]:
    """Without the tracker: the fetches since the input, less those that the page was making anyway."""
    return [_reported(each) for each in _fetches(action)]


def add_hidden_statuses(action: "Action") -> None:
    """A page is not told how a request was answered if CORS hides that, but Chrome tells us."""
    for request in action.evidence.requests:
        if request.status is None and request.outcome in (None, "failed"):
            alike = (
                each.status or action.page.traffic.wire_status(each)
                for each in action.page.traffic.since(action.started)
                if each.type in ("Fetch", "XHR")
                and (each.method, without_query(each.url)) == (request.method, request.url)
            )
            request.status = next(alike, None)


def submissions(action: "Action") -> list[Request]:
    """Forms and links that reached the server and left the document in place: sent to a frame, or answered 204."""
    until = action.last_input + action.evidence.observed_ms / 1000
    return [
        _reported(each)
        for each in action.page.traffic.since(action.started)
        if each.type == "Document"
        and each.started <= until
        and (each.method != "GET" or each.status in _NO_CONTENT)
    ]


def _reported(exchange: Exchange) -> Request:
    unanswered = "aborted" if exchange.canceled else "failed" if exchange.error else "pending"
    return Request(
        method=exchange.method,
        url=without_query(exchange.url),
        status=exchange.status,
        outcome=None if exchange.status else unanswered,
    )


def _fetches(action: "Action") -> list[Exchange]:
    recent = action.page.traffic.since(action.started - _POLLER_MEMORY)
    fetches = [each for each in recent if each.type in ("XHR", "Fetch")]
    earlier = Counter(
        without_query(each.url) for each in fetches if each.started < action.started and each.method == "GET"
    )
    return [
        each
        for each in fetches
        if each.started >= action.started and (each.method != "GET" or earlier[without_query(each.url)] < 2)
    ]


def _unfollowed(action: "Action", patient: bool) -> list[Exchange]:
    """Requests that are probably the action's and that no tracker sees, such as a chunk loaded on demand."""
    kinds = ("Script", "Stylesheet", "Image") if patient else ("Script", "Stylesheet")
    code = [each for each in action.page.traffic.since(action.started) if each.type in kinds]
    return code if action.document.tracked else code + _fetches(action)


def _status_coming(action: "Action") -> bool:
    traffic = action.page.traffic
    return any(
        each.withheld and not traffic.wire_status(each) and time.monotonic() - (each.ended or 0) < _WIRE_GRACE
        for each in traffic.since(action.started)
    )


def _frames_loading(action: "Action") -> bool:
    return any(
        frame.set_out_at >= action.started and (frame.navigating or frame.stage < Stage.PARSED)
        for frame in action.page.frames
    )


def _popup_coming(action: "Action") -> bool:
    asked, url = action.page.window_asked
    popups = action.popups()
    if not popups:
        return asked >= action.started and time.monotonic() - asked < _POPUP_GRACE
    blank = ("", "about:blank")
    downloading = action.download() or any(popup.downloads for popup in popups)
    # One that is opened blank may be sent somewhere afterwards.
    return not downloading and any(
        not p.closed and p.frames.main.url in blank and (url not in blank or p.frames.main.navigating)
        for p in popups
    )
