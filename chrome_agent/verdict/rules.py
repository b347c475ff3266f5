"""From evidence to a verdict: one ordered table, and the first rule that matches wins."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from chrome_agent.urls import same_site
from chrome_agent.verdict.evidence import Evidence, RequestInfo

Verdict = Literal[
    "changed", "unchanged", "navigated", "intercepted", "not_kept", "no_effect", "not_checked", "unknown"
]
Next = Literal["proceed", "inspect", "confirm", "dismiss", "retry", "stop"]

# How long nothing must happen before the verdict can be `no_effect`.
QUIET_MS = 60


class VerdictRule(NamedTuple):
    verdict: Verdict
    reason: str
    next: Next
    matches: Callable[[Evidence], object]
    # What was seen; shown to the caller, with `advice`, whenever `next` is not proceed.
    meaning: str
    advice: str = ""

    @property
    def hint(self) -> str:
        return f"{self.meaning} {self.advice}".strip()


def request_failed(request: RequestInfo, page_url: str) -> bool:
    refused = (request.status or 0) >= 400 or request.error is not None
    if refused and request.method != "GET":
        return True
    # `same_site` is checked last, since it may load the Public Suffix List.
    return (refused or request.outcome == "failed") and same_site(request.url, page_url)


def _work_outstanding(e: Evidence) -> bool:
    # An interval that starts as a field gets focus is its caret's blink.
    timers = any(w.kind == "timer" and not (w.repeats and e.focus_moved) for w in e.pending)
    # A socket with no URL is a worker or a port that has not answered.
    return e.overdue or timers or any(w.kind == "socket" and not w.url for w in e.pending)


_NO_REPEAT = "Do not repeat it blindly."

# fmt: off
RULES: tuple[VerdictRule, ...] = (
    VerdictRule("unknown", "scroll_not_settled", "retry", lambda e: e.delivery == "not_settled",
        "The target kept moving, so nothing was sent.", "It is safe to try again."),
    VerdictRule("unknown", "aim_point_off_target", "inspect", lambda e: e.delivery == "off_target",
        "No point of the target can be reached, so nothing was sent.", "Look for what reveals it."),
    VerdictRule("intercepted", "modal_dialog", "dismiss", lambda e: e.interceptor and e.interceptor.modal,
        "A modal dialog owns the page.", "Close it, then act again."),
    VerdictRule("intercepted", "hit_test_receiver", "dismiss", lambda e: e.delivery == "intercepted",
        "Another element covers the target.", "Get it out of the way, then act again."),
    VerdictRule("unknown", "dialog_open", "dismiss", lambda e: e.dialog_open,
        "A dialog is open and the page is waiting.", "Answer it with the dialog command."),
    VerdictRule("unknown", "not_delivered", "inspect", lambda e: e.event_missing,
        "The input was sent, but the page saw no event.",
        "Inspect before trying another way. If no input arrives, Chrome may have a prompt open: goto about:blank."),
    VerdictRule("not_checked", "reporting_disabled", "proceed", lambda e: not e.verdicts_on,
        "Verdicts are off."),
    VerdictRule("unchanged", "already_satisfied", "proceed", lambda e: e.already_satisfied,
        "The control was already as wanted, so nothing was sent."),
    VerdictRule("not_kept", "value_reverted", "stop", lambda e: e.value == "reverted" and not e.navigated,
        "The control is empty or as it was before.", "The same value will be dropped again."),
    VerdictRule("not_kept", "value_rewritten", "stop", lambda e: e.value == "rewritten" and not e.navigated,
        "The control holds something else.", "Decide whether the actual value will do."),
    VerdictRule("navigated", "page_alerted", "confirm", lambda e: e.navigated and e.alerted,
        "The form was sent, and the new document reports an error or a warning.", "Read messages; earlier uids are stale."),
    VerdictRule("navigated", "document_replaced", "inspect", lambda e: e.navigated,
        "A new document loaded, and earlier uids are stale."),
    VerdictRule("changed", "page_closed", "inspect", lambda e: e.closed,
        "The page closed itself.", "Go on in the page that opened it; tabs lists them."),
    VerdictRule("unknown", "read_failed", "inspect", lambda e: e.unreadable == "read_failed",
        "The input may have reached the page, which could not be read afterwards.", _NO_REPEAT),
    VerdictRule("unknown", "identity_unreadable", "inspect", lambda e: e.unreadable == "identity_unreadable",
        "The control was replaced or removed, so its value could not be read back.", _NO_REPEAT),
    VerdictRule("unknown", "no_baseline", "inspect", lambda e: e.unreadable == "no_baseline",
        "There is no earlier state of the page to compare with.", _NO_REPEAT),
    VerdictRule("no_effect", "form_invalid", "stop", lambda e: e.submit_stopped,
        "The browser's validation stopped the submit.", "Correct the fields under invalid."),
    VerdictRule("changed", "request_failed", "confirm",
        lambda e: any(request_failed(r, e.page_url) for r in e.requests) or (e.download and e.download.failed),
        "A request that the action made failed.", "Whatever the page shows, it may not have been saved."),
    VerdictRule("changed", "page_threw", "confirm",
        lambda e: e.errors and (e.has_effect or e.restyled or e.requests or e.storage_written),
        "Something changed, and the page's code threw.", "Its work may be half done."),
    VerdictRule("changed", "page_alerted", "confirm", lambda e: e.alerted,
        "The page showed an error, a warning or an alert.", "Read messages before going on."),
    VerdictRule("changed", "page_asked", "confirm", lambda e: e.question,
        "The page asks a question first, so the action may not have taken effect.", "Answer with one of its buttons."),
    VerdictRule("unknown", "tracker_failed", "inspect", lambda e: e.tracker_failed,
        "The action's work could not be followed, so a request or an error may have been missed.", _NO_REPEAT),
    VerdictRule("changed", "still_working", "confirm",
        lambda e: e.overdue and e.has_effect and not e.expectation_met,
        "The page changed, but the action's work has not ended.", "Wait for the outcome; do not repeat it."),
    VerdictRule("unknown", "still_working", "inspect",
        lambda e: _work_outstanding(e) and not e.has_effect and not e.expectation_met,
        "Nothing has changed yet, and the action's work has not ended.", "Wait; do not repeat it."),
    VerdictRule("changed", "values_lost", "confirm", lambda e: e.values_lost,
        "A field that held a value is now empty.", "Check whether it was sent or dropped."),
    VerdictRule("changed", "opened_page", "inspect", lambda e: e.opened,
        "A tab or popup opened.", "Use its name as page."),
    VerdictRule("changed", "download_started", "proceed", lambda e: e.download,
        "A download began."),
    VerdictRule("changed", "value_formatted", "proceed", lambda e: e.value == "kept" and e.value_formatted,
        "The control holds the value, in a format of its own."),
    VerdictRule("changed", "value_taken", "proceed", lambda e: e.value_taken,
        "Leaving the field added its text to the page as an item, and emptied it."),
    VerdictRule("changed", "tree_delta", "proceed", lambda e: e.edits,
        "Content was added, removed or changed."),
    VerdictRule("changed", "nodes_moved", "proceed", lambda e: e.moves,
        "Content changed places."),
    VerdictRule("changed", "value_kept", "proceed", lambda e: e.value == "kept",
        "The control holds the value."),
    VerdictRule("changed", "keys_consumed", "proceed", lambda e: e.keys_consumed,
        "A terminal or a code editor took the keys."),
    VerdictRule("changed", "transient_change", "proceed", lambda e: e.transient or e.messages,
        "A message came and went, or was shown again."),
    VerdictRule("changed", "url_changed", "proceed", lambda e: e.url_changed,
        "The URL changed within the same document."),
    VerdictRule("changed", "scrolled", "proceed", lambda e: e.scrolled,
        "The page or a pane scrolled."),
    VerdictRule("changed", "pixels_changed", "proceed", lambda e: e.pixels_changed,
        "A canvas that was still has been redrawn."),
    VerdictRule("changed", "copied", "proceed", lambda e: e.copied,
        "Something was copied to the clipboard."),
    VerdictRule("changed", "expectation_held", "proceed", lambda e: e.expectation_met,
        "What the caller expected has come true."),
    VerdictRule("changed", "request_sent", "confirm",
        lambda e: e.requests or any(work.kind == "socket" and work.url for work in e.pending),
        "A request went out, but nothing on the page changed.", _NO_REPEAT),
    VerdictRule("changed", "storage_written", "proceed", lambda e: e.storage_written,
        "The page changed a value in its storage."),
    VerdictRule("changed", "dialog_answered", "confirm", lambda e: e.dialogs,
        "A dialog was answered, but nothing on the page changed."),
    VerdictRule("changed", "formatting_changed", "proceed", lambda e: e.formatting_changed,
        "A format, such as bold, was switched on or off for the next text."),
    VerdictRule("changed", "selection_changed", "proceed", lambda e: e.selection_changed,
        "A row or some text was selected, or the caret moved."),
    VerdictRule("changed", "style_only", "confirm", lambda e: e.restyled,
        "Markup or style changed, but nothing that can be read.", "A screenshot may show it."),
    VerdictRule("unknown", "unattributed_change", "inspect", lambda e: e.unattributed,
        "Something changed that the action may not have caused.", _NO_REPEAT),
    VerdictRule("changed", "focus_only", "proceed", lambda e: e.focus_moved,
        "Focus moved."),
    VerdictRule("no_effect", "delivered_no_change", "confirm",
        lambda e: (e.delivery == "target_hit" or e.delivery_proven) and e.observed_ms >= QUIET_MS,
        "The input arrived and nothing changed.", "Check that this is the right control."),
    VerdictRule("unchanged", "identical_tree", "confirm", lambda e: True,
        "Nothing changed, and it is not proven that the input arrived."),
)
# fmt: on


def classify(evidence: Evidence) -> VerdictRule:
    return next(rule for rule in RULES if rule.matches(evidence))
