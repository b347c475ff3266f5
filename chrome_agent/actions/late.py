"""Outcomes that arrive after their action has been answered. They are reported as `late` on a later reply."""

import time
from dataclasses import replace

from chrome_agent.actions.action import Action
from chrome_agent.actions.collect import collect_evidence
from chrome_agent.actions.late_report import build_late_report
from chrome_agent.actions.new_document import read_new_document
from chrome_agent.actions.page_changes import read_page_changes
from chrome_agent.actions.requests import worker_requests
from chrome_agent.actions.settle import work_status
from chrome_agent.actions.unfinished import UnfinishedAction, UnfinishedActions
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.reading import guarded
from chrome_agent.verdict.rules import classify

_MAX_WATCHED = 4
_MAX_AGE_S = 600.0
# These reasons are reported even when no line of the page changed with them.
_BAD_NEWS = (
    "value_reverted",
    "value_rewritten",
    "request_failed",
    "page_threw",
    "page_alerted",
    "page_asked",
    "values_lost",
    "tracker_failed",
)


def watch_if_unfinished(entry: UnfinishedAction) -> None:
    """Go on watching an action that has work left, or a value that may yet be dropped."""
    action = entry.action
    watched = action.page.feature(UnfinishedActions).watched
    compared = action.changes is not None and action.changes.compared and not action.navigated
    working = compared and _finite_work(action) > 0
    action.stop_watching(follow_work=working)
    if working or (compared and action.read_back.outcome == "kept"):
        watched.append(entry)
        if len(watched) > _MAX_WATCHED:
            watched.pop(0).action.stop_watching()


def defer_review(page_context: PageCommandContext) -> bool:
    """Put the review off until the next action has found its target, so that both share a round trip.

    False if an earlier action has work pending, which must be reviewed first.
    """
    watched = page_context.page.feature(UnfinishedActions).watched
    if any(_finite_work(entry.action) for entry in watched):
        return False
    for entry in watched:
        entry.gesture.enqueue_read_back()
    page_context.late_review_deferred = True
    return True


async def review(page_context: PageCommandContext) -> None:
    """Find out what became of earlier actions. It never fails: the command reports a page that cannot answer."""
    page, page_context.late_review_deferred = page_context.page, False
    watched = page.feature(UnfinishedActions).watched
    for entry in list(watched):
        action = entry.action
        if action.page_context is page_context or action.navigating or page.dialogs.open or page.blocked_by:
            continue
        try:
            await _review_one(entry, page_context)
        except (Failure, CdpError):
            action.work = replace(action.work, pending=())
        entry.latest = False
        if not _finite_work(action) or time.monotonic() - action.started > _MAX_AGE_S:
            watched.remove(entry)
            action.stop_watching()


def _finite_work(action: Action) -> int:
    """How many pieces of pending work can be expected to end."""
    return sum(not work.repeats and work.kind != "animation" for work in action.work.pending)


async def _review_one(entry: UnfinishedAction, page_context: PageCommandContext) -> None:
    action = entry.action
    if action.document_replaced:
        was_working, action.work = _finite_work(action), replace(action.work, pending=())
        if not was_working:
            return
        action.page_context.deadline = page_context.deadline
        await read_new_document(action)
    elif not await _read_again(entry):
        return
    action.take_dialogs()
    evidence = collect_evidence(action)
    rule, earlier = classify(evidence), entry.reported.reason
    overturned = rule.reason != earlier and (rule.reason in _BAD_NEWS or earlier == "still_working")
    credited = action.changes.credited if action.changes else ()
    # After `proceed`, lines that only go are a toast being taken away.
    is_news = any(change.kind != "removed" or entry.reported.next != "proceed" for change in credited)
    if action.navigated or overturned or is_news:
        entry.reported = rule
        # Both the action's budget and that of the command whose reply carries the entry hold. 0 is no limit.
        budget = min(
            filter(None, (action.page_context.options.budget, page_context.options.budget)), default=0
        )
        page_context.late.append(build_late_report(entry, evidence, budget))
        page_context.late_serials.append(action.page_context.serial)


async def _read_again(entry: UnfinishedAction) -> bool:
    """Read the page if some of the action's work has ended or its value was dropped, and say whether it was."""
    action, gesture = entry.action, entry.gesture
    earlier, earlier_work = collect_evidence(action), _finite_work(action)
    changed = False
    if earlier_work:
        answers = [await guarded(doc.frame, doc.probe.review_watch(id)) for doc, id in action.watches()]
        statuses = [status for status in answers if status]
        by_workers = worker_requests(action) if any(each.get("asked_worker") for each in statuses) else []
        action.work = work_status(action, statuses, [each for each in by_workers if each.awaits_response])
        changed = any(status["changed"] for status in statuses)
    if action.read_back.outcome == "kept" and (entry.latest or changed):
        action.read_back = await gesture.read_back(action)
    # These told how things stood at the first report. A control that has gone since is no news either.
    action.read_back = replace(
        action.read_back, control_gone=False, canvas_animating=False, unanswered=False, error=None
    )
    dropped = action.read_back.outcome in ("reverted", "rewritten") and entry.reported.verdict != "not_kept"
    if _finite_work(action) >= earlier_work and not dropped:
        return False
    action.before = action.after
    changes = await read_page_changes(action, gesture, late=True)
    action.changes = replace(
        changes,
        foreign=(),
        earlier_edits=earlier.edits,
        # Later commands may have emptied fields themselves.
        values_lost=changes.values_lost if changed and entry.latest else earlier.values_lost,
    )
    action.stop_watching(follow_work=True)
    return True
