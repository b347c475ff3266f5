"""The one place where an action's observations become its evidence."""

import re
from typing import Literal

from chrome_agent.actions.action import Action
from chrome_agent.actions.observations import PageChanges
from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import CONTROL_ROLES, normalize_name
from chrome_agent.verdict.evidence import Evidence, OpenedPage
from chrome_agent.verdict.messages import JudgedMessage, alert_message
from chrome_agent.verdict.word_tone import text_tone

_NOT_READ = PageChanges(compared=False)
_ITEM_ROLES = ("listitem", "row", "option", "button")
_IN_PROGRESS = re.compile(
    r"^(?:\w+ing\b.{0,40}(?:\u2026|\.\.\.)|\S+(?:\u2026|\.\.\.)"
    r"|(?:loading|saving|sending|working|processing|pending|queued|please wait)\b.{0,30})$",
    re.I,
)


def collect_evidence(action: Action) -> Evidence:
    """The evidence so far. It asks the page nothing and changes nothing, so it may be called at any step."""
    sent, read_back, changes = action.input, action.read_back, action.changes or _NOT_READ
    moves = sum(change.kind == "moved" for change in changes.credited)
    if action.navigated:
        # What the old document said has gone with it.
        messages = action.new_messages
        alerted = any(each.message.tone in ("error", "warning") for each in messages)
    else:
        messages = (
            *(each for each in changes.messages if not _only_narrates(each, action)),
            *(alert_message(each.message) for each in action.dialogs if each.type == "alert"),
        )
        # An expectation that came true settles an alert of unknown tone, and never an error or a warning.
        alerted = any(
            each.needs_attention and not (action.expectation_met and each.message.tone == "unknown")
            for each in messages
        )
    housekeeping, value_taken = only_housekeeping(action), _value_taken(action)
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
        value=None if value_taken else read_back.outcome,
        value_taken=value_taken,
        value_formatted=any(each.formatted for each in read_back.values),
        values_lost=changes.values_lost,
        submit_stopped=changes.submit_stopped,
        invalid=changes.invalid,
        requests=changes.requests if action.last_requests is None else action.last_requests,
        errors=tuple(dict.fromkeys([*changes.errors, *filter(None, [read_back.error])])),
        pending=() if housekeeping else action.work.pending,
        overdue=(action.work.overdue and not housekeeping) or read_back.unanswered,
        messages=tuple(each.message for each in messages),
        alerted=alerted,
        question=None if action.navigated else changes.question,
        transient=changes.transient,
        expectation_met=action.expectation_met,
        edits=len(changes.credited) - moves + changes.earlier_edits,
        moves=moves,
        unattributed=len(changes.foreign) + read_back.canvas_animating,
        restyled=changes.restyled,
        keys_consumed=read_back.keys_consumed,
        selection_changed=changes.selection_changed,
        formatting_changed=changes.formatting_changed,
        scrolled=read_back.scrolled or (changes.scrolled and not sent.scrolled_to_reach),
        pixels_changed=read_back.pixels_changed,
        copied=changes.copied,
        storage_written=changes.storage_written,
        tracker_failed=changes.tracker_failed,
        focus_moved=changes.focus_moved,
        observed_ms=action.observed_ms,
    )


def _value_taken(action: Action) -> bool:
    """Whether leaving a filled field moved its text into the page, as a list of tasks or tags does."""
    if action.read_back.outcome != "reverted" or len(action.read_back.values) != 1 or not action.changes:
        return False
    check = action.read_back.values[0]
    if not (check.committed and check.actual == "" and isinstance(check.requested, str)):
        return False
    # The whole line must be the text, since a refusal may quote it. It must be new, since a preview is only rewritten.
    return any(
        change.kind == "added"
        and normalize_name(change.node.name) == normalize_name(check.requested)
        and any(node.role in _ITEM_ROLES for node in (*change.ancestors, change.node))
        for change in action.changes.credited
    )


def _only_narrates(judged: JudgedMessage, action: Action) -> bool:
    """A tooltip repeats its control's name, and some lists show their value in an ARIA alert for screen readers."""
    text = normalize_name(judged.message.text)
    # Plain text that is clicked may be an error, which is then shown again.
    if (
        action.control
        and action.control.role in CONTROL_ROLES
        and text == normalize_name(action.control.name)
    ):
        return True
    chosen: list[str] = []
    for check in action.read_back.values:
        chosen += check.actual if isinstance(check.actual, list) else [str(check.actual)]
    return judged.message.tone == "unknown" and text in map(normalize_name, chosen)


def only_housekeeping(action: Action) -> bool:
    """Whether all the work that is left is timers that take a toast away, or that poll or autosave.

    That is taken to be so once the page has given its answer, and shows no sign of being busy.
    """
    changes, pending = action.changes, action.work.pending
    if not changes or not pending or any(work.kind not in ("timer", "animation") for work in pending):
        return False
    has_answered = (
        changes.answered
        or changes.question
        or any(each.is_notice for each in changes.messages)
        or _brought_up_a_form(changes)
    )
    return bool(has_answered) and not (
        changes.shows_progress or any(map(_signals_progress, changes.credited))
    )


def _brought_up_a_form(changes: PageChanges) -> bool:
    roles = {change.node.role for change in changes.credited if change.kind == "added"}
    return {"textbox", "button"} <= roles


def _signals_progress(change: Change) -> bool:
    node, old = change.node, change.old_node
    just_disabled = (
        old is not None and "disabled" in node.flags and "disabled" not in old.flags and old.name != node.name
    )
    return change.kind != "removed" and (
        just_disabled or bool(_IN_PROGRESS.search(node.name) and not text_tone(node.name))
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
