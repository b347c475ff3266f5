"""Following the work that a navigation within one document begins, such as a router loading its view."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from chrome_agent.actions.action import Action
from chrome_agent.actions.settle import wait_for_work
from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.command_context import PageCommandContext
from chrome_agent.page.probe_errors import DocumentGone

_ARM_TIMEOUT_S = 1.0


class RouteWatch:
    def __init__(self, action: Action | None) -> None:
        self._action = action

    @property
    def document_stayed(self) -> bool:
        return self._action is not None and not self._action.document_replaced

    async def wait_for_view(self) -> bool:
        """Call this once the URL has changed. False if the page is still at work at `settle_ms`."""
        action = self._action
        if action is None or action.document_replaced:
            return True
        action.last_input = time.monotonic()
        with suppress(DocumentGone, CdpError):
            return not (await wait_for_work(action, thorough=False)).overdue
        return True


@asynccontextmanager
async def watching_route(page_context: PageCommandContext, *, may_stay: bool) -> AsyncIterator[RouteWatch]:
    """`may_stay`: the navigation that is about to begin may keep the document."""
    action = await _arm(page_context) if may_stay else None
    try:
        yield RouteWatch(action)
    finally:
        if action:
            action.stop_watching()


async def _arm(page_context: PageCommandContext) -> Action | None:
    """None if the page cannot answer, which must not keep anybody from leaving it."""
    page = page_context.page
    if page.crashed or not page.frames.main.is_responsive:
        return None
    with suppress(TimeoutError, Failure, CdpError):
        async with asyncio.timeout(_ARM_TIMEOUT_S):
            document = await page.frames.main.document()
            action = Action(page_context, document)
            action.remember_documents()
            action.watch_ids[document] = (await document.probe.arm_navigation())["id"]
            return action
    return None
