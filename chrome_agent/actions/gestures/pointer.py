"""Clicking, tapping and hovering, with the delivery observed."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from chrome_agent.actions import hit_test, input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.collect import collect_evidence
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.hit_test import HitTestResult
from chrome_agent.actions.input_events import Button
from chrome_agent.actions.observations import ReadBack
from chrome_agent.injected.probe import PointerExpectation, PointerOptions, aim_query
from chrome_agent.page import targets
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, frame_to_tab_transform
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.targets import Target
from chrome_agent.screenshot.canvas import CanvasWatcher
from chrome_agent.snapshot.name_matching import Purpose
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Interceptor

if TYPE_CHECKING:
    from chrome_agent.injected import results

# A hover's move is delivered with the next frame.
_HOVER_FRAMES = 1


async def control_and_canvas_at(page: Page, point: Point) -> tuple[Element, Element | None]:
    """The control at a point of the viewport, or else the element; and the canvas that shows there."""
    hit = await hit_test.element_at(page, point)
    document = hit.document
    found = await hit.probe.elements_under(
        *(await frame_to_tab_transform(document.frame)).apply_inverse(*point)
    )
    return document.element(found["subject"]), found["canvas"] and document.element(found["canvas"])


def may_send_to_interceptor(action: Action, receiver: Interceptor) -> bool:
    """Whether `on_intercept` lets input go to what covers its target."""
    policy = action.page_context.options.on_intercept
    return policy == "dispatch" or (policy == "guard" and not (receiver.actionable or receiver.iframe))


class PointerGesture(Gesture):
    """Any gesture that begins with the pointer on an element. `send` gives the input."""

    element: Element
    hit: HitTestResult
    # A disabled target is refused.
    needs_enabled = True
    # The input is a touch, so no mouse move comes before it.
    is_touch = False

    def __init__(self, target: Target | Element | Point) -> None:
        self._target = target
        self._canvas: CanvasWatcher | None = None
        self._expectation_sent = False

    async def send(self, action: Action) -> None:
        raise NotImplementedError

    async def send_without_box(self, action: Action) -> None:
        raise NotImplementedError

    async def prepare(self, action: Action) -> bool:
        target, input_state = self._target, action.input
        if isinstance(target, tuple) and not isinstance(target, Element):
            self.element, canvas = await control_and_canvas_at(action.page, target)
            self.hit = HitTestResult("target_hit", target)
        else:
            aimed = None
            if not isinstance(target, Element):
                purpose: Purpose = "click" if self.needs_enabled else "point"
                # A target that is waited for may turn out to be hidden, and must not be scrolled to before that.
                query = None if target.within else aim_query(enabled=self.needs_enabled)
                target = await targets.locate(action.page_context, target, purpose, query)
                aimed = target.ahead
            self.element = target._replace(ahead=None)
            self.hit = await hit_test.find_hit_point(self.element, enabled=self.needs_enabled, aimed=aimed)
            canvas = self.element if self.element.tag == "canvas" else None
        input_state.delivery, input_state.interceptor = self.hit.delivery, self.hit.interceptor
        if self.hit.interceptor:
            return may_send_to_interceptor(action, self.hit.interceptor)
        if canvas and self.hit.delivery == "target_hit" and action.verdicts_on:
            if not (self.hovering or self.is_touch):
                # Move the mouse first, so that the canvas's hover effect is not credited to the click.
                await input_events.mouse_event(action.page, "mouseMoved", self.hit.point)
                await canvas.document.probe.wait_for_frames(_HOVER_FRAMES)
            self._canvas = await CanvasWatcher.watch(canvas)
        return self.hit.delivery in ("target_hit", "js")

    def pointer_expectation(self, action: Action) -> PointerExpectation | None:
        self._expectation_sent = self._observable
        options = PointerOptions(swallow=action.page_context.options.on_intercept, hover=self.hovering)
        return (self.element, options) if self._observable else None

    @property
    def _observable(self) -> bool:
        """Whether the events will come to the target's document, and the probe can see them there."""
        document = self.element.document
        return (
            self.hit.delivery != "js"
            and not document.scripts_disabled
            and self.hit.intercepted_in in (None, document)
        )

    async def dispatch(self, action: Action) -> None:
        document, input_state = self.element.document, action.input
        if self.hit.delivery == "js":
            await self.send_without_box(action)
            return
        if not self._observable:
            input_state.delivery = "intercepted" if self.hit.interceptor else "not_probed"
            await self.send(action)
            return

        def on_binding_called(event: Json) -> None:
            if event["name"] == "delivered" and not event["payload"].startswith("prompt:"):
                input_state.delivery = event["payload"]

        if not self._expectation_sent and (expectation := self.pointer_expectation(action)):
            await document.probe.expect_pointer(expectation)
        self._expectation_sent = False
        # A provisional result, since the page may navigate or open a dialog before it can be asked.
        input_state.delivery = "intercepted" if self.hit.interceptor else "not_probed"
        with document.session.listening("Runtime.bindingCalled", on_binding_called):
            await self.send(action)
            with suppress(DocumentGone):
                self._record_receipt(action, await document.probe.pointer_receipt())

    async def read_back(self, action: Action) -> ReadBack:
        canvas = self._canvas
        if not canvas or collect_evidence(action).has_effect:
            return ReadBack()
        redrawn = canvas.was_still and await canvas.was_redrawn(
            action.page_context.deadline, lasting=self.is_touch
        )
        return ReadBack(pixels_changed=redrawn, canvas_animating=not canvas.was_still)

    def _record_receipt(self, action: Action, receipt: "results.PointerReceipt") -> None:
        input_state = action.input
        if not receipt["seen"]:
            # A frame that covers the target gets the events instead, so the probe is expected to see none.
            input_state.event_missing = self.hit.interceptor is None
            return
        stray = receipt.get("receiver")
        input_state.interceptor = hit_test.build_interceptor(self.element.document, stray) if stray else None
        input_state.delivery = "intercepted" if stray else "target_hit"
        input_state.dispatched = not receipt["swallowed"]


class Click(PointerGesture):
    focus_counts_as_effect = True

    def __init__(
        self,
        target: Target | Element | Point,
        button: Button = "left",
        count: int = 1,
        modifiers: tuple[str, ...] = (),
    ) -> None:
        super().__init__(target)
        self._button, self._count, self._modifiers = button, count, modifiers
        self.message_prefix = "Clicked" if count == 1 else "Double-clicked"

    async def prepare(self, action: Action) -> bool:
        self.is_touch = self._button == "left" and action.page.feature(EmulationManager).touch
        if self.is_touch:
            self.message_prefix = "Tapped" if self._count == 1 else "Double-tapped"
        return await super().prepare(action)

    async def send(self, action: Action) -> None:
        page, point, document = action.page, self.hit.point, self.element.document
        if not self.is_touch:
            await input_events.click(page, point, self._button, self._count, self._modifiers)
            return
        await input_events.avoid_double_tap(page, point)
        await document.probe.listen_for_taps()
        for nth in range(1, self._count + 1):
            await input_events.tap(page, point, self._modifiers)
            if self._observable:
                await document.probe.wait_for_taps(nth)

    async def send_without_box(self, action: Action) -> None:
        await self.element.probe.click_by_script(self._count)


class Hover(PointerGesture):
    intent = "look"
    message_prefix = "Hovered over"
    hovering = True
    needs_enabled = False

    async def prepare(self, action: Action) -> bool:
        sending = await super().prepare(action)
        if self.hit.delivery == "js":
            action.input.delivery = "off_target"
            return False
        return sending

    async def send(self, action: Action) -> None:
        # Two moves, since a move to where the pointer already is sends no event.
        x, y = self.hit.point
        await asyncio.gather(
            *(input_events.mouse_event(action.page, "mouseMoved", spot) for spot in ((x, y + 0.01), (x, y)))
        )
        await self.element.document.probe.wait_for_frames(_HOVER_FRAMES)
