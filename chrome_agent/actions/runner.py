"""The one path of every action: prepare, arm, dispatch, settle, read the page, collect evidence, classify."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from chrome_agent.actions import late
from chrome_agent.actions.action import Action
from chrome_agent.actions.arm import arm, warm_up
from chrome_agent.actions.collect import collect_evidence
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.new_document import read_new_document
from chrome_agent.actions.page_changes import read_page_changes
from chrome_agent.actions.report_builder import build_report
from chrome_agent.actions.settle import wait_for_work
from chrome_agent.actions.unfinished import UnfinishedAction, UnfinishedActions
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import ReadsWithStatus
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.expectation import Expectation
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.snapshot.diff import ActionEffect
from chrome_agent.verdict.report import ActionReport
from chrome_agent.verdict.rules import classify

log = logging.getLogger(__name__)

# Reasons that say nothing readable changed. Before one is given, the page is watched longer and read in full.
_NOTHING_SEEN = frozenset(
    (
        "copied",
        "request_sent",
        "storage_written",
        "dialog_answered",
        "style_only",
        "unattributed_change",
        "delivered_no_change",
        "identical_tree",
    )
)
# Reasons after which there is no point in waiting for what the caller expects.
_NOTHING_WILL_FOLLOW = frozenset(
    ("modal_dialog", "hit_test_receiver", "value_reverted", "form_invalid", "page_closed")
)
# A call can fail because its document is going, a moment before the navigation is announced.
_NAVIGATION_NOTICE_S = 0.5


async def perform(page_context: PageCommandContext, gesture: Gesture) -> ActionReport:
    """Raises `intercepted` when the input was held back under `guard` or `refuse`."""
    report = await run_action(page_context, gesture)
    if report.verdict == "intercepted" and not report.dispatched:
        page_context.input_sent = False
        raise Failure(
            "intercepted",
            "Another element covers the target, so the page got no input.",
            "Get it out of the way (see intercepted_by), then act again.",
            **msgspec.to_builtins(report),
        )
    return report


async def run_action(page_context: PageCommandContext, gesture: Gesture) -> ActionReport:
    action = Action(page_context, await page_context.page.frames.main.document())
    if action.verdicts_on:
        with _step("warm up"):
            await warm_up(action)
    with _step("prepare"):
        sending = await gesture.prepare(action)
    if page_context.late_review_deferred:
        await late.review(page_context)
    if gesture.element:
        action.element, action.document = gesture.element, gesture.element.document
    try:
        if page_context.before_input:
            await page_context.before_input(gesture.element)
        if sending and action.verdicts_on:
            with _step("arm"):
                await arm(action, gesture)
        if top := action.page.frames.main.current_document:
            page_context.snapshot_before = page_context.snapshot_before or top.snapshot.root
        if gesture.element:
            action.control = action.document.control(gesture.element.node)
        if page_context.expectation:
            await page_context.expectation.finish_check_before()
        if sending:
            action.remember_documents()
            action.page_url, action.started = action.document.frame.url, time.monotonic()
            await _dispatch_and_observe(action, gesture, sender=gesture)
    except BaseException:
        action.stop_watching()
        raise
    finally:
        gesture.dispose()
    return _conclude(action, gesture)


async def resume(action: Action, gesture: Gesture, answer: Gesture) -> ActionReport:
    """Go on with an action that a dialog interrupted. `answer` closes the dialog."""
    action.interruption, action.dialogs = None, []
    try:
        await _dispatch_and_observe(action, gesture, sender=answer)
    except BaseException:
        action.stop_watching()
        raise
    report = _conclude(action, gesture)
    report.message = answer.message_prefix
    return report


async def _dispatch_and_observe(action: Action, gesture: Gesture, *, sender: Gesture) -> None:
    page = action.page
    action.page_context.input_sent = action.input.dispatched = True
    try:
        try:
            with _step("dispatch"):
                await sender.dispatch(action)
        except (DocumentGone, CdpError):
            # The input itself may be what took the document away.
            if not await _document_is_going(action):
                raise
        action.last_input = time.monotonic()
        await _observe(action, gesture)
        if expectation := action.page_context.expectation:
            await _observe_until_expected(action, gesture, expectation)
    except (Failure, CdpError) as error:
        if page.dialogs.open:
            action.interruption = "dialog_open"
        elif page.closed and not page.session.connection.closed:
            action.interruption = "closed"
        elif isinstance(error, DocumentGone | CdpError):
            action.interruption = "read_failed"
        else:
            raise


async def _observe_until_expected(action: Action, gesture: Gesture, expectation: Expectation) -> None:
    page_context, in_time = action.page_context, True
    while True:
        evidence = collect_evidence(action)
        said = (*evidence.transient, *(message.text for message in evidence.messages))
        last = None if action.navigated else action.last_drained
        held = await expectation.check(page_context.frame, said, last.get("text") if last else None)
        action.expectation_met = expectation.came_true
        if held or not in_time or classify(evidence).reason in _NOTHING_WILL_FOLLOW:
            return
        with _step("wait for what is expected"):
            in_time = await expectation.wait(page_context.frame, page_context.deadline)
        await _observe(action, gesture)


async def _observe(action: Action, gesture: Gesture) -> None:
    thorough = False
    # A value may be dropped by a timer, so a fill is waited for in full.
    until = None if gesture.intent == "set_value" else action.page_context.expectation
    while True:
        try:
            if action.verdicts_on:
                with _step("settle"):
                    action.work = await wait_for_work(
                        action,
                        thorough=thorough,
                        drain=None if thorough else _reads_with_status(action, gesture),
                        until=until,
                    )
            else:
                await action.page.wait_until(lambda: not action.navigating, action.page_context.deadline + 1)
            action.stop_clock()
            if action.document_replaced:
                with _step("load the new document"):
                    return await read_new_document(action)
            if not action.verdicts_on:
                return None
            with _step("read the page"):
                changes = action.changes = await read_page_changes(action, gesture, full_read=thorough)
            if not action.document.gone:
                with _step("read back"):
                    action.read_back = await gesture.read_back(action)
                if gesture.fires_input_event and not (changes.saw_input or action.document.scripts_disabled):
                    action.input.event_missing = True
        except DocumentGone:
            if not await _document_is_going(action):
                raise
            continue
        if action.navigating or action.document_replaced:
            continue
        action.take_dialogs()
        if thorough or classify(collect_evidence(action)).reason not in _NOTHING_SEEN:
            return None
        thorough = True


def _reads_with_status(action: Action, gesture: Gesture) -> ReadsWithStatus:
    reads = ReadsWithStatus()
    if gesture.reads_field_state and gesture.element and gesture.element.document is action.document:
        reads["field"] = gesture.element.handle
    expectation = action.page_context.expectation
    if expectation and (words := expectation.words_to_seek(action.page_context.frame)):
        reads["words"] = words
    return reads


async def _document_is_going(action: Action) -> bool:
    return await action.page.wait_until(
        lambda: action.navigating or action.document_replaced or action.document.frame.detached,
        time.monotonic() + _NAVIGATION_NOTICE_S,
    )


@contextmanager
def _step(name: str) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        log.debug("  %s: %.1f ms", name, (time.monotonic() - started) * 1000)


def _conclude(action: Action, gesture: Gesture) -> ActionReport:
    action.take_dialogs()
    evidence = collect_evidence(action)
    rule = classify(evidence)
    log.debug("  verdict: %s (%s)", rule.verdict, rule.reason)
    if action.after:
        credited = action.changes.credited if action.changes and not action.navigated else ()
        action.page_context.effect = ActionEffect(action.before, action.after, credited, action.navigated)
    unfinished = UnfinishedAction(action, gesture, rule)
    taken_from = gesture.element.uid if evidence.value_taken and gesture.element else None
    action.page.feature(UnfinishedActions).emptied_by_commit = taken_from
    if evidence.dialog_open:
        action.page.feature(UnfinishedActions).suspended = unfinished
    else:
        action.answered_at = time.monotonic()
        late.watch_if_unfinished(unfinished)
    report = build_report(action, gesture, evidence, rule)
    unfinished.said += [*evidence.requests, *report.errors, *report.alerts, *report.messages]
    return report
