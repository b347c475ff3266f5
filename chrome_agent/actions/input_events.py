"""Sending mouse, touch and key events. Related events are pipelined, which is five times faster."""

import asyncio
import math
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

_BUTTON_MASKS = {"left": 1, "right": 2, "middle": 4}
# Chrome takes two taps this near in time and place for a double tap.
_DOUBLE_TAP_S = 0.45
_DOUBLE_TAP_PIXELS = 100


def mouse_event(page: Page, type: str, point: Point, **params: Any) -> "asyncio.Future[Json]":
    return page.session.send("Input.dispatchMouseEvent", type=type, x=point[0], y=point[1], **params)


async def click(page: Page, point: Point, button: Button, count: int, modifiers: tuple[str, ...]) -> None:
    modifier_mask = _mask(page, modifiers)
    events = [mouse_event(page, "mouseMoved", point, modifiers=modifier_mask)]
    for nth in range(1, count + 1):
        params = {"button": button, "clickCount": nth, "modifiers": modifier_mask}
        events.append(
            mouse_event(page, "mousePressed", point, buttons=_BUTTON_MASKS[button], force=0.5, **params)
        )
        events.append(mouse_event(page, "mouseReleased", point, buttons=0, **params))
    await asyncio.gather(*events)


async def avoid_double_tap(page: Page, point: Point) -> None:
    """Wait until a tap here would not form a double tap with the last one."""
    last_time, last_point = page.feature(EmulationManager).last_tap
    if math.dist(point, last_point) < _DOUBLE_TAP_PIXELS:
        await asyncio.sleep(last_time + _DOUBLE_TAP_S - time.monotonic())


async def tap(page: Page, point: Point, modifiers: tuple[str, ...]) -> None:
    touch = partial(page.session.send, "Input.dispatchTouchEvent", modifiers=_mask(page, modifiers))
    page.feature(EmulationManager).last_tap = (time.monotonic(), point)
    await asyncio.gather(
        touch(type="touchStart", touchPoints=[{"x": point[0], "y": point[1]}]),
        touch(type="touchEnd", touchPoints=[]),
    )


async def press(page: Page, chord: Chord) -> None:
    platform = page.chrome.platform
    names = keys.resolve_modifiers(chord.modifiers, platform)
    (name,) = keys.resolve_modifiers((chord.key.key,), platform)
    key = chord.key if name == chord.key.key else keys.KEYS[name]
    steps = [(keys.KEYS[name], keys.modifier_mask(names[: index + 1])) for index, name in enumerate(names)]
    modifier_mask = keys.modifier_mask(names) | (keys.MODIFIERS["Shift"] if key.shifted else 0)
    if set(names) - {"Shift"}:
        key = key._replace(text="")
    command = keys.mac_editing_command(names, key.key) if platform == "darwin" else None
    await asyncio.gather(
        *(_key_event(page, True, modifier, mask) for modifier, mask in steps),
        _key_event(
            page, True, key, modifier_mask | keys.MODIFIERS.get(key.key, 0), commands=command and [command]
        ),
        _key_event(page, False, key, modifier_mask),
        *(_key_event(page, False, each, mask - keys.MODIFIERS[each.key]) for each, mask in reversed(steps)),
    )


async def insert_text(page: Page, text: str) -> None:
    """Enter text in one piece, as an input method does. Key events surround it, for widgets that need them."""
    last = keys.for_character(text[-1] if text[-1].isprintable() else " ")
    await asyncio.gather(
        _key_event(page, True, Key("Unidentified"), 0),
        page.session.send("Input.insertText", text=text),
        _key_event(page, False, last, 0),
    )


def _mask(page: Page, modifiers: tuple[str, ...]) -> int:
    return keys.modifier_mask(keys.resolve_modifiers(modifiers, page.chrome.platform))


def _key_event(page: Page, down: bool, key: Key, modifiers: int, **params: Any) -> "asyncio.Future[Json]":
    text = key.text if down and key.text else None
    return page.session.send(
        "Input.dispatchKeyEvent",
        type=("keyDown" if text else "rawKeyDown") if down else "keyUp",
        key=key.key,
        code=key.code,
        windowsVirtualKeyCode=key.key_code,
        modifiers=modifiers,
        text=text,
        unmodifiedText=text,
        location=1 if key.key in keys.MODIFIERS else None,
        **params,
    )
