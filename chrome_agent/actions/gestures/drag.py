"""Dragging with the pointer. Chrome turns the same input into HTML drag and drop where the page asks for that."""

import math
import time
from typing import NamedTuple

from chrome_agent.actions import hit_test, input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.gestures.pointer import PointerGesture, may_hit
from chrome_agent.actions.hit_test import HitTestResult
from chrome_agent.actions.settle import settle_step
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import PointerExpectation
from chrome_agent.page import targets
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, to_tab
from chrome_agent.page.targets import Target

# Libraries tell a drag from a click by the first few pixels.
_FIRST_MOVES = (3, 7, 12)
_STEPS = 8
# Some look at what is under the pointer on a timer, and some want its middle passed.
_DWELL = 0.2
_OVERSHOOT = 2


class Offset(NamedTuple):
    """A destination relative to where the drag began."""

    right: float
    down: float


class Drag(PointerGesture):
    verb = "Dragged"
    _start: Point
    _at: Point

    def __init__(self, source: Target | Point, destination: Target | Point | Offset) -> None:
        super().__init__(source)
        self._destination = destination
        self._goal: Element | None = None
        # Unknown while the goal is hidden, or cannot be on screen together with the source.
        self._end: Point | None = None
        self._cover: HitTestResult | None = None
        self._by_point = isinstance(source, tuple)

    async def prepare(self, action: Action) -> bool:
        destination, sent = self._destination, action.input
        landing = box = None
        if not isinstance(destination, tuple):
            self._goal = await targets.resolve(action.page_context.frame, destination)
            # A point is of the viewport as it is now, so nothing may scroll before it is pressed.
            if not self._by_point:
                landing = await hit_test.aim(self._goal, enabled=False)
                box = await _middle(self._goal) if landing.delivery != "js" else None
        if not await super().prepare(action):
            return False
        if self.aim.delivery == "js":
            sent.delivery = "off_target"
            return False
        self._start = await self._grip()
        if isinstance(destination, Offset):
            self._end = (self._start[0] + destination.right, self._start[1] + destination.down)
        elif isinstance(destination, tuple):
            await hit_test.element_at(action.page, destination)
            self._end = destination
        if not (self._goal and landing and box):
            return True
        if landing.delivery in ("off_target", "not_settled"):
            sent.delivery = landing.delivery
            return False
        if math.dist(box, await _middle(self._goal)) < 1:
            self._end = landing.point
        # What lies on the goal may be the very thing that is dragged, as a thumb lies on its track.
        if landing.receiver and landing.receiver.uid != self.element.uid and not sent.interceptor:
            self._cover = landing
            sent.delivery, sent.interceptor = landing.delivery, landing.receiver
            return may_hit(action, landing.receiver)
        return True

    def pointer_expectation(self, action: Action) -> PointerExpectation | None:
        if expectation := super().pointer_expectation(action):
            expectation[1]["drags"] = True
        return expectation

    async def dispatch(self, action: Action) -> None:
        await super().dispatch(action)
        if self._cover and not action.input.interceptor:
            action.input.delivery, action.input.interceptor = "intercepted", self._cover.receiver

    async def send(self, action: Action) -> None:
        page, self._at = action.page, self._start
        input_events.mouse(page, "mouseMoved", self._start)
        try:
            await input_events.mouse(
                page, "mousePressed", self._start, button="left", buttons=1, clickCount=1
            )
            await self._carry(action)
        except BaseException:
            self._at = self._start
            page.session.send("Input.cancelDragging")
            raise
        finally:
            released = input_events.mouse(
                page, "mouseReleased", self._at, button="left", buttons=0, clickCount=1
            )
        await released

    async def _carry(self, action: Action) -> None:
        start = self._start
        heading = self._end or (start[0] + _FIRST_MOVES[-1], start[1])
        for pixels in _FIRST_MOVES:
            await self._move(action, _towards(start, heading, min(pixels, math.dist(start, heading))))
        end, begin = self._end or await self._reveal_goal(action), self._at
        for step in range(1, _STEPS + 1):
            await self._move(action, _towards(begin, end, math.dist(begin, end) * step / _STEPS))
        beyond = _towards(start, end, math.dist(start, end) + _OVERSHOOT) if self._goal else end
        until = time.monotonic() + _DWELL
        while True:
            await self._move(action, beyond)
            if time.monotonic() >= until:
                break
        await self._move(action, end)

    async def _move(self, action: Action, point: Point) -> None:
        self._at = point
        await input_events.mouse(action.page, "mouseMoved", point, button="left", buttons=1, force=0.5)
        await (await action.page.frames.main.document()).probe.wait_for_frames(1)

    async def _reveal_goal(self, action: Action) -> Point:
        assert self._goal
        action.input.scrolled_to_reach = True
        landing = await hit_test.aim(self._goal, enabled=False)
        if landing.delivery == "js":
            await settle_step(action)
            landing = await hit_test.aim(self._goal, enabled=False)
        if landing.delivery not in ("target_hit", "intercepted"):
            raise Failure(
                "not_actionable",
                f"{self._goal.uid} could not be reached during the drag, which was let go where it began.",
                "Run inspect, and drag to something that is shown.",
            )
        return landing.point

    async def _grip(self) -> Point:
        x, y = self.aim.point
        if self.element.tag != "input" or self._by_point:
            return x, y
        across, down = await self.element.probe.slider_thumb_offset()
        return x + across, y + down


async def _middle(element: Element) -> Point:
    box = await element.probe.bounding_box()
    return (await to_tab(element.document.frame))(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def _towards(start: Point, end: Point, pixels: float) -> Point:
    share = pixels / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
