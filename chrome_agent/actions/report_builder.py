"""From an action's evidence and verdict to the keys of its reply."""

import msgspec

from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.snapshot.delta import ChangeCounts, count_changes, render_delta, render_overview
from chrome_agent.snapshot.diff import Change
from chrome_agent.snapshot.node import quote
from chrome_agent.verdict.evidence import Evidence
from chrome_agent.verdict.report import LISTED_REQUESTS, ActionReport, requests_to_list
from chrome_agent.verdict.rules import VerdictRule


def build_report(action: Action, gesture: Gesture, evidence: Evidence, rule: VerdictRule) -> ActionReport:
    changes, navigation, shown = action.changes, action.navigation, shown_changes(action, evidence)
    observed_ms = action.observed_before_commit_ms + evidence.observed_ms
    values = [
        msgspec.structs.replace(each, observed_after_ms=observed_ms) for each in action.read_back.values
    ]
    several = len(values) > 1 or not (gesture.element or gesture.sends_keys)
    watched = evidence.dispatched and evidence.verdicts_on
    return ActionReport(
        verdict=rule.verdict,
        verdict_reason=rule.reason,
        next=rule.next,
        message=describe_action(action, gesture),
        verdict_hint=_hint(action, rule, evidence),
        matches=gesture.element.matches if gesture.element and gesture.element.matches > 1 else None,
        delivery=evidence.delivery,
        dispatched=evidence.dispatched,
        intercepted_by=evidence.interceptor,
        dismiss_with=evidence.interceptor.dismiss_with if evidence.interceptor else [],
        value=values[0] if values and not several else None,
        values=values if several else [],
        changed=_counts(action, shown),
        delta=render_changes(action, shown, action.page_context.options.budget),
        observed_after_ms=observed_ms if watched else None,
        watch="window" if watched and not action.document.tracked else None,
        focus=changes.focus if changes else None,
        url=_url(action),
        title=navigation.title if navigation else None,
        landed=navigation.landed if navigation else None,
        loading=navigation.loading if navigation else False,
        values_lost=list(evidence.values_lost),
        values_cleared=list(changes.values_cleared) if changes and not action.navigated else [],
        question=evidence.question,
        terminal_output=action.read_back.terminal_output,
        invalid=list(evidence.invalid),
        alerts=alert_texts(action),
        messages=list(evidence.messages),
        requests=requests_to_list(evidence.requests),
        more_requests=max(0, len(evidence.requests) - LISTED_REQUESTS),
        errors=list(evidence.errors),
        pending=list(evidence.pending),
        transient=list(evidence.transient),
        background=changes.total - len(shown) if changes else 0,
        dialogs=list(evidence.dialogs),
        opened=list(evidence.opened),
        download=evidence.download,
        **(msgspec.structs.asdict(action.control) if action.control else {}),
    )


def describe_action(action: Action, gesture: Gesture) -> str:
    target = ""
    if control := action.control:
        name = action.page.secrets.scrub(control.name)
        target = f" {control.uid} {control.role}" + (f" {quote(name[:60])}" if name else "")
    return (
        f"{gesture.message_prefix}{target}"
        if action.input.dispatched
        else f"Nothing sent{target and ' to'}{target}"
    )


def alert_texts(action: Action) -> list[str]:
    dialogs = [dialog.message for dialog in action.dialogs if dialog.type == "alert"]
    return list(dict.fromkeys([*(action.changes.alerts if action.changes else ()), *dialogs]))


def _hint(action: Action, rule: VerdictRule, evidence: Evidence) -> str | None:
    if rule.reason == "value_reverted" and action.read_back.held_until_left and not evidence.messages:
        return f"{rule.meaning} It held the text until it was left. If Enter is what sends it, fill with commit enter."
    if evidence.errors and rule.verdict in ("no_effect", "unchanged") and rule.next == "confirm":
        return f"{rule.meaning} The page's code threw: see errors."
    return None if rule.next == "proceed" else rule.hint


def shown_changes(action: Action, evidence: Evidence) -> tuple[Change, ...]:
    """Changes with another cause are shown when the action itself has nothing to show, or has an `expect`."""
    if action.changes is None:
        return ()
    if action.page_context.expectation:
        # The outcome that was waited for may come by way of a poll or a socket that the action did not start.
        return (*action.changes.credited, *action.changes.foreign)
    return action.changes.credited or (() if evidence.has_effect else action.changes.foreign)


def _counts(action: Action, shown: tuple[Change, ...]) -> ChangeCounts | None:
    if action.navigation:
        return ChangeCounts(added=action.after.size if action.after else 0, document_changed=True)
    if action.changes and action.changes.compared and action.after:
        return count_changes(shown, action.after, action.changes.rebuilt)
    return None


def render_changes(action: Action, shown: tuple[Change, ...], budget: int) -> str | None:
    scrub = action.page.secrets.scrub
    said = action.new_messages if action.navigated else action.changes.messages if action.changes else ()
    messages = {each.message.uid for each in said if each.message.uid}
    if not action.navigated:
        return (
            render_delta(shown, budget, scrub, messages)
            if action.changes and action.changes.compared
            else None
        )
    if action.after is None:
        return None
    # A budget of 0 asks for everything.
    previous = action.before if budget else None
    return render_overview(action.after, budget, scrub, messages=messages, previous=previous)


def _url(action: Action) -> str | None:
    if action.navigation:
        main = action.page.frames.main
        return main.url if main in action.replaced_frames() else None
    return action.changes.url if action.changes else None
