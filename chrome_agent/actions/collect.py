"""The one place where an action's observations become its evidence."""

from typing import Literal

from chrome_agent.actions.action import Action
from chrome_agent.actions.observations import PageChanges
from chrome_agent.verdict.evidence import Evidence, OpenedPage

_NOT_READ = PageChanges(compared=False)


def collect_evidence(action: Action) -> Evidence:
    """The evidence so far. It asks the page nothing and changes nothing, so it may be called at any step."""
    sent, read_back, changes = action.input, action.read_back, action.changes or _NOT_READ
    moves = sum(change.kind == "moved" for change in changes.credited)
    alert_dialogs = [dialog.message for dialog in action.dialogs if dialog.type == "alert"]
    return Evidence(
        dispatched=sent.dispatched,
        delivery=sent.delivery,
        interceptor=sent.interceptor,
        event_missing=sent.event_missing and not action.navigated,
        delivery_proven=read_back.delivery_proven,
        verdicts_on=action.verdicts_on,
        already_satisfied=sent.already_satisfied,
        dialog_open=action.interruption == "dialog_open",
        navigated=action.navigated,
        closed=action.interruption == "closed",
        unreadable=_unreadable(action),
        page_url=action.page_url,
        url_changed=changes.url_changed,
        opened=_opened_pages(action),
        download=action.download(),
        dialogs=tuple(action.dialogs),
        value=read_back.outcome,
        values_lost=changes.values_lost,
        submit_stopped=changes.submit_stopped,
        invalid=changes.invalid,
        requests=changes.requests if action.last_requests is None else action.last_requests,
        errors=tuple(dict.fromkeys([*changes.errors, *filter(None, [read_back.error])])),
        pending=action.work.pending,
        overdue=action.work.overdue or read_back.unanswered,
        alerts=tuple(dict.fromkeys([*changes.alerts, *alert_dialogs])),
        transient=changes.transient,
        edits=len(changes.credited) - moves + changes.earlier_edits,
        moves=moves,
        unattributed=len(changes.foreign) + read_back.canvas_animating,
        restyled=changes.restyled,
        scrolled=read_back.scrolled or (changes.scrolled and not sent.scrolled_to_reach),
        pixels_changed=read_back.pixels_changed,
        focus_moved=changes.focus_moved,
        observed_ms=action.observed_ms,
    )


def _unreadable(action: Action) -> Literal["read_failed", "identity_unreadable", "no_baseline"] | None:
    if action.interruption == "read_failed":
        return "read_failed"
    if action.changes is None:
        return None
    # A route change is expected to take the old view's controls with it.
    if action.read_back.control_gone and not action.changes.url_changed:
        return "identity_unreadable"
    return None if action.changes.compared else "no_baseline"


def _opened_pages(action: Action) -> tuple[OpenedPage, ...]:
    downloading, requested_url = action.download(), action.page.last_window_request[1]
    return tuple(
        OpenedPage(page=popup.name, url=popup.frames.main.url or requested_url, closed=popup.closed)
        for popup in action.popups()
        # A link to a file opens a tab only to close it again.
        if not (downloading and popup.frames.main.url in ("", "about:blank"))
    )
