"""Reading the page after an action, to find what changed and which of it the action caused."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from chrome_agent.actions import requests
from chrome_agent.actions.action import Action
from chrome_agent.actions.cleared_fields import was_given_up
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import PageChanges
from chrome_agent.actions.page_answer import read_messages, read_question, with_invalid_fields
from chrome_agent.page.frame import Document
from chrome_agent.page.reading import guarded, read
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.ax_tree import DEFERRED_ROLE
from chrome_agent.snapshot.builder import with_opened_stretches
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.diff import diff
from chrome_agent.snapshot.node import SnapshotNode
from chrome_agent.verdict.attribution import FOREIGN, PROBABLY, AttributedChanges, attribute_changes
from chrome_agent.verdict.evidence import InvalidField, LostValue, RequestInfo
from chrome_agent.verdict.report import FocusChange

if TYPE_CHECKING:
    from chrome_agent.injected import results

    Findings = list[tuple[Document, results.WatchFindings]]

_MAX_TEXT = 300
_BROWSING_ROLES = ("tab", "treeitem", "DisclosureTriangle", "row")
_MAX_LISTED = 20


async def read_page_changes(
    action: Action, gesture: Gesture, *, full_read: bool = False, late: bool = False, partial: bool = True
) -> PageChanges:
    """Sets `action.after`. With `late` other commands may have run, so only marked changes are the action's."""
    action.after, findings = await _read_snapshot_and_findings(action, gesture, full_read, late, partial)
    for _, found in findings:
        action.page.secrets.add(found["secrets"])
    sent = await requests.all_requests(
        action,
        [each for _, found in findings for each in found["requests"]],
        asked_worker=any(found["asked_worker"] for _, found in findings),
    )
    changes = _from_findings(action, gesture, findings, sent)
    action.before = action.before and with_opened_stretches(action.before)
    if action.before is None:
        return changes
    difference = diff(action.before, action.after)
    if partial and any(change.node.role == DEFERRED_ROLE for change in difference.changes):
        # A stretch that has not been read was moved as a whole.
        return await read_page_changes(action, gesture, late=late, partial=False)
    attributed = AttributedChanges(difference.changes, [], [])
    if difference.changes:
        distrust_unknown = requests.earlier_script_arrived(action)
        if distrust_unknown or late or any(found["mixed"] for _, found in findings):
            attributed = attribute_changes(
                difference.changes, *await _ranks(action, distrust_unknown), FOREIGN if late else PROBABLY
            )
    changes = replace(
        changes,
        compared=True,
        credited=tuple(attributed.credited),
        foreign=tuple(attributed.foreign),
        total=len(difference.changes),
        rebuilt=difference.replaced,
    )
    emptied = [
        (doc, each, was_given_up(action, changes, each))
        for doc, found in findings
        for each in found["lost"][:_MAX_LISTED]
    ]
    return replace(
        changes,
        values_lost=tuple(_lost(doc, each) for doc, each, given_up in emptied if not given_up),
        values_cleared=tuple(doc.control(each["node"]) for doc, each, given_up in emptied if given_up),
    )


async def _read_snapshot_and_findings(
    action: Action, gesture: Gesture, full_read: bool, late: bool, partial: bool
) -> "tuple[SnapshotNode, Findings]":
    """Findings must be asked for after the snapshot, so that whatever changed during the read is marked.

    They are sent right after the read's first batch of calls. Most reads need no second batch, and then
    the findings cost no round trip of their own. Otherwise they are asked for again. Where the probe read
    the page by itself, they came with its last status.
    """
    main = action.page.frames.main
    document = await main.document()
    mirror = document.mirror
    calls: list[tuple[Document, Awaitable[results.WatchFindings | None]]] = []
    asked_in_round = None

    def ask() -> None:
        nonlocal calls, asked_in_round
        if not late:
            gesture.enqueue_read_back()
        calls = [(each, each.probe.watch_findings(id)) for each, id in action.watches()]
        asked_in_round = mirror.rounds

    drained, action.work = action.work.drained, replace(action.work, drained=None)
    action.last_drained = None
    snapshot = await read(
        main,
        full_read=full_read,
        partial=partial,
        drained=drained,
        after_first_batch=None if main.children else ask,
    )
    if drained and "findings" in drained and not main.children and document.probe_tree.is_at(drained["tree"]):
        action.last_drained = drained
        return snapshot, [(document, found) for found in [drained["findings"]] if found]
    if asked_in_round != mirror.rounds:
        ask()
    answers = await asyncio.gather(*(guarded(document.frame, call) for document, call in calls))
    return snapshot, [(document, found) for (document, _), found in zip(calls, answers, strict=True) if found]


async def _ranks(action: Action, distrust_unknown: bool) -> tuple[dict[str, int], dict[str, int]]:
    """Direct and inherited ranks, by uid. With `distrust_unknown`, a change of unknown cause counts as foreign."""
    direct: dict[str, int] = {}
    inherited: dict[str, int] = {}
    for document, id in action.watches():
        if marks := await guarded(document.frame, document.probe.change_ranks(id)):
            for ranks, marked in ((direct, marks["direct"]), (inherited, marks["inherited"])):
                for node, rank in marked:
                    ranks[document.uids.uid(node)] = (
                        FOREIGN if distrust_unknown and rank == PROBABLY else rank
                    )
    return direct, inherited


def _from_findings(
    action: Action, gesture: Gesture, findings: "Findings", sent: tuple[RequestInfo, ...]
) -> PageChanges:
    def clean(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(truncate(action.page.secrets.scrub(text), _MAX_TEXT) for text in texts))

    stopped = tuple(_invalid(doc, each) for doc, found in findings for each in found["invalid"])[:_MAX_LISTED]
    marked = tuple(_invalid(doc, each) for doc, found in findings for each in found["marked_invalid"])[
        :_MAX_LISTED
    ]
    new_urls = {document: found["url"] for document, found in findings if found["url"]}
    url = next((url for document, url in new_urls.items() if not document.frame.parent), None)
    focus, focus_moved = _focus_change(action, gesture, findings)
    wrote = any(each.method != "GET" for each in sent)
    browsing = gesture.intent == "look" or (
        action.control is not None and action.control.role in _BROWSING_ROLES
    )
    judged = [
        each
        for document, found in findings
        for each in read_messages(document, found, gesture, wrote=wrote, browsing=browsing)
    ]
    messages = with_invalid_fields(judged, marked)
    answers = {document: found["answer"] for document, found in findings if found["answer"]}
    alerts = clean(text for _, found in findings for text in found["alerts"])
    return PageChanges(
        compared=False,
        saw_input=any(found["heard"] for _, found in findings),
        restyled=any(found["restyled"] for _, found in findings),
        selection_changed=any(found["selection_changed"] for _, found in findings)
        and gesture.intent != "look",
        # An editor with a model of its own shows a format that is switched on only in its toolbar.
        formatting_changed=any(
            found["formats_changed"] or (found["in_editor"] and found["restyled"] and gesture.toggles_format)
            for _, found in findings
        ),
        scrolled=any(found["scrolled"] for _, found in findings),
        copied=any(found["copied"] for _, found in findings),
        storage_written=any(found["stored"] for _, found in findings),
        tracker_failed=any(document.tracked and not found["followed"] for document, found in findings),
        url_changed=url is not None or action.document in new_urls,
        url=url,
        focus=focus,
        focus_moved=focus_moved,
        requests=sent,
        errors=clean(text for _, found in findings for text in found["errors"]),
        # An alert that gave no message only narrated a widget.
        alerts=(alerts if messages else ())
        or tuple(f"{each.name}: {each.message or 'invalid'}" for each in marked),
        messages=messages,
        question=next(
            filter(None, (read_question(action, gesture, *each) for each in answers.items())), None
        ),
        answered=any(answer["answered"] for answer in answers.values()),
        shows_progress=any(answer["shows_progress"] for answer in answers.values()),
        transient=clean(text for _, found in findings for text in found["transient"]),
        invalid=stopped or marked,
        submit_stopped=bool(stopped),
    )


def _focus_change(action: Action, gesture: Gesture, findings: "Findings") -> tuple[FocusChange | None, bool]:
    """The move of focus in the target's document, or else in any; and whether it counts as an effect."""
    moves = {document: found["focus"] for document, found in findings if found["focus"]}
    if not moves:
        return None, False
    document = action.document if action.document in moves else next(iter(moves))
    moved = moves[document]
    was, now = (document.uids.uid(node) if node else None for node in (moved["from"], moved["to"]))
    # We focus the target of keys ourselves, so that move is no effect.
    focused_by_gesture = gesture.element is not None and gesture.element.uid == now
    counts = (
        not focused_by_gesture if gesture.sends_keys else gesture.focus_counts_as_effect and moved["editable"]
    )
    return FocusChange(from_=was, to=now), counts


def _invalid(document: Document, field: "results.FieldMessage") -> InvalidField:
    control = document.control(field["node"])
    return InvalidField(uid=control.uid, name=control.name, message=field["message"])


def _lost(document: Document, field: "results.ClearedField") -> LostValue:
    control = document.control(field["node"])
    was = REDACTED if field["secret"] else truncate(document.tab.secrets.scrub(field["was"]), _MAX_TEXT)
    return LostValue(uid=control.uid, role=control.role, name=control.name, was=was)
