"""Looking for a target in the rows that a virtual list or grid has not drawn."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from chrome_agent.errors import Failure
from chrome_agent.page.frame import Document, Element, Frame
from chrome_agent.page.reading import guarded

if TYPE_CHECKING:
    from chrome_agent.injected import results

# Gives the target if it is drawn now.
Look = Callable[[], Awaitable[Element | None]]
# The share of a command's remaining time that the search may take. The rest is for acting.
_TIME_SHARE = 0.5
# Lines with these roles have no element of their own to compare with.
_TEXT_ROLES = ("text", "statictext")


class VirtualListSearch:
    """Runs before an action is armed, so the rows that it draws are not among the action's effects."""

    def __init__(self, look: Look, time_left: float) -> None:
        self._look = look
        self._deadline = time.monotonic() + time_left * _TIME_SHARE
        self._searched = self._cut_short = False

    @property
    def note(self) -> str:
        """What to add to the hint of a miss."""
        if self._cut_short:
            return (
                " A long list was searched only in part: filter it, scroll nearer, or give a longer timeout."
            )
        return " A list that draws only the rows in view was scrolled through too." if self._searched else ""

    async def run(self, frame: Frame, role: str) -> Element | None:
        for each in [each for each in frame.page_frames.values() if frame in each.self_and_ancestors()]:
            if not (document := await guarded(each, each.document())):
                continue
            for listed in await guarded(each, document.probe.virtual_lists()) or ():
                if _has_role(document, listed, role) and (found := await self._search(document, listed)):
                    return found
        return None

    async def _search(self, document: Document, listed: "results.VirtualList") -> Element | None:
        pane, found = document.element(listed), None
        self._searched = True
        try:
            # The ends are those measured at the start, so a list that grows is not followed.
            for end in (listed["last"], listed["first"]):
                if await self._sweep(pane, listed["position"], end, listed["step"]):
                    break
            if seen := await self._look():
                await seen.probe.center()
                await pane.probe.settle_virtual_list()
                # Centring may have given its element to another row.
                found = await self._look()
            return found
        finally:
            if not found:
                with suppress(Failure):
                    await pane.probe.scroll_virtual_list(listed["position"])
                    await pane.probe.settle_virtual_list()

    async def _sweep(self, pane: Element, position: float, end: float, step: float) -> bool:
        while abs(end - position) >= 1:
            if time.monotonic() >= self._deadline:
                self._cut_short = True
                return False
            position = min(position + step, end) if end > position else max(position - step, end)
            await pane.probe.scroll_virtual_list(position)
            if await self._look():
                return True
        return False


def _has_role(document: Document, listed: "results.VirtualList", role: str) -> bool:
    """Rows are alike, so a list whose drawn rows lack the role is not worth scrolling."""
    role = {"img": "image"}.get(role.lower(), role.lower())
    return role in _TEXT_ROLES or any(
        document.control(node).role.lower() == role for node in listed["sample"]
    )
