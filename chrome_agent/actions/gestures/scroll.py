"""Scrolling a pane by the wheel, or an element into view."""

import time
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.page import targets
from chrome_agent.page.frame import Document, Element, Frame
from chrome_agent.page.geometry import Point, frame_to_tab_transform
from chrome_agent.page.reading import guarded
from chrome_agent.page.targets import Target
from chrome_agent.types import ReplyModel

if TYPE_CHECKING:
    from chrome_agent.injected import results

DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
_SMOOTH_SCROLL_TIMEOUT_S = 1.5


class ScrollResult(ReplyModel):
    """How far the pane went, where it is now, and how far it can go, in CSS pixels."""

    by_x: int
    by_y: int
    x: int | None = None
    y: int | None = None
    max_x: int | None = None
    max_y: int | None = None


class _ScrollGesture(Gesture):
    intent = "look"
    scrolled: ScrollResult | None = None

    async def read_back(self, action: Action) -> ReadBack:
        moved = bool(self.scrolled and (self.scrolled.by_x or self.scrolled.by_y))
        return ReadBack(delivery_proven=True, scrolled=moved)


class Wheel(_ScrollGesture):
    _pane: Element
    _point: Point
    _before: "results.ScrollState"
    _at_end: bool

    def __init__(self, direction: str, pixels: int, pane: Target | None) -> None:
        self._direction, self._pixels, self._target = direction, pixels, pane
        self.message_prefix = f"Scrolled {direction}"

    async def prepare(self, action: Action) -> bool:
        frame = action.page_context.frame
        target_pane = (
            await targets.locate(action.page_context, self._target, "container") if self._target else None
        )
        if target_pane and (inner := await targets.content_frame(target_pane)):
            frame, target_pane = inner, None
        document = target_pane.document if target_pane else await frame.document()
        await _scroll_frame_into_view(document.frame)
        explicit_pane = bool(target_pane or document.frame.parent)
        document, found = await self._find_pane(document, target_pane)
        action.document, self._pane = document, document.element(found)
        # When the pane is at its end, a wheel event would scroll its container instead.
        self._at_end = (
            not found["room"] and explicit_pane and (found["spills"] or bool(document.frame.parent))
        )
        self._at_end = self._at_end and await self._is_scrollable()
        # The compositor routes wheel events by the last drawn frame, so wait for a fresh one.
        await (await action.page.frames.main.document()).probe.wait_for_frames(2)
        self._point = (await frame_to_tab_transform(document.frame))(found["spot"]["x"], found["spot"]["y"])
        self._before = await self._pane.probe.scroll_state()
        return True

    async def dispatch(self, action: Action) -> None:
        dx, dy = (self._pixels * sign for sign in DIRECTIONS[self._direction])
        if not self._at_end:
            await input_events.mouse_event(action.page, "mouseWheel", self._point, deltaX=dx, deltaY=dy)
        deadline = time.monotonic() + _SMOOTH_SCROLL_TIMEOUT_S
        earlier, last = None, await self._state_after_frames()
        while last != earlier and time.monotonic() < deadline:
            earlier, last = last, await self._state_after_frames()
        by_x, by_y = last["x"] - self._before["x"], last["y"] - self._before["y"]
        self.scrolled = ScrollResult(by_x=by_x, by_y=by_y, **last)
        self.message_prefix += f" {abs(by_x or by_y)} px"

    async def _find_pane(
        self, document: Document, target_pane: Element | None
    ) -> "tuple[Document, results.ScrollPane]":
        dx, dy = DIRECTIONS[self._direction]
        found = await document.probe.scroll_pane(target_pane, horizontal=bool(dx), direction=dx + dy)
        dominant_frame = not target_pane and document.frame.children and await document.probe.dominant_frame()
        frame = await targets.content_frame(document.element(dominant_frame)) if dominant_frame else None
        if frame and not frame.unreachable and (inner := await guarded(frame, frame.document())):
            inner_pane = await self._find_pane(inner, None)
            if inner_pane[1]["room"] or not found["room"]:
                return inner_pane
        return document, found

    async def _is_scrollable(self) -> bool:
        """An element with no scroll range may still handle wheel events, as a map does."""
        state = await self._pane.probe.scroll_state()
        return bool(state["max_x"] or state["max_y"])

    async def _state_after_frames(self) -> "results.ScrollState":
        await self._pane.document.probe.wait_for_frames(2)
        return await self._pane.probe.scroll_state()


async def _scroll_frame_into_view(frame: Frame) -> None:
    """Bring a frame on screen, where the wheel can reach it."""
    for each in frame.self_and_ancestors():
        if each.parent and (
            owner := await (await each.parent.document()).element_for_node(await each.owner_node())
        ):
            await owner.probe.aim(enabled=False, scroll=False)


class ScrollIntoView(_ScrollGesture):
    message_prefix = "Scrolled to"
    element: Element

    def __init__(self, target: Target) -> None:
        self._target = target

    async def prepare(self, action: Action) -> bool:
        self.element = await targets.locate(action.page_context, self._target)
        return True

    async def dispatch(self, action: Action) -> None:
        moved = await self.element.probe.scroll_to_center()
        self.scrolled = ScrollResult(by_x=moved["x"], by_y=moved["y"])
        await self.element.document.probe.wait_for_frames(2)
