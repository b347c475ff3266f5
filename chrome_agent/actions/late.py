"""Outcomes that arrive after their action has been answered."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chrome_agent.actions import collect, settle
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.reading import guarded
from chrome_agent.verdict.attribution import FOREIGN
from chrome_agent.verdict.evidence import PendingWork
from chrome_agent.verdict.report import LateReport, telling
from chrome_agent.verdict.rules import VerdictRule

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action

_KEPT = 4
_LIFE = 600.0
# Reasons that are news even when nothing on the page changed with them.
_BAD_NEWS = (
    "value_reverted",
    "value_rewritten",
    "request_failed",
    "page_threw",
    "page_alerted",
    "values_lost",
)


@dataclass
class UnfinishedAction:
    action: "Action"
    reported: VerdictRule
    # No other command has run since, so whatever happened to its values is still its affair.
    latest: bool = True


def remember(action: "Action", row: VerdictRule) -> None:
    """Go on watching an action that has work left, or a value that may yet be dropped."""
    evidence, unfinished = action.evidence, action.page.unfinished
    compared = action.counts is not None and not evidence.navigated
    working = compared and bool(_finite(evidence.pending))
    action.close(keep=working)
    if working or (compared and evidence.value == "kept"):
        unfinished.append(UnfinishedAction(action, row))
        if len(unfinished) > _KEPT:
            unfinished.pop(0).action.close(keep=False)


def put_off(page_context: PageCommandContext) -> bool:
    """Whether the review can wait until the next action has found its target, which then carries the question."""
    actions = [entry.action for entry in page_context.page.unfinished]
    if any(_finite(action.evidence.pending) for action in actions):
        return False
    for action in actions:
        action.gesture.enqueue_read_back()
    page_context.late_review_deferred = True
    return True


async def review(page_context: PageCommandContext) -> None:
    """Learn what has become of earlier actions. Never fails: the command reports a page that cannot answer."""
    page, page_context.late_review_deferred = page_context.page, False
    for entry in list(page.unfinished):
        action = entry.action
        if action.page_context is page_context or action.navigating or page.dialogs.open or page.blocked_by:
            continue
        try:
            row = await _review(entry, page_context)
        except (Failure, CdpError):
            row, action.evidence.pending = None, []
        if row:
            entry.reported = row
            page_context.late.append(_worded(action, row))
        entry.latest = False
        if not _finite(action.evidence.pending) or time.monotonic() - action.started > _LIFE:
            page.unfinished.remove(entry)
            action.close(keep=False)


def _finite(pending: list[PendingWork]) -> list[PendingWork]:
    return [work for work in pending if not work.repeats and work.kind != "animation"]


async def _review(entry: UnfinishedAction, page_context: PageCommandContext) -> VerdictRule | None:
    action = entry.action
    evidence = action.evidence
    waited_for = len(_finite(evidence.pending))
    if action.document_replaced:
        evidence.pending = []
        if not waited_for:
            return None
        action.page_context.deadline = page_context.deadline
        await action.read_new_document()
        return action.row()

    statuses = []
    if waited_for:
        answers = [await guarded(doc.frame, doc.call("review", id)) for doc, id in action.watches()]
        statuses = [status for status in answers if status]
        settle.note_pending(action, statuses, [])
    changed = any(status["changed"] for status in statuses)
    ended = len(_finite(evidence.pending)) < waited_for
    if evidence.value == "kept" and (entry.latest or changed):
        await action.gesture.read_back(action)
        evidence.unreadable = None
    dropped = evidence.value in ("reverted", "rewritten") and entry.reported.verdict != "not_kept"
    if not ended and not dropped:
        return None

    edits, lost = evidence.edits, evidence.values_lost
    action.before = action.after
    await collect.gather(action, unmarked=FOREIGN)
    fresh = evidence.edits + evidence.moves
    action.shown = action.shown if fresh else []
    evidence.edits += edits
    evidence.unattributed = 0
    # Later commands may have emptied fields themselves.
    evidence.values_lost = evidence.values_lost if changed and entry.latest else lost
    action.close(keep=True)
    row = action.row()
    overturned = row.reason != entry.reported.reason and (
        row.reason in _BAD_NEWS or entry.reported.reason == "still_working"
    )
    return row if fresh or overturned else None


def _worded(action: "Action", row: VerdictRule) -> LateReport:
    evidence = action.evidence
    return LateReport(
        cmd=action.page_context.cmd,
        id=action.page_context.id,
        verdict=row.verdict,
        verdict_reason=row.reason,
        next=row.next,
        delta=action.delta() or "",
        requests=telling(evidence.requests),
        errors=evidence.errors,
        alerts=evidence.alerts,
        values=action.values if row.verdict == "not_kept" else [],
    )
