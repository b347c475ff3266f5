"""Noticing and closing the login prompt that Chrome opens for a subresource that was not intercepted.

No event announces it, and the 401 is not reported while it is open. Its one sign is that the tab ignores input.
So while a request goes unanswered, a key that the probe hides from the page is sent as a test.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from chrome_agent.cdp.connection import CdpError
from chrome_agent.errors import Failure
from chrome_agent.page.frame import LoadState
from chrome_agent.page.network_manager import HttpRequest
from chrome_agent.page.page import Page
from chrome_agent.types import Json

_FIRST_TEST_S = 0.4
# A request that has waited this long is a long poll, and is not tested for any more.
_LAST_TEST_S = 15.0
_SECOND_TRY_S = 0.1
_CLOSING_S = 0.2
# probe/prompts.js has the same name.
_TEST_KEY = "Soft8"


class LoginPromptWatcher:
    def __init__(
        self, page: Page, may_decline: Callable[[], bool], on_closed: Callable[[list[HttpRequest]], None]
    ) -> None:
        self._page = page
        self._may_decline = may_decline
        self._on_closed = on_closed
        self._watching = False
        # The loader of a document that still ignored input after its requests were stopped.
        self._misjudged: str | None = None

    def on_request_sent(self, _: Json) -> None:
        if not self._watching:
            self._watching = True
            self._page.spawn(self._watch())

    async def _watch(self) -> None:
        delay = _FIRST_TEST_S
        try:
            while True:
                await asyncio.sleep(delay)
                if not (waiting := self._waiting()):
                    return
                ages = [time.monotonic() - each.started for each in waiting]
                delay = min(max(min(ages) / 2, _FIRST_TEST_S), 1)
                if max(ages) >= _FIRST_TEST_S / 2 and self._may_decline() and self._page.lease.is_owner:
                    with suppress(CdpError, Failure):
                        await self._close_if_open()
        finally:
            self._watching = False

    def _waiting(self) -> list[HttpRequest]:
        recent = self._page.network.since(time.monotonic() - _LAST_TEST_S)
        loaders = {loader for frame in self._page.frames for loader in (frame.loader, frame.next_loader)}
        return [
            each
            for each in recent
            if each.awaits_response and each.loader in loaders and each.url.startswith("http")
        ]

    async def _close_if_open(self) -> None:
        for _ in range(2):
            if not await self._ignores_input():
                return
            await asyncio.sleep(_SECOND_TRY_S)
        if (waiting := self._waiting()) and not self._page.frames.main.navigating:
            self._on_closed(waiting)
            # The prompt closes only with its request, and no call ends a single one.
            await self._page.session.send("Page.stopLoading")
            await asyncio.sleep(_CLOSING_S)
            if not self._waiting() and await self._ignores_input():
                # It was no login prompt, so stopping more of this document's requests would only do harm.
                self._misjudged = self._page.frames.main.loader

    async def _ignores_input(self) -> bool:
        main = self._page.frames.main
        if main.navigating or main.load_state < LoadState.PARSED or main.loader == self._misjudged:
            return False
        probe = (await main.document()).probe
        if (before := await probe.test_keys_heard()) is None:
            return False
        await self._page.session.send("Input.dispatchKeyEvent", type="keyUp", key=_TEST_KEY)
        return await probe.test_keys_heard() == before
