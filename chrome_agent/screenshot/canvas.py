"""Whether a canvas was redrawn, which no tree can show."""

import time

from chrome_agent.page.frame import Element
from chrome_agent.screenshot.viewport import Box, Viewport, boxes_in_tab
from chrome_agent.types import Json

# Keeps a focus ring out of the picture.
_INSET = 3
# How long a drawing may take to come to rest, as a chart's tooltip does after the pointer arrives.
_REST_TIMEOUT_S = 0.6
_STILL_FRAMES = 3
# Long enough for a drawing that ticks once a second to give itself away.
_TICK_TIMEOUT_S = 1.1


class CanvasWatcher:
    def __init__(self, element: Element, clip: Json) -> None:
        self._element = element
        self._clip = clip
        self._before = ""
        self._started_at = time.monotonic()
        # If it was not, a difference afterwards proves nothing.
        self.was_still = False

    @classmethod
    async def watch(cls, element: Element) -> "CanvasWatcher | None":
        """None if too little of it is on screen."""
        document = element.document
        screen = await Viewport.of(document.tab)
        (box,) = await boxes_in_tab(document.frame, [Box.of(await element.call("box"))])
        area = Box(box.left + _INSET, box.top + _INSET, box.right - _INSET, box.bottom - _INSET)
        area = area.intersection(screen.visible)
        if area.empty:
            return None
        canvas = cls(element, screen.clip(area, screen.scale))
        canvas._before, canvas.was_still = await canvas._wait_until_still()
        return canvas

    async def was_redrawn(self, deadline: float, *, lasting: bool) -> bool:
        """`lasting` looks past what fades by itself, such as the highlight of a tap."""
        if await self._capture() == self._before:
            return False
        if lasting and (await self._wait_until_still(_STILL_FRAMES * 4))[0] == self._before:
            return False
        self.was_still = not await self._animates_by_itself(deadline)
        return self.was_still

    async def _animates_by_itself(self, deadline: float) -> bool:
        """Whether it redraws now and then by itself. It cannot have, if none of the page's own work has run."""
        document = self._element.document
        if not await document.call("othersRanWithin", (time.monotonic() - self._started_at) * 1000):
            return False
        rested, still = await self._wait_until_still()
        limit = min(time.monotonic() + _TICK_TIMEOUT_S, deadline - _REST_TIMEOUT_S)
        while still and time.monotonic() < limit:
            await document.call("frames", _STILL_FRAMES)
            if await self._capture() != rested:
                return True
        return False

    async def _wait_until_still(self, frames: int = _STILL_FRAMES) -> tuple[str, bool]:
        last = await self._capture()
        limit = time.monotonic() + _REST_TIMEOUT_S
        while True:
            await self._element.document.call("frames", frames)
            earlier, last = last, await self._capture()
            if last == earlier or time.monotonic() > limit:
                return last, last == earlier

    async def _capture(self) -> str:
        session = self._element.document.tab.session
        return str(
            (await session.send("Page.captureScreenshot", clip=self._clip, optimizeForSpeed=True))["data"]
        )
