"""Scrolling a pane by the wheel, or an element into view."""

import time
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.observations import ReadBack
from chrome_agent.page import targets
from chrome_agent.page.frame import Document, Element, Frame
from chrome_agent.page.geometry import Point, to_tab
from chrome_agent.page.reading import guarded
from chrome_agent.page.targets import Target
from chrome_agent.types import ReplyModel

if TYPE_CHECKING:
    from chrome_agent.injected import results

DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
_GLIDE_PATIENCE = 1.5


class ScrollResult(ReplyModel):
    """How far the pane went, where it is now, and how far it can go, in CSS pixels."""

    by_x: int
    by_y: int
    x: int | None = None
    y: int | None = None
    max_x: int | None = None
    max_y: int | None = None


class _ScrollGesture(Gesture):
    scrolled: ScrollResult | None = None

    async def read_back(self, action: Action) -> ReadBack:
        moved = bool(self.scrolled and (self.scrolled.by_x or self.scrolled.by_y))
        return ReadBack(delivery_proven=True, scrolled=moved)


class Wheel(_ScrollGesture):
    _pane: Element
    _point: Point
    _before: "results.ScrollState"
    _stopped: bool

    def __init__(self, direction: str, pixels: int, pane: Target | None) -> None:
        self._direction, self._pixels, self._target = direction, pixels, pane
        self.verb = f"Scrolled {direction}"

    async def prepare(self, action: Action) -> bool:
        frame = action.page_context.frame
        chosen = await targets.resolve(frame, self._target) if self._target else None
        if chosen and (inner := await targets.frame_of(chosen)):
            frame, chosen = inner, None
        document = chosen.document if chosen else await frame.document()
        await _show(document.frame)
        named = bool(chosen or document.frame.parent)
        document, found = await self._find(document, chosen)
        action.document, self._pane = document, document.element(found)
        # At its end, the wheel would turn whatever is around it instead.
        self._stopped = not found["room"] and named and (found["spills"] or bool(document.frame.parent))
        self._stopped = self._stopped and await self._scrollable()
        # The compositor turns the wheel by the page as it was last drawn.
        await (await action.page.frames.main.document()).probe.wait_for_frames(2)
        self._point = (await to_tab(document.frame))(found["spot"]["x"], found["spot"]["y"])
        self._before = await self._pane.probe.scroll_state()
        return True

    async def dispatch(self, action: Action) -> None:
        across, down = (self._pixels * way for way in DIRECTIONS[self._direction])
        if not self._stopped:
            await input_events.mouse(action.page, "mouseWheel", self._point, deltaX=across, deltaY=down)
        limit = time.monotonic() + _GLIDE_PATIENCE
        earlier, last = None, await self._after_frames()
        while last != earlier and time.monotonic() < limit:
            earlier, last = last, await self._after_frames()
        by_x, by_y = last["x"] - self._before["x"], last["y"] - self._before["y"]
        self.scrolled = ScrollResult(by_x=by_x, by_y=by_y, **last)
        self.verb += f" {abs(by_x or by_y)} px"

    async def _find(
        self, document: Document, chosen: Element | None
    ) -> "tuple[Document, results.ScrollPane]":
        across, down = DIRECTIONS[self._direction]
        found = await document.probe.scroll_pane(chosen, horizontal=bool(across), direction=across + down)
        filling = not chosen and document.frame.children and await document.probe.dominant_frame()
        frame = await targets.frame_of(document.element(filling)) if filling else None
        if frame and not frame.unreachable and (inner := await guarded(frame, frame.document())):
            within = await self._find(inner, None)
            if within[1]["room"] or not found["room"]:
                return within
        return document, found

    async def _scrollable(self) -> bool:
        """What has no scroll bar may still answer the wheel, as a map does."""
        state = await self._pane.probe.scroll_state()
        return bool(state["max_x"] or state["max_y"])

    async def _after_frames(self) -> "results.ScrollState":
        await self._pane.document.probe.wait_for_frames(2)
        return await self._pane.probe.scroll_state()


async def _show(frame: Frame) -> None:
    """Bring a frame on screen, where the wheel can reach it."""
    for each in frame.self_and_ancestors():
        if each.parent and (
            owner := await (await each.parent.document()).element_for_node(await each.owner_node())
        ):
            await owner.probe.aim(enabled=False, scroll=False)


class ScrollIntoView(_ScrollGesture):
    verb = "Scrolled to"
    element: Element

    def __init__(self, uid: str) -> None:
        self._uid = uid

    async def prepare(self, action: Action) -> bool:
        self.element = await targets.by_uid(action.page, self._uid)
        return True

    async def dispatch(self, action: Action) -> None:
        moved = await self.element.probe.scroll_to_center()
        self.scrolled = ScrollResult(by_x=moved["x"], by_y=moved["y"])
        await self.element.document.probe.wait_for_frames(2)
