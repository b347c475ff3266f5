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
from chrome_agent.injected.probe import PointerExpectation, PointerOptions
from chrome_agent.page import targets
from chrome_agent.page.emulation import EmulationManager
from chrome_agent.page.frame import Element
from chrome_agent.page.geometry import Point, to_tab
from chrome_agent.page.page import Page
from chrome_agent.page.probe_errors import DocumentGone
from chrome_agent.page.targets import Target
from chrome_agent.screenshot.canvas import CanvasWatcher
from chrome_agent.types import Json
from chrome_agent.verdict.evidence import Interceptor

if TYPE_CHECKING:
    from chrome_agent.injected import results

# A hover's move is delivered with the next frame.
_HOVER_FRAMES = 1


async def under(page: Page, point: Point) -> tuple[Element, Element | None]:
    """The control at a point of the viewport, or else the element; and the canvas that shows there."""
    hit = await hit_test.element_at(page, point)
    document = hit.document
    found = await hit.probe.elements_under(*(await to_tab(document.frame)).undo(*point))
    return document.element(found["subject"]), found["canvas"] and document.element(found["canvas"])


def may_hit(action: Action, receiver: Interceptor) -> bool:
    """Whether `on_intercept` lets input go to what covers its target."""
    policy = action.page_context.options.on_intercept
    return policy == "dispatch" or (policy == "guard" and not (receiver.actionable or receiver.iframe))


class PointerGesture(Gesture):
    """Any gesture that begins with the pointer on an element. `send` gives the input."""

    element: Element
    aim: HitTestResult
    # A disabled target is refused.
    needs_enabled = True
    # A finger does it, which has no approach.
    touching = False

    def __init__(self, target: Target | Element | Point) -> None:
        self._target = target
        self._canvas: CanvasWatcher | None = None
        self._expecting = False

    async def send(self, action: Action) -> None:
        raise NotImplementedError

    async def send_without_box(self, action: Action) -> None:
        raise NotImplementedError

    async def prepare(self, action: Action) -> bool:
        target, sent = self._target, action.input
        if isinstance(target, tuple) and not isinstance(target, Element):
            self.element, canvas = await under(action.page, target)
            self.aim = HitTestResult("target_hit", target)
        else:
            self.element = (
                target
                if isinstance(target, Element)
                else await targets.resolve(action.page_context.frame, target)
            )
            self.aim = await hit_test.aim(self.element, enabled=self.needs_enabled)
            canvas = self.element if self.element.tag == "canvas" else None
        sent.delivery, sent.interceptor = self.aim.delivery, self.aim.receiver
        if self.aim.receiver:
            return may_hit(action, self.aim.receiver)
        if canvas and self.aim.delivery == "target_hit" and action.verdicts_on:
            if not (self.hovering or self.touching):
                # What the canvas draws for the pointer's arrival is not the click's doing.
                await input_events.mouse(action.page, "mouseMoved", self.aim.point)
                await canvas.document.probe.wait_for_frames(_HOVER_FRAMES)
            self._canvas = await CanvasWatcher.watch(canvas)
        return self.aim.delivery in ("target_hit", "js")

    def pointer_expectation(self, action: Action) -> PointerExpectation | None:
        self._expecting = self._observable
        options = PointerOptions(swallow=action.page_context.options.on_intercept, hover=self.hovering)
        return (self.element, options) if self._observable else None

    @property
    def _observable(self) -> bool:
        """Whether the events will come to the target's document, and can be heard there."""
        document = self.element.document
        return (
            self.aim.delivery != "js"
            and not document.scripts_disabled
            and self.aim.intercepted_in in (None, document)
        )

    async def dispatch(self, action: Action) -> None:
        document, sent = self.element.document, action.input
        if self.aim.delivery == "js":
            await self.send_without_box(action)
            return
        if not self._observable:
            sent.delivery = "intercepted" if self.aim.receiver else "not_probed"
            await self.send(action)
            return

        def delivered(event: Json) -> None:
            if event["name"] == "delivered":
                sent.delivery = event["payload"]

        if not self._expecting and (expectation := self.pointer_expectation(action)):
            await document.probe.expect_pointer(expectation)
        self._expecting = False
        # Until the page says otherwise; it may navigate or open a dialog before it can be asked.
        sent.delivery = "intercepted" if self.aim.receiver else "not_probed"
        with document.session.listening("Runtime.bindingCalled", delivered):
            await self.send(action)
            with suppress(DocumentGone):
                self._note(action, await document.probe.pointer_receipt())

    async def read_back(self, action: Action) -> ReadBack:
        canvas = self._canvas
        if not canvas or collect_evidence(action).has_effect:
            return ReadBack()
        redrawn = canvas.was_still and await canvas.was_redrawn(
            action.page_context.deadline, lasting=self.touching
        )
        return ReadBack(pixels_changed=redrawn, canvas_animating=not canvas.was_still)

    def _note(self, action: Action, receipt: "results.PointerReceipt") -> None:
        sent = action.input
        if not receipt["seen"]:
            # A frame that covers the target keeps the events to itself.
            sent.event_missing = self.aim.receiver is None
            return
        stray = receipt.get("receiver")
        sent.interceptor = hit_test.receiver(self.element.document, stray) if stray else None
        sent.delivery = "intercepted" if stray else "target_hit"
        sent.dispatched = not receipt["swallowed"]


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
        self.verb = "Clicked" if count == 1 else "Double-clicked"

    async def prepare(self, action: Action) -> bool:
        self.touching = self._button == "left" and action.page.feature(EmulationManager).touch
        if self.touching:
            self.verb = "Tapped" if self._count == 1 else "Double-tapped"
        return await super().prepare(action)

    async def send(self, action: Action) -> None:
        page, point, document = action.page, self.aim.point, self.element.document
        if not self.touching:
            await input_events.click(page, point, self._button, self._count, self._modifiers)
            return
        await input_events.rest_finger(page, point)
        await document.probe.listen_for_taps()
        for nth in range(1, self._count + 1):
            await input_events.tap(page, point, self._modifiers)
            if self._observable:
                await document.probe.wait_for_taps(nth)

    async def send_without_box(self, action: Action) -> None:
        await self.element.probe.click_by_script(self._count)


class Hover(PointerGesture):
    verb = "Hovered over"
    hovering = True
    needs_enabled = False

    async def prepare(self, action: Action) -> bool:
        sending = await super().prepare(action)
        if self.aim.delivery == "js":
            action.input.delivery = "off_target"
            return False
        return sending

    async def send(self, action: Action) -> None:
        # Two moves, since one to where the pointer already is sends no event.
        x, y = self.aim.point
        await asyncio.gather(
            *(input_events.mouse(action.page, "mouseMoved", spot) for spot in ((x, y + 0.01), (x, y)))
        )
        await self.element.document.probe.wait_for_frames(_HOVER_FRAMES)
