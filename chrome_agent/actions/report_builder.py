"""An action's last step: its verdict, and the report that words it."""

from typing import TYPE_CHECKING

import msgspec

from chrome_agent.actions import late
from chrome_agent.snapshot.node import quote
from chrome_agent.verdict.evidence import Evidence
from chrome_agent.verdict.report import LISTED_REQUESTS, ActionReport, telling
from chrome_agent.verdict.rules import VerdictRule

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action

_AS_THEY_ARE = (
    *("values_lost", "invalid", "alerts", "errors", "pending"),
    *("transient", "background", "dialogs", "opened", "download"),
)


def _hint(row: VerdictRule, evidence: Evidence) -> str | None:
    if evidence.errors and row.verdict in ("no_effect", "unchanged") and row.next == "confirm":
        return f"{row.meaning} The page's code threw: see errors."
    return None if row.next == "proceed" else row.hint


def conclude(action: "Action") -> ActionReport:
    evidence, gesture, subject = action.evidence, action.gesture, action.subject
    row = action.row()
    if evidence.dialog_open:
        action.page.suspended = action
    else:
        late.remember(action, row)
    what = ""
    if subject:
        name = action.page.secrets.scrub(subject.name)
        what = f" {subject.uid} {subject.role}" + (f" {quote(name[:60])}" if name else "")
    for value in action.values:
        value.observed_after_ms = evidence.observed_ms
    several = len(action.values) > 1 or not (gesture.element or gesture.sends_keys)
    watched = evidence.dispatched and evidence.reporting
    report = ActionReport(
        verdict=row.verdict,
        verdict_reason=row.reason,
        next=row.next,
        message=f"{gesture.verb}{what}" if evidence.dispatched else f"Nothing sent{what and ' to'}{what}",
        verdict_hint=_hint(row, evidence),
        matches=gesture.element.matches if gesture.element and gesture.element.matches > 1 else None,
        delivery=evidence.delivery,
        dispatched=evidence.dispatched,
        intercepted_by=evidence.receiver,
        dismiss_with=evidence.receiver.dismiss_with if evidence.receiver else [],
        value=action.values[0] if action.values and not several else None,
        values=action.values if several else [],
        changed=action.counts,
        delta=action.delta(),
        observed_after_ms=evidence.observed_ms if watched else None,
        watch="window" if watched and not action.document.tracked else None,
        focus=action.focus,
        url=action.url,
        requests=telling(evidence.requests),
        more_requests=max(0, len(evidence.requests) - LISTED_REQUESTS),
        **{key: getattr(evidence, key) for key in _AS_THEY_ARE},
        **(msgspec.structs.asdict(subject) if subject else {}),
    )
    if action.navigation:
        report.landed, report.title, report.loading = (
            action.navigation.landed,
            action.navigation.title,
            action.navigation.loading,
        )
    return report
