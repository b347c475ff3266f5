"""Mouse, finger and keyboard. Events that belong together are written together, which is five times faster."""

import asyncio
import math
import sys
import time
from functools import partial
from typing import Any, Literal

from chrome_agent.actions import keys
from chrome_agent.actions.keys import Chord, Key
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.geometry import Point
from chrome_agent.page.page import Page
from chrome_agent.types import Json

Button = Literal["left", "right", "middle"]

_BUTTONS = {"left": 1, "right": 2, "middle": 4}
# Chrome takes two taps this near in time and place for a double tap.
_DOUBLE_TAP_SECONDS = 0.45
_DOUBLE_TAP_PIXELS = 100
# On macOS these are the menu's work, which a synthetic key does not reach.
_MAC_COMMANDS = {"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo", "Z": "redo"}


def mouse(page: Page, type: str, point: Point, **more: Any) -> "asyncio.Future[Json]":
    return page.session.send("Input.dispatchMouseEvent", type=type, x=point[0], y=point[1], **more)


async def click(page: Page, point: Point, button: Button, count: int, modifiers: tuple[str, ...]) -> None:
    held = keys.mask(modifiers)
    events = [mouse(page, "mouseMoved", point, modifiers=held)]
    for nth in range(1, count + 1):
        same = {"button": button, "clickCount": nth, "modifiers": held}
        events.append(mouse(page, "mousePressed", point, buttons=_BUTTONS[button], force=0.5, **same))
        events.append(mouse(page, "mouseReleased", point, buttons=0, **same))
    await asyncio.gather(*events)


async def rest_finger(page: Page, point: Point) -> None:
    """Wait until a tap here would not count as the second half of the last one."""
    lifted, where = page.feature(EmulationManager).last_tap
    if math.dist(point, where) < _DOUBLE_TAP_PIXELS:
        await asyncio.sleep(lifted + _DOUBLE_TAP_SECONDS - time.monotonic())


async def tap(page: Page, point: Point, modifiers: tuple[str, ...]) -> None:
    touch = partial(page.session.send, "Input.dispatchTouchEvent", modifiers=keys.mask(modifiers))
    page.feature(EmulationManager).last_tap = (time.monotonic(), point)
    await asyncio.gather(
        touch(type="touchStart", touchPoints=[{"x": point[0], "y": point[1]}]),
        touch(type="touchEnd", touchPoints=[]),
    )


async def press(page: Page, chord: Chord) -> None:
    names, key = chord
    steps = [(keys.KEYS[name], keys.mask(names[: at + 1])) for at, name in enumerate(names)]
    held = keys.mask(names) | (keys.MODIFIERS["Shift"] if key.shifted else 0)
    if set(names) - {"Shift"}:
        key = key._replace(text="")
    command = _MAC_COMMANDS.get(key.key) if sys.platform == "darwin" and "Meta" in names else None
    await asyncio.gather(
        *(_key(page, True, modifier, mask) for modifier, mask in steps),
        _key(page, True, key, held | keys.MODIFIERS.get(key.key, 0), commands=command and [command]),
        _key(page, False, key, held),
        *(_key(page, False, each, mask - keys.MODIFIERS[each.key]) for each, mask in reversed(steps)),
    )


async def insert(page: Page, text: str) -> None:
    """Enter text in one piece, as an input method does, between key events for widgets that wait for those."""
    last = keys.for_character(text[-1] if text[-1].isprintable() else " ")
    await asyncio.gather(
        _key(page, True, Key("Unidentified"), 0),
        page.session.send("Input.insertText", text=text),
        _key(page, False, last, 0),
    )


def _key(page: Page, down: bool, key: Key, modifiers: int, **more: Any) -> "asyncio.Future[Json]":
    text = key.text if down and key.text else None
    return page.session.send(
        "Input.dispatchKeyEvent",
        type=("keyDown" if text else "rawKeyDown") if down else "keyUp",
        key=key.key,
        code=key.code,
        windowsVirtualKeyCode=key.number,
        modifiers=modifiers,
        text=text,
        unmodifiedText=text,
        location=1 if key.key in keys.MODIFIERS else None,
        **more,
    )
