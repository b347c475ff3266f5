"""Setting an ARIA slider or spin button, by its arrow keys."""

import math
from typing import TYPE_CHECKING

from chrome_agent.actions import input_events, keys
from chrome_agent.actions.action import Action
from chrome_agent.actions.fields import SetValueGesture, focus
from chrome_agent.errors import Failure
from chrome_agent.page import probe_errors
from chrome_agent.page.frame import Element
from chrome_agent.verdict.values import ControlValue

if TYPE_CHECKING:
    from chrome_agent.injected import results

# The keys that raise and lower it: by a large step, then by a small one. A slider may know only one pair of arrows.
_STEP_KEYS = (("PageUp", "PageDown"), ("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft"))
# Kept back from the deadline, to read the page.
_RESERVE_S = 1.5


class SetRange(SetValueGesture):
    message_prefix = "Filled"
    fires_input_event = True
    _state: "results.RangeState"

    def __init__(self, element: Element, text: str) -> None:
        self.element, self.requested = element, text
        try:
            self._goal = float(text)
        except ValueError:
            self._goal = math.nan

    async def prepare(self, action: Action) -> bool:
        state = await self.element.probe.range_state()
        if state is None or state["disabled"]:
            raise probe_errors.problem_error("disabled" if state else "detached", "")
        self.element, self._state = self.element.document.element(state), state
        low, high = state["min"], state["max"]
        if (
            not math.isfinite(self._goal)
            or (low is not None and self._goal < low)
            or (high is not None and self._goal > high)
        ):
            limits = f" from {low:g} to {high:g}" if low is not None and high is not None else ""
            raise Failure(
                "bad_request", f"{self.element.uid} takes a number{limits}.", "Give one. Nothing was sent."
            )
        self.before = await self.current_value() or ""
        if self.before == self.requested:
            action.input.already_satisfied, action.read_back = True, self.compare(self.before)
            return False
        await self.element.probe.check_fill("")
        return True

    async def dispatch(self, action: Action) -> None:
        await focus(action, self.element, "end", False)
        now = self._state["now"] or 0
        if end_key := {self._state["min"]: "Home", self._state["max"]: "End"}.get(self._goal):
            now = await self._press(action, end_key, now)
        span = (self._state["max"] or 0) - (self._state["min"] or 0)
        for up, down in _STEP_KEYS:
            # A large step is about a tenth of the range, and is not worth taking for less.
            if up != "PageUp" or abs(self._goal - now) > span / 10 > 0:
                now = await self._approach(action, up, down, now)

    async def current_value(self) -> ControlValue | None:
        state = await self.element.probe.range_state()
        if state is None or state["now"] is None:
            return state and ""
        return self.requested if self._is_goal(state["now"]) else f"{state['now']:g}"

    async def _approach(self, action: Action, up: str, down: str, now: float) -> float:
        """Press towards the goal for as long as that brings it nearer."""
        step = 0.0
        while (
            not self._is_goal(now)
            and abs(self._goal - now) > step / 2
            and action.page_context.time_left > _RESERVE_S
        ):
            before, now = now, await self._press(action, up if now < self._goal else down, now)
            if now == before:
                break
            if not step and (now - before) * (self._goal - before) < 0:
                # In a right-to-left or inverted slider the keys work the other way.
                up, down = down, up
            step = abs(now - before)
        return now

    async def _press(self, action: Action, key: str, before: float) -> float:
        await input_events.press(action.page, keys.parse_chord(key))
        state = await self.element.probe.range_state()
        if state and state["now"] == before:
            await self.element.document.probe.catch_up()
            state = await self.element.probe.range_state()
        return before if state is None or state["now"] is None else state["now"]

    def _is_goal(self, number: float) -> bool:
        return math.isclose(number, self._goal, abs_tol=1e-9)
