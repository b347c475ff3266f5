"""Finishing with a filled field as a person would, since many pages take a value only then."""

import time
from typing import TYPE_CHECKING, Literal

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.settle import settle_step
from chrome_agent.page.frame import Element

if TYPE_CHECKING:
    from chrome_agent.injected import results

Commit = Literal["auto", "none", "blur", "enter", "tab"]

# Calendars close on a press outside them, or else on the click that ends it.
_PRESS = ("pointerdown", "mousedown", "pointerup", "mouseup")
_CLICK = (*_PRESS, "click")


async def leave_field(
    action: Action, element: Element, *, force: bool, expected: str | None = None
) -> "results.LeftField":
    """Take focus from the field once the typing's work has ended, since that may open suggestions."""
    left = await element.probe.leave(force=force, waited=not action.verdicts_on, expected=expected)
    if left["outcome"] == "busy":
        await settle_step(action)
        action.observed_before_commit_ms = round((time.monotonic() - action.last_input) * 1000)
        left = await element.probe.leave(force=force, waited=True, expected=expected)
    return left


async def close_calendar(action: Action, element: Element) -> None:
    for events in (_PRESS, _CLICK):
        await _settle(action)
        if not await element.probe.close_calendar(events):
            return


async def press_commit_key(
    action: Action, key: Literal["Enter", "Tab"], *, block_submit: Element | None = None
) -> None:
    await _settle(action)
    if block_submit:
        await block_submit.document.probe.block_submit(on=True)
    try:
        await input_events.press(action.page, keys.parse_chord(key))
    finally:
        if block_submit and not block_submit.document.gone:
            block_submit.document.probe.block_submit(on=False)


async def finish_parts(action: Action, commit: Commit) -> bool:
    """For a control of several fields, whichever of them has focus. Returns whether it was committed."""
    await action.document.probe.release_input_guard()
    if commit in ("enter", "tab"):
        await press_commit_key(action, "Enter" if commit == "enter" else "Tab")
    elif commit != "none":
        await action.document.probe.blur_focused()
    return commit != "none"


async def listens_to_keys(element: Element) -> bool:
    """Whether the field itself has a key listener, as a mask that ignores inserted text has."""
    found = await element.document.session.send(
        "DOMDebugger.getEventListeners", objectId=await element.object_id(main_world=True)
    )
    return any(each["type"] in ("keydown", "keypress") for each in found["listeners"])


async def _settle(action: Action) -> None:
    if action.verdicts_on:
        await settle_step(action)
