"""Detecting whether a canvas was redrawn, which the accessibility tree cannot show."""

import time

from chrome_agent.page.frame import Element
from chrome_agent.screenshot.viewport import Box, Viewport, boxes_in_tab
from chrome_agent.types import Json

# Pixels trimmed from each side, to keep a focus ring out of the comparison.
_INSET = 3
# How long a drawing may take to come to rest, as a chart's tooltip does after the pointer arrives.
_REST_TIMEOUT_S = 0.6
_STILL_FRAMES = 3
# Long enough to detect a canvas that redraws itself once a second.
_TICK_TIMEOUT_S = 1.1


class CanvasWatcher:
    def __init__(self, element: Element, clip: Json) -> None:
        self._element = element
        self._clip = clip
        self._before = ""
        self._started_at = time.monotonic()
        # Whether the canvas was still before the action. If not, a difference afterwards proves nothing.
        self.was_still = False

    @classmethod
    async def watch(cls, element: Element) -> "CanvasWatcher | None":
        """Capture the canvas before an action. None if too little of it is on screen."""
        document = element.document
        viewport = await Viewport.of(document.tab)
        (box,) = await boxes_in_tab(document.frame, [Box.of(await element.probe.bounding_box())])
        area = Box(box.left + _INSET, box.top + _INSET, box.right - _INSET, box.bottom - _INSET)
        area = area.intersection(viewport.visible)
        if area.empty:
            return None
        canvas = cls(element, viewport.clip(area, viewport.scale))
        canvas._before, canvas.was_still = await canvas._wait_until_still()
        return canvas

    async def was_redrawn(self, deadline: float, *, lasting: bool) -> bool:
        """With `lasting`, ignore changes that fade by themselves, such as the highlight of a tap."""
        if await self._capture() == self._before:
            return False
        if lasting and (await self._wait_until_still(_STILL_FRAMES * 4))[0] == self._before:
            return False
        self.was_still = not await self._animates_by_itself(deadline)
        return self.was_still

    async def _animates_by_itself(self, deadline: float) -> bool:
        """Whether the canvas redraws periodically by itself. It cannot have if the page ran no work of its own."""
        document = self._element.document
        if not await document.probe.others_ran_within((time.monotonic() - self._started_at) * 1000):
            return False
        still_image, still = await self._wait_until_still()
        wait_until = min(time.monotonic() + _TICK_TIMEOUT_S, deadline - _REST_TIMEOUT_S)
        while still and time.monotonic() < wait_until:
            await document.probe.wait_for_frames(_STILL_FRAMES)
            if await self._capture() != still_image:
                return True
        return False

    async def _wait_until_still(self, frames: int = _STILL_FRAMES) -> tuple[str, bool]:
        last = await self._capture()
        wait_until = time.monotonic() + _REST_TIMEOUT_S
        while True:
            await self._element.document.probe.wait_for_frames(frames)
            earlier, last = last, await self._capture()
            if last == earlier or time.monotonic() > wait_until:
                return last, last == earlier

    async def _capture(self) -> str:
        session = self._element.document.tab.session
        return str(
            (await session.send("Page.captureScreenshot", clip=self._clip, optimizeForSpeed=True))["data"]
        )
