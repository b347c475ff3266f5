"""Keeping a headless browser's window minimized while a crawl runs.

Headless Chrome still draws its tab strip, and the spinners of loading tabs take a seventh of a crawl's CPU time.
The pages go on rendering as any background tab of ours does, by a screencast. That costs a single page all that
it would save, so only a crawl does this.
"""

from contextlib import suppress

from chrome_agent.cdp.connection import CdpError, Session
from chrome_agent.errors import Failure
from chrome_agent.page.page import Page


class CrawlWindow:
    def __init__(self) -> None:
        self._minimized: tuple[Session, int] | None = None

    async def minimize(self, page: Page) -> None:
        record, root = page.chrome.record, page.chrome.root
        if record.headed or not record.launched:
            return
        page.keep_rendering()
        with suppress(CdpError):
            window = await root.send("Browser.getWindowForTarget", targetId=page.target)
            # A crawl that was killed has left it minimized.
            if window["bounds"]["windowState"] in ("normal", "minimized"):
                self._minimized = root, window["windowId"]
                await self._set_state("minimized")

    async def restore(self) -> None:
        with suppress(CdpError, Failure):
            await self._set_state("normal")

    async def _set_state(self, state: str) -> None:
        if self._minimized:
            root, window = self._minimized
            await root.send("Browser.setWindowBounds", windowId=window, bounds={"windowState": state})
