"""Clicking, tapping and hovering, with the delivery observed."""

import asyncio
from contextlib import suppress

from chrome_agent.actions import hit_test, input_events
from chrome_agent.actions.action import Action
from chrome_agent.actions.gesture import Gesture
from chrome_agent.actions.hit_test import HitTestResult
from chrome_agent.actions.input_events import Button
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

# A hover's move is delivered with the next frame.
_HOVER_FRAMES = 1


async def under(page: Page, point: Point) -> tuple[Element, Element | None]:
    """The control at a point of the viewport, or else the element; and the canvas that shows there."""
    hit = await hit_test.element_at(page, point)
    document = hit.document
    found = await hit.call("pointer/under", *(await to_tab(document.frame)).undo(*point))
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
        target, evidence = self._target, action.evidence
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
        evidence.delivery, evidence.receiver = self.aim.delivery, self.aim.receiver
        if self.aim.receiver:
            return may_hit(action, self.aim.receiver)
        if canvas and self.aim.delivery == "target_hit" and evidence.reporting:
            if not (self.hovering or self.touching):
                # What the canvas draws for the pointer's arrival is not the click's doing.
                await input_events.mouse(action.page, "mouseMoved", self.aim.point)
                await canvas.document.call("frames", _HOVER_FRAMES)
            self._canvas = await CanvasWatcher.watch(canvas)
        return self.aim.delivery in ("target_hit", "js")

    def pointer_expectation(self, action: Action) -> tuple[object, ...]:
        self._expecting = self._observable
        manner = {"swallow": action.page_context.options.on_intercept, "hover": self.hovering}
        return (self.element, manner) if self._observable else ()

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
        document, evidence = self.element.document, action.evidence
        if self.aim.delivery == "js":
            await self.send_without_box(action)
            return
        if not self._observable:
            evidence.delivery = "intercepted" if self.aim.receiver else "not_probed"
            await self.send(action)
            return

        def delivered(event: Json) -> None:
            if event["name"] == "delivered":
                evidence.delivery = event["payload"]

        if not self._expecting:
            await document.call("expect", *self.pointer_expectation(action))
        self._expecting = False
        # Until the page says otherwise; it may navigate or open a dialog before it can be asked.
        evidence.delivery = "intercepted" if self.aim.receiver else "not_probed"
        with document.session.listening("Runtime.bindingCalled", delivered):
            await self.send(action)
            with suppress(DocumentGone):
                self._note(action, await document.call("receipt"))

    async def read_back(self, action: Action) -> None:
        canvas, evidence = self._canvas, action.evidence
        if not canvas or evidence.effect:
            return
        if canvas.was_still:
            evidence.pixels_changed = await canvas.redrawn(
                action.page_context.deadline, lasting=self.touching
            )
        if not canvas.was_still:
            evidence.unattributed += 1

    def _note(self, action: Action, receipt: Json) -> None:
        evidence = action.evidence
        if not receipt["seen"]:
            # A frame that covers the target keeps the events to itself.
            evidence.unheard = self.aim.receiver is None
            return
        stray = receipt.get("receiver")
        evidence.receiver = hit_test.receiver(self.element.document, stray) if stray else None
        evidence.delivery = "intercepted" if stray else "target_hit"
        evidence.dispatched = not receipt["swallowed"]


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
        await document.call("device/tapped", 0)
        for nth in range(1, self._count + 1):
            await input_events.tap(page, point, self._modifiers)
            if self._observable:
                await document.call("device/tapped", nth)

    async def send_without_box(self, action: Action) -> None:
        await self.element.call("click", self._count)


class Hover(PointerGesture):
    verb = "Hovered over"
    hovering = True
    needs_enabled = False

    async def prepare(self, action: Action) -> bool:
        sending = await super().prepare(action)
        if self.aim.delivery == "js":
            action.evidence.delivery = "off_target"
            return False
        return sending

    async def send(self, action: Action) -> None:
        # Two moves, since one to where the pointer already is sends no event.
        x, y = self.aim.point
        await asyncio.gather(
            *(input_events.mouse(action.page, "mouseMoved", spot) for spot in ((x, y + 0.01), (x, y)))
        )
        await self.element.document.call("frames", _HOVER_FRAMES)
