"""The `assert` command, which checks one fact about the page."""

import time
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta

from chrome_agent.commands.base.common import TargetRequest
from chrome_agent.commands.base.context import CommandContext
from chrome_agent.commands.base.declaration import CliSpec, command
from chrome_agent.commands.base.patterns import regex_matcher
from chrome_agent.errors import Failure
from chrome_agent.macros.cause import nearest_line
from chrome_agent.page import reading, targets
from chrome_agent.page.frame import Element
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.secrets.redaction import REDACTED
from chrome_agent.snapshot.delta import truncate
from chrome_agent.snapshot.name_matching import Purpose
from chrome_agent.types import Json, ReplyModel

if TYPE_CHECKING:
    from chrome_agent.injected.results import FieldState

# A text that is at most this much longer than what was expected can be compared by eye.
_READABLE_CHARS = 120
AssertionKind = Literal["value", "text", "url", "state", "exists"]
_TEXT_COMPARATORS = ("equals", "contains", "matches")
_STATE_COMPARATORS = ("checked", "unchecked", "enabled", "disabled", "visible", "selected")
_COMPARATORS = {
    "value": _TEXT_COMPARATORS,
    "text": _TEXT_COMPARATORS,
    "url": _TEXT_COMPARATORS,
    "state": _STATE_COMPARATORS,
    "exists": ("count", "min"),
}
_MAX_ACTUAL_CHARS = 500


class AssertRequest(TargetRequest, frozen=True, kw_only=True):
    """Check one fact about the page; `ok` says whether it held.

    value, text and url take equals, contains or matches. state takes one of its six flags. exists takes
    count or min, or neither for at least one.
    """

    what: Annotated[AssertionKind, Meta(description="What to check.")]
    equals: Annotated[str, Meta(description="It is exactly this.")] | None = None
    contains: Annotated[str, Meta(description="It contains this.")] | None = None
    matches: Annotated[str, Meta(description="This regular expression is found in it.")] | None = None
    checked: Annotated[bool, Meta(description="The target is checked.")] | None = None
    unchecked: Annotated[bool, Meta(description="The target is not checked.")] | None = None
    enabled: Annotated[bool, Meta(description="The target is enabled.")] | None = None
    disabled: Annotated[bool, Meta(description="The target is disabled.")] | None = None
    visible: (
        Annotated[bool, Meta(description="The target is shown: not hidden, transparent or clipped away.")]
        | None
    ) = None
    selected: (
        Annotated[bool | str, Meta(description="The target is selected, or has this option chosen.")] | None
    ) = None
    count: Annotated[int, Meta(ge=0, description="Exactly this many match.")] | None = None
    min: Annotated[int, Meta(ge=0, description="At least this many match.")] | None = None
    within: Annotated[float, Meta(ge=0, le=86_400, description="Keep trying for this many seconds.")] = 0

    def check(self) -> None:
        comparator, expected = self.comparison()
        if self.what in ("value", "state", "exists"):
            targets.require_target(self)
        elif targets.is_specified(self) and self.what == "url":
            raise Failure("bad_request", "assert url takes no target.", "Leave the target out.")
        if comparator == "matches":
            regex_matcher(expected)

    def comparison(self) -> tuple[str, Any]:
        comparators = [
            name
            for name in (*_TEXT_COMPARATORS, *_STATE_COMPARATORS, "count", "min")
            if getattr(self, name) is not None
        ]
        allowed = _COMPARATORS[self.what]
        if not comparators and self.what == "exists":
            return "min", 1
        if len(comparators) != 1 or comparators[0] not in allowed:
            raise Failure(
                "bad_request",
                f"assert {self.what} was given {' and '.join(comparators) or 'nothing to compare with'}.",
                f"Give exactly one of {', '.join(allowed)}.",
            )
        return comparators[0], getattr(self, comparators[0])


class Assertion(ReplyModel):
    kind: AssertionKind
    comparator: str
    expected: Any
    actual: Any
    held: bool
    nearest: (
        Annotated[
            str, Meta(description="Of a long text that lacks what was expected, the line most like it.")
        ]
        | None
    ) = None


class AssertReply(ReplyModel):
    assertion: Assertion


def _show(reply: Json, _: Json) -> str:
    return "held: {kind} {comparator} {expected!r}".format(**reply["assertion"])


@command(
    "assert",
    CliSpec('assert text --contains "Order placed" --within 5', ("what",), show=_show),
    group="Check",
    repeatable=True,
)
async def assert_(request: AssertRequest, context: CommandContext) -> AssertReply:
    deadline = time.monotonic() + request.within
    first_try = True
    while True:
        last_try = time.monotonic() >= deadline
        try:
            if targets.is_by_words(request) and (first_try or last_try):
                await _draw_target(request, context)
            assertion = await _evaluate_assertion(request, context, explain=last_try)
            if assertion.held:
                return AssertReply(assertion=assertion)
            if last_try:
                found = (
                    f"nothing nearer than {assertion.nearest!r}"
                    if assertion.nearest
                    else repr(assertion.actual)
                )
                raise Failure(
                    "assertion_failed",
                    f"Expected {assertion.kind} {assertion.comparator} {assertion.expected!r}; found {found}.",
                    "Run inspect to see the page. If it is still loading, add within.",
                    assertion=msgspec.to_builtins(assertion),
                )
        except Failure as failure:
            if last_try or not (failure.code == "not_found" or isinstance(failure, DocumentGone)):
                await targets.add_candidates(failure, context.page_context.frame, request)
                raise
        first_try = False
        await context.page.wait_for_event(0.05)


async def _draw_target(request: AssertRequest, context: CommandContext) -> None:
    """Scroll to a target in a virtual list. The assertion itself reports one that is missing or ambiguous."""
    try:
        await targets.resolve_with_scrolling(context.page_context, request, _purpose(request))
    except Failure as failure:
        if failure.code not in ("not_found", "ambiguous", "stale"):
            raise


async def _evaluate_assertion(request: AssertRequest, context: CommandContext, *, explain: bool) -> Assertion:
    comparator, expected = request.comparison()

    def outcome(actual: Any, held: bool) -> Assertion:
        return Assertion(
            kind=request.what, comparator=comparator, expected=expected, actual=actual, held=held
        )

    if request.what == "exists":
        found = await targets.count(context.page_context.frame, request)
        return outcome(found, found == expected if comparator == "count" else found >= expected)
    if request.what == "state":
        state = await _read_field_state(request, context)
        actual = _actual_state(state, comparator, expected)
        if state["secret"] and isinstance(actual, list):
            held, expected = expected in actual, REDACTED
            return outcome([REDACTED], held)
        return outcome(actual, expected in actual if isinstance(actual, list) else actual == expected)

    scrub, frame = context.page.secrets.scrub, context.page_context.frame
    if request.what == "value":
        state = await _read_field_state(request, context)
        if state["secret"]:
            if comparator != "equals":
                raise Failure("bad_request", "A secret value can only be compared whole.", "Use equals.")
            held, expected = state["value"] == expected, REDACTED
            return outcome(state["value"] and REDACTED, held)
        text = scrub(state["value"])
    elif request.what == "url":
        text = scrub((await (await frame.document()).probe.location())["url"])
    elif request.target:
        rendered = await (await targets.resolve(frame, request)).probe.text(viewport_only=False)
        context.page.secrets.add(rendered["secrets"])
        text = scrub(rendered["text"])
    else:
        text = await reading.text(frame)

    if comparator == "matches":
        return outcome(truncate(text, _MAX_ACTUAL_CHARS), regex_matcher(expected)(text))
    lines = text
    # Collapse whitespace in text, since line breaks and gaps depend on the layout.
    text, expected_text = (
        " ".join(each.split()) if request.what == "text" else each for each in (text, expected)
    )
    held = text == expected_text if comparator == "equals" else expected_text in text
    start = max(0, text.find(expected_text) - 40) if len(text) > _MAX_ACTUAL_CHARS else 0
    assertion = outcome(
        "…" * bool(start) + truncate(text[start:], len(expected_text) + 80 if start else _MAX_ACTUAL_CHARS),
        held,
    )
    is_missing_from_page = request.what == "text" and comparator == "contains" and not held
    if explain and is_missing_from_page and len(text) > len(expected_text) + _READABLE_CHARS:
        assertion.nearest = nearest_line(expected_text, lines)
    return assertion


def _purpose(request: AssertRequest) -> Purpose:
    if request.checked is not None or request.unchecked is not None:
        return "check"
    return "set" if request.what == "value" or isinstance(request.selected, str) else "read"


async def _read_field_state(request: AssertRequest, context: CommandContext) -> "FieldState":
    element = await targets.resolve(context.page_context.frame, request, _purpose(request))
    if request.what == "value" or request.checked is not None or request.unchecked is not None:
        field = await element.probe.field()
        if request.what == "value" and field["kind"] == "other" and not field["valued"]:
            raise Failure("not_actionable", f"A {field['what']} has no value.", "Use assert text.")
        element = element.document.element(field)
    state = await element.probe.state()
    if state is None:
        raise DocumentGone
    if request.visible is not None:
        state["visible"] = state["visible"] and await _is_painted(element)
    return state


async def _is_painted(element: Element) -> bool:
    """Whether it can be seen, and so can every frame around it."""
    frame = element.document.frame
    if not await element.probe.is_painted():
        return False
    if frame.parent is None:
        return True
    owner = await (await frame.parent.document()).element_for_node(await frame.owner_node())
    return owner is not None and await _is_painted(owner)


def _actual_state(state: "FieldState", comparator: str, expected: bool | str) -> Any:
    if comparator in ("checked", "unchecked"):
        if state["checked"] is None:
            raise Failure(
                "not_actionable", "The target cannot be checked.", "Aim at a checkbox, radio or switch."
            )
        return "mixed" if state["checked"] == "mixed" else state["checked"] == (comparator == "checked")
    if isinstance(expected, str):
        return list(dict.fromkeys(state["labels"] + state["values"]))
    return not state["disabled"] if comparator == "enabled" else cast(Json, state)[comparator]
