"""Reading the page back after an action, into its evidence."""

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from chrome_agent.actions import requests
from chrome_agent.page.frame import Document
from chrome_agent.page.reading import guarded, read
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.delta import count, cut
from chrome_agent.snapshot.diff import diff
from chrome_agent.types import Json
from chrome_agent.urls import without_query
from chrome_agent.verdict.attribution import FOREIGN, PROBABLY, AttributedChanges, blame
from chrome_agent.verdict.evidence import InvalidField, LostValue, RequestInfo
from chrome_agent.verdict.report import FocusChange

if TYPE_CHECKING:
    from chrome_agent.actions.action import Action

_TEXT_LIMIT = 300
_LISTED = 20

Asked = list[tuple[Document, Awaitable[Json]]]


async def gather(
    action: "Action",
    *,
    everything: bool = False,
    drained: Json | None = None,
    unmarked: int = PROBABLY,
    reading_back: bool = False,
) -> None:
    page, evidence = action.page, action.evidence

    def ask() -> Asked:
        if reading_back:
            action.gesture.enqueue_read_back()
        return [(document, document.call("findings", id)) for document, id in action.watches()]

    # Findings come after the read, so that whatever changed during it has its mark. Written behind a read
    # that turns out to take one round, they are after it and cost no trip of their own.
    mirror = (await page.frames.main.document()).mirror
    asked: Asked = []
    asked_in_round = None

    def ask_behind() -> None:
        nonlocal asked, asked_in_round
        asked, asked_in_round = ask(), mirror.rounds

    behind = None if page.frames.children(page.frames.main) else ask_behind
    action.after = await read(page.frames.main, everything=everything, drained=drained, behind=behind)
    if asked_in_round != mirror.rounds:
        asked = ask()
    answers = await asyncio.gather(*(guarded(document.frame, answer) for document, answer in asked))
    found = [(document, answer) for (document, _), answer in zip(asked, answers, strict=True) if answer]
    for _, answer in found:
        page.secrets.add(answer["secrets"])
    _merge(action, found)
    if action.before is None:
        evidence.unreadable = "no_baseline"
        return
    difference = diff(action.before, action.after)
    blamed = AttributedChanges(difference.changes, [], [])
    if difference.changes:
        doubted = requests.earlier_script_arrived(action)
        if doubted or unmarked < PROBABLY or any(answer["mixed"] for _, answer in found):
            blamed = blame(difference.changes, *await _marks(action, doubted), unmarked)
    evidence.moves = sum(change.kind == "moved" for change in blamed.credited)
    evidence.edits = len(blamed.credited) - evidence.moves
    evidence.unattributed = len(blamed.foreign)
    # Another's change is shown only where it is all there is to show.
    action.shown = blamed.credited or ([] if evidence.effect else blamed.foreign)
    evidence.background = len(difference.changes) - len(action.shown)
    action.counts = count(action.shown, action.after, difference.replaced)


async def _marks(action: "Action", doubted: bool) -> tuple[dict[str, int], dict[str, int]]:
    """Ranks by uid, direct and inherited. `doubted`: what came by an unwatched road may well be another's."""
    direct: dict[str, int] = {}
    inherited: dict[str, int] = {}
    for document, id in action.watches():
        if marks := await guarded(document.frame, document.call("blame", id)):
            for ranks, key in ((direct, "direct"), (inherited, "inherited")):
                for node, rank in marks[key]:
                    ranks[document.uids.uid(node)] = FOREIGN if doubted and rank == PROBABLY else rank
    return direct, inherited


def _merge(action: "Action", found: list[tuple[Document, Json]]) -> None:
    evidence, scrub = action.evidence, action.page.secrets.scrub

    def texts(key: str) -> list[str]:
        return list(
            dict.fromkeys(cut(scrub(text), _TEXT_LIMIT) for _, answer in found for text in answer[key])
        )

    def invalid(key: str) -> list[InvalidField]:
        fields = [
            (doc.control(each["node"]), each["message"]) for doc, answer in found for each in answer[key]
        ]
        return [InvalidField(uid=field.uid, name=field.name, message=message) for field, message in fields][
            :_LISTED
        ]

    evidence.errors, evidence.transient = texts("errors"), texts("transient")
    stopped, marked = invalid("invalid"), invalid("marked_invalid")
    evidence.submit_stopped = bool(stopped)
    evidence.invalid = stopped or marked
    evidence.alerts = texts("alerts") or [f"{each.name}: {each.message or 'invalid'}" for each in marked]
    evidence.restyled = any(answer["restyled"] for _, answer in found)
    evidence.scrolled = any(answer["scrolled"] for _, answer in found)
    evidence.requests = [
        RequestInfo(**{**request, "url": without_query(request["url"])})
        for _, answer in found
        for request in answer["requests"]
    ]
    if not action.document.tracked:
        evidence.requests = requests.in_window(action)
    requests.add_hidden_statuses(action)
    evidence.requests += requests.submissions(action)
    evidence.values_lost = [_lost(doc, each) for doc, answer in found for each in answer["lost"]][:_LISTED]
    action.heard = any(answer["heard"] for _, answer in found)

    for document, answer in found:
        if answer["url"] and (document is action.document or not document.frame.parent):
            evidence.url_changed = True
            action.url = action.url if document.frame.parent else answer["url"]
        if (moved := answer["focus"]) and (document is action.document or not action.focus):
            was, now = (node and document.uids.uid(node) for node in (moved["from"], moved["to"]))
            action.focus = FocusChange(from_=was, to=now)
            gesture = action.gesture
            # Focusing the target of keys is our own doing.
            ours = gesture.element is not None and gesture.element.uid == now
            evidence.focus_moved = (
                not ours if gesture.sends_keys else gesture.focus_counts_as_effect and moved["editable"]
            )


def _lost(document: Document, field: Json) -> LostValue:
    control = document.control(field["node"])
    was = REDACTED if field["secret"] else cut(document.page.secrets.scrub(field["was"]), _TEXT_LIMIT)
    return LostValue(uid=control.uid, role=control.role, name=control.name, was=was)
