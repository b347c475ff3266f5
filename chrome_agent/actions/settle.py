"""Waiting for the work that an action started, and for nothing else."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from chrome_agent.actions import requests
from chrome_agent.actions.action import Action
from chrome_agent.actions.observations import WorkStatus
from chrome_agent.injected.probe import ReadsWithStatus, StatusQuery
from chrome_agent.page.expectation import Expectation
from chrome_agent.page.frame import LoadState, ScheduledRefresh
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.reading import guarded, read, status_with_changes
from chrome_agent.urls import without_query
from chrome_agent.verdict.evidence import PendingWork
from chrome_agent.verdict.rules import QUIET_MS

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Time reserved before the deadline for reading the page.
_RESERVE_S = 0.4
# The time from a script's last byte until it has run.
_SCRIPT_GRACE_S = 0.03
_POPUP_GRACE_S = 1.0
_MIN_POLL_S = 0.001
_MAX_POLL_S = 0.015
_MAX_LISTED = 10


async def settle_step(action: Action) -> None:
    """For a gesture of several steps: wait for what the steps so far have started."""
    action.last_input = time.monotonic()
    action.work = await wait_for_work(action, thorough=False)


async def wait_for_work(
    action: Action,
    *,
    thorough: bool,
    drain: ReadsWithStatus | None = None,
    until: Expectation | None = None,
) -> WorkStatus:
    """Return when the work has ended, or at settle_ms.

    `thorough` is for when nothing has changed so far: it also waits for work that is usually left out.
    With `drain`, the last status brings the top document's changes and those reads, which saves round trips.
    Once `until` has come true, timers and animations are not waited for. Requests are, since they may fail.
    """
    page, page_context = action.page, action.page_context
    limit = min(action.last_input + page_context.options.settle_ms / 1000, page_context.deadline - _RESERVE_S)
    pacing = _Pacing()
    # The input's own handler may have sent a message to another frame.
    message_in_flight, asked_worker, came_true = len(action.watch_ids) > 1, False, False
    next_check = 0.0
    statuses: list[results.WatchStatus] = []
    while True:
        await page.wait_until(lambda: not action.navigating, page_context.deadline + 1)
        if action.document_replaced:
            return action.work
        # It is checked only when it could end the wait, and for at most a quarter of the time.
        if (
            until
            and not until.held_before
            and statuses
            and _only_timers(statuses)
            and time.monotonic() >= next_check
        ):
            asked = time.monotonic()
            came_true = await until.check(action.page_context.frame)
            next_check = time.monotonic() + 3 * (time.monotonic() - asked)
        untracked = requests.untracked_requests(action, thorough)
        unanswered = [each for each in untracked if each.ended is None]
        by_workers = requests.worker_requests(action) if asked_worker else []
        unanswered += [each for each in by_workers if each.awaits_response]
        answers = [*(each.ended for each in untracked), *(each.responded for each in by_workers)]
        since = time.monotonic() - max(filter(None, answers), default=0)
        query = StatusQuery(
            left=(limit - time.monotonic()) * 1000, patient=thorough, since=since * 1000, answered=came_true
        )
        loading = bool(unanswered) or since < _SCRIPT_GRACE_S
        statuses = await _statuses(action, query, None if loading or _browser_busy(action) else drain)
        drained = statuses[0].get("drained") if statuses else None
        now = time.monotonic()
        working = any(status["busy"] for status in statuses)
        if not asked_worker and any(status.get("asked_worker") for status in statuses):
            asked_worker = loading = True
        # A request may have been announced while the status was on its way.
        loading = loading or len(requests.untracked_requests(action, thorough)) > len(untracked)
        loading = loading or _refresh_within(action, limit)
        busy = working or (now < limit and (loading or message_in_flight or _browser_busy(action)))
        # One frame's last step may have been a message that another had not received when it was asked.
        message_in_flight = working and len(statuses) > 1
        if (
            not busy
            and not action.navigating
            and (not thorough or now - action.last_input >= QUIET_MS / 1000)
        ):
            return replace(work_status(action, statuses, unanswered), drained=drained)
        if drained and not (action.navigating or action.document_replaced):
            await read(page.frames.main, drained=drained, partial=True)
        await page.wait_for_event(pacing.next_delay(statuses))


class _Pacing:
    """How long to wait between two statuses: briefly after the work has moved on, and never past a timer."""

    def __init__(self) -> None:
        self._delay = _MIN_POLL_S
        self._kinds: Sequence[str] | None = None

    def next_delay(self, statuses: "Sequence[results.ProbeWorkStatus]") -> float:
        pending = [work for status in statuses for work in status["pending"]]
        kinds, earlier = [work["kind"] for work in pending], self._kinds
        self._delay = min(self._delay * 1.5, _MAX_POLL_S) if kinds == earlier else _MIN_POLL_S
        self._kinds = kinds
        due = [work["due_ms"] / 1000 + _MIN_POLL_S for work in pending if work.get("due_ms")]
        return min([self._delay, *due])


def _only_timers(statuses: "Sequence[results.ProbeWorkStatus]") -> bool:
    return all(work["kind"] in ("timer", "animation") for status in statuses for work in status["pending"])


def work_status(
    action: Action, statuses: "Sequence[results.ProbeWorkStatus]", unanswered: Sequence[HttpRequest] = ()
) -> WorkStatus:
    pending = [PendingWork(**work) for status in statuses for work in status["pending"]]
    pending += [PendingWork(kind="request", method=each.method, url=each.url) for each in unanswered]
    refreshes = [max(0, round((each.due - time.monotonic()) * 1000)) for each in _refreshes(action)]
    pending += [PendingWork(kind="timer", due_ms=due_ms) for due_ms in refreshes]
    for work in pending:
        work.url = work.url and without_query(work.url)
    return WorkStatus(
        pending=tuple(
            sorted(pending, key=lambda work: (work.kind != "request", work.kind != "socket"))[:_MAX_LISTED]
        ),
        overdue=bool(unanswered or refreshes) or any(status["overdue"] for status in statuses),
    )


async def _statuses(
    action: Action, query: StatusQuery, drain: ReadsWithStatus | None
) -> "list[results.WatchStatus]":
    watches = action.watches()
    top = action.page.frames.main.current_document
    if drain is not None and len(watches) == 1 and watches[0][0] is top:
        return [await status_with_changes(top, watches[0][1], {**query, **drain})]
    answers = await asyncio.gather(
        *(guarded(document.frame, document.probe.watch_status(id, query)) for document, id in watches)
    )
    # A frame with no tracker is busy until it has been quiet for a while. Wait for that only if it got the input.
    return [
        status
        for status, (document, _) in zip(answers, watches, strict=True)
        if status and (document.tracked or document is action.document)
    ]


def _refreshes(action: Action) -> list[ScheduledRefresh]:
    """The delayed `<meta>` refreshes that the action set, and that have not begun."""
    frames = action.document.frame.self_and_ancestors()
    return [frame.refresh for frame in frames if frame.refresh and frame.refresh.scheduled >= action.started]


def _refresh_within(action: Action, limit: float) -> bool:
    return any(each.due <= limit for each in _refreshes(action))


def _browser_busy(action: Action) -> bool:
    return _frames_loading(action) or _popup_coming(action) or requests.awaiting_wire_status(action)


def _frames_loading(action: Action) -> bool:
    return any(
        frame.navigation_started_at >= action.started
        and (frame.navigating or frame.load_state < LoadState.PARSED)
        for frame in action.page.frames
    )


def _popup_coming(action: Action) -> bool:
    asked, url = action.page.last_window_request
    popups = action.popups()
    if not popups:
        return asked >= action.started and time.monotonic() - asked < _POPUP_GRACE_S
    blank = ("", "about:blank")
    # A popup opened on `mailto:` or `javascript:` stays blank.
    has_destination = url.startswith(("http:", "https:", "file:", "blob:"))
    downloading = action.download() or any(popup.downloads for popup in popups)
    # A popup that is opened blank may be navigated afterwards.
    return not downloading and any(
        not p.closed and p.frames.main.url in blank and (has_destination or p.frames.main.navigating)
        for p in popups
    )
