"""Dragging with the pointer. Chrome turns the same input into HTML drag and drop where the page asks for that."""

import math
import time
from typing import NamedTuple

from chrome_agent.actions import hit_test, input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.gestures.pointer import PointerGesture, may_send_to_interceptor
from chrome_agent.actions.hit_test import HitTestResult
from chrome_agent.actions.settle import settle_step
from chrome_agent.errors import Failure
from chrome_agent.injected.probe import PointerExpectation
from chrome_agent.page import targets
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, frame_to_tab_transform
from chrome_agent.page.targets import Target

# Libraries tell a drag from a click by the first few pixels.
_FIRST_MOVES_PX = (3, 7, 12)
_STEPS = 8
# Some libraries check what is under the pointer on a timer, and some need it to pass the goal's centre.
_DWELL_S = 0.2
_OVERSHOOT_PX = 2


class Offset(NamedTuple):
    """A destination relative to where the drag began."""

    right: float
    down: float


class Drag(PointerGesture):
    intent = "set_value"
    message_prefix = "Dragged"
    _start: Point
    _position: Point

    def __init__(self, source: Target | Point, destination: Target | Point | Offset) -> None:
        super().__init__(source)
        self._destination = destination
        self._goal: Element | None = None
        # The drop point. None while the goal is hidden, or cannot be on screen together with the source.
        self._end: Point | None = None
        self._covered_goal: HitTestResult | None = None
        self._source_is_point = isinstance(source, tuple)

    async def prepare(self, action: Action) -> bool:
        destination, input_state = self._destination, action.input
        goal_hit = goal_centre = None
        if not isinstance(destination, tuple):
            # A source point refers to the current viewport, so nothing may scroll before the press.
            if self._source_is_point:
                self._goal = await targets.locate(action.page_context, destination, "exist", scroll=False)
            else:
                self._goal = await targets.locate(action.page_context, destination, "exist")
                goal_hit = await hit_test.find_hit_point(self._goal, enabled=False)
                goal_centre = await _centre(self._goal) if goal_hit.delivery != "js" else None
        if not await super().prepare(action):
            return False
        if not isinstance(destination, tuple) and targets.is_by_words(destination):
            # Scrolling to the source may have given the goal's element to another row of a virtual list.
            self._goal = await targets.resolve(action.page_context.frame, destination, "exist")
        if self.hit.delivery == "js":
            input_state.delivery = "off_target"
            return False
        self._start = await self._grab_point()
        if isinstance(destination, Offset):
            self._end = (self._start[0] + destination.right, self._start[1] + destination.down)
        elif isinstance(destination, tuple):
            await hit_test.element_at(action.page, destination)
            self._end = destination
        if not (self._goal and goal_hit and goal_centre):
            return True
        if goal_hit.delivery in ("off_target", "not_settled"):
            input_state.delivery = goal_hit.delivery
            return False
        if math.dist(goal_centre, await _centre(self._goal)) < 1:
            self._end = goal_hit.point
        # The dragged element may itself cover the goal, as a slider's thumb covers its track.
        if (
            goal_hit.interceptor
            and goal_hit.interceptor.uid != self.element.uid
            and not input_state.interceptor
        ):
            self._covered_goal = goal_hit
            input_state.delivery, input_state.interceptor = goal_hit.delivery, goal_hit.interceptor
            return may_send_to_interceptor(action, goal_hit.interceptor)
        return True

    def pointer_expectation(self, action: Action) -> PointerExpectation | None:
        if expectation := super().pointer_expectation(action):
            expectation[1]["drags"] = True
        return expectation

    async def dispatch(self, action: Action) -> None:
        await super().dispatch(action)
        if self._covered_goal and not action.input.interceptor:
            action.input.delivery, action.input.interceptor = "intercepted", self._covered_goal.interceptor

    async def send(self, action: Action) -> None:
        page, self._position = action.page, self._start
        input_events.mouse_event(page, "mouseMoved", self._start)
        try:
            await input_events.mouse_event(
                page, "mousePressed", self._start, button="left", buttons=1, clickCount=1
            )
            await self._move_to_destination(action)
        except BaseException:
            self._position = self._start
            page.session.send("Input.cancelDragging")
            raise
        finally:
            released = input_events.mouse_event(
                page, "mouseReleased", self._position, button="left", buttons=0, clickCount=1
            )
        await released

    async def _move_to_destination(self, action: Action) -> None:
        start = self._start
        heading = self._end or (start[0] + _FIRST_MOVES_PX[-1], start[1])
        for pixels in _FIRST_MOVES_PX:
            await self._move(action, _towards(start, heading, min(pixels, math.dist(start, heading))))
        end, origin = self._end or await self._reveal_goal(action), self._position
        for step in range(1, _STEPS + 1):
            await self._move(action, _towards(origin, end, math.dist(origin, end) * step / _STEPS))
        beyond = _towards(start, end, math.dist(start, end) + _OVERSHOOT_PX) if self._goal else end
        until = time.monotonic() + _DWELL_S
        while True:
            await self._move(action, beyond)
            if time.monotonic() >= until:
                break
        await self._move(action, end)

    async def _move(self, action: Action, point: Point) -> None:
        self._position = point
        await input_events.mouse_event(action.page, "mouseMoved", point, button="left", buttons=1, force=0.5)
        await (await action.page.frames.main.document()).probe.wait_for_frames(1)

    async def _reveal_goal(self, action: Action) -> Point:
        assert self._goal
        action.input.scrolled_to_reach = True
        goal_hit = await hit_test.find_hit_point(self._goal, enabled=False)
        if goal_hit.delivery == "js":
            await settle_step(action)
            goal_hit = await hit_test.find_hit_point(self._goal, enabled=False)
        if goal_hit.delivery not in ("target_hit", "intercepted"):
            raise Failure(
                "not_actionable",
                f"{self._goal.uid} could not be reached during the drag, which was let go where it began.",
                "Run inspect, and drag to something that is shown.",
            )
        return goal_hit.point

    async def _grab_point(self) -> Point:
        x, y = self.hit.point
        if self.element.tag != "input" or self._source_is_point:
            return x, y
        dx, dy = await self.element.probe.slider_thumb_offset()
        return x + dx, y + dy


async def _centre(element: Element) -> Point:
    goal_centre = await element.probe.bounding_box()
    return (await frame_to_tab_transform(element.document.frame))(
        goal_centre["x"] + goal_centre["width"] / 2, goal_centre["y"] + goal_centre["height"] / 2
    )


def _towards(start: Point, end: Point, pixels: float) -> Point:
    fraction = pixels / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * fraction, start[1] + (end[1] - start[1]) * fraction
